"""Requirements files mean what they mean to pip, and their passwords go nowhere."""

from contextlib import suppress
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from pip._internal.req import req_file

from probe.errors import InputError
from probe.locks import pins
from probe.locks.requirements import Requirements
from tests.fuzz.choices import Choices

# In a folder that does not exist, so that no `-r` reads a file.
FILE = Path("no such folder", "requirements.txt")
NAMES = ["loop", "Lo_op", "a.b", "loop[x, y]", "git", "a-1"]
VERSIONS = ["==1.0", "", " == 2", "===1.0", ">=1", "==1.*", "(==1.0)", "==1.0,==1.0+x", "==1!2rc1"]
TAILS = ["", ' ; os_name == "nt"', " --hash=sha256:00", " \\\n  --hash=sha256:00", " # via x"]
PIECES = [*NAMES, *VERSIONS, *TAILS, *" \t\n\\#;,.-'\"\f\x85\u2028", "\\\n", ".zip", "9" * 4400]
STARTS = ["", "loop @ ", "-e ", "-r ", "-c", "-i ", "--find-links=", "loop==", "loop===", "loop "]
SCHEMES = ["https://", "git+https://", "git+ssh://", "//", "https:/", "", "HTTP:\\\\"]
USERS = ["ada:hunter2", "hunter2", "ada:hunter2#x", "ada:hunter2/x", "a@b:hunter2", "a:hunter2;"]
PLACES = ["", "/", "/loop.git@main", "/loop-1.0.zip", "#egg=loop", "/x?token=hunter2", ":8/x"]


def _ours(text):
    return Requirements(FILE, text).pins


def _pips(text):
    """The requirements that pip sees, or None unless all are plain and valid."""
    found = []
    with suppress(Exception):
        for _, line in req_file.preprocess(text):
            arguments, options = req_file.get_line_parser(None)(line)
            wanted = Requirement(arguments.strip())
            [Version(each.version.removesuffix(".*")).release for each in wanted.specifier]
            if wanted.url or options.requirements or ".zip" in line or {*"/@"} & {*line}:
                return None
            found.append(wanted)
        return found
    return None


def requirements(data):
    choices = Choices(data)
    lines = [
        "".join(choices.pick(part) + _noise(choices) for part in (NAMES, VERSIONS, TAILS))
        for _ in range(1 + choices.below(3))
    ]
    text = "\n".join(lines).replace("\r", "\n")
    # probe takes a non-breaking space for a space, as the person who pasted it did.
    expected = _pips(text.replace("\xa0", " "))
    try:
        found = _ours(text)
    except InputError:
        assert expected is None or not all(map(_can_be_met, expected)), text
        return
    pins.merge(found)
    if expected is None:
        return
    assert [pin.package for pin in found] == [canonicalize_name(r.name) for r in expected], text
    for pin, wanted in zip(found, expected, strict=True):
        assert pin.marker == (str(wanted.marker) if wanted.marker else None), text
        public = [each for each in _exact(wanted) if not Version(each).local]
        assert pin.version in ([str(Version(each)) for each in public] or [None]), text


def _noise(choices):
    return choices.soup(PIECES, 3) if choices.below(4) == 3 else ""


def _exact(wanted):
    named = [each.version for each in wanted.specifier if each.operator in ("==", "===")]
    return list(wanted.specifier.filter([v for v in named if "*" not in v], prereleases=True))


def _can_be_met(wanted):
    return _exact(wanted) or all("==" not in each.operator for each in wanted.specifier)


def passwords(data):
    choices = Choices(data)
    address = f"{choices.pick(SCHEMES)}{choices.pick(USERS)}@index.example{choices.pick(PLACES)}"
    if address.startswith("hunter2"):
        return  # With no scheme and no colon, that is a package's name.
    text = choices.pick(STARTS) + address + choices.soup(PIECES, 3)
    try:
        told = repr(pins.merge(_ours(text)))
    except InputError as error:
        told = str(error)
    assert "hunter2" not in told, text
