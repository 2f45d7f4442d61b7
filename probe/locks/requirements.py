"""pip's requirements format."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from probe import limits
from probe.errors import InputError
from probe.files import read_text, refuse_conflict_marks
from probe.locks import pins
from probe.locks.pins import Pin

_COMMENT = re.compile(r"(^|\s)#.*")
# pip takes any clear start of a long option, and finds these after other options too.
_ACTION = re.compile(
    r"(?:^|\s)(?:(?P<requirement>-r|--requirem[a-z]*)|(?P<constraint>-c|--cons[a-z]*)"
    r"|-e|--ed[a-z]*)[\s=]*(?P<value>.*)"
)
_OPTION = re.compile(r"\s--[a-z]|\s-C")
_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*)\s*+(?:\[[^\]]*\])?\s*(?:@\s*(\S.*)|[=<>!~].*\$\{)")
_ARCHIVE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?)$", re.IGNORECASE)
_USER = re.compile(r"(?://|:[/\\]{1,2})[^/\\@]*@")
_PLACE = re.compile(r"\.|\$\{|[^\s;]*[/\\]")
_FROZEN = re.compile(r"#\s*Editable .*\(([\w.-]+)==", re.IGNORECASE)
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


class Requirements:
    """The pins of a file and of those that it includes."""

    def __init__(self, path: Path, text: str) -> None:
        self._seen = {(os.path.realpath(path), False)}
        self.included: set[str] = set()
        self.pins = list(self._file(path, text, False))

    def _file(self, path: Path, text: str, constraint: bool) -> Iterator[Pin]:
        refuse_conflict_marks(path, text)
        for number, line, above in _lines(text):
            where = f"{path}:{number}"
            if not line.startswith("-"):
                yield replace(pin_of(line, where), constraint=constraint)
            elif action := _ACTION.search(line):
                value = _OPTION.split(action["value"], maxsplit=1)[0].strip().strip("\"'")
                if action["requirement"] or action["constraint"]:
                    yield from self._include(path, value, bool(action["constraint"]), where)
                else:
                    yield _elsewhere(value, above)
            elif not re.match(r"--[a-z]|-[if]", line):
                raise _not_a_requirement(where)

    def _include(self, parent: Path, name: str, constraint: bool, where: str) -> Iterator[Pin]:
        if "://" in name or "${" in name or name.startswith(("//", "\\\\")):
            raise InputError(
                f"{where}: includes a URL or a variable, which probe never follows; "
                "include a local copy"
            )
        path = parent.parent / name.replace("\\", "/")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name too long)
            # A mistyped URL may still hold a password.
            shown = "an address" if "@" in name else path
            raise InputError(f"{where}: includes {shown}, which is not a file")
        real = os.path.realpath(path)
        if (real, constraint) not in self._seen:
            if len(self._seen) > limits.LOCK_INCLUDES:
                raise InputError(f"{where}: includes more than {limits.LOCK_INCLUDES} files")
            self._seen.add((real, constraint))
            self.included.add(real)
            yield from self._file(path, read_text(path), constraint)


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each logical line, with its number and the physical line above it.

    As in pip, lines are joined before comments are cut, so a trailing comment can be continued.
    """
    physical = [*text.translate(_SPACES).splitlines(), ""]
    parts: list[str] = []
    for position, raw in enumerate(physical):
        line = "" if raw.lstrip().startswith("#") else raw
        code = _COMMENT.sub("", line).rstrip()
        # pip refuses a space or a comment after the backslash, but the meaning is clear.
        line = code if code.endswith("\\") and not line.endswith("\\") else line
        parts.append(line.strip("\\") if line.endswith("\\") else line)
        if not line.endswith("\\"):
            first = position + 1 - len(parts)
            if joined := _COMMENT.sub("", "".join(parts)).strip():
                yield first + 1, joined, physical[first - 1]
            parts = []


def _not_a_requirement(where: str) -> InputError:
    # The line is not quoted, as it may hold a password.
    return InputError(
        f"{where}: is not a requirement such as name==1.0, nor part of a known lock format"
    )


def pin_of(line: str, where: str) -> Pin:
    line = _OPTION.split(line, maxsplit=1)[0].strip()
    try:
        wanted = None if _ARCHIVE.search(line) else Requirement(line)
    except (InvalidRequirement, RecursionError):
        if not (_NAMED.match(line) or _PLACE.match(line)):
            raise _not_a_requirement(where) from None
        wanted = None
    if wanted is None:
        return _elsewhere(line, "")
    marker = str(wanted.marker) if wanted.marker else None
    if wanted.url:
        return pins.make(wanted.name, None, marker, pins.source_of(wanted.url), wanted.url)
    try:
        version, asked = _exact_version(wanted, where), str(wanted)
    except ValueError:  # A number of thousands of digits.
        raise _not_a_requirement(where) from None
    # `===` takes any text at all, even an address.
    if any("@" in each.version for each in wanted.specifier):
        raise _not_a_requirement(where)
    return replace(pins.make(wanted.name, version, marker), requirement=asked)


def _exact_version(wanted: Requirement, where: str) -> str | None:
    named = {each.version for each in wanted.specifier if each.operator in ("==", "===")}
    # A local build meets its public version too, so it comes first.
    exact = sorted((each for each in named if "*" not in each), key=lambda v: ("+" not in v, v))
    if exact and not wanted.specifier.contains(exact[0], prereleases=True):
        raise InputError(f"{where}: no version of {wanted.name} can meet this line")
    return exact[0] if exact else None


def _elsewhere(line: str, above: str) -> Pin:
    """A path or an address, under the best name that it gives."""
    address = line.strip("\"'")
    if (named := _NAMED.match(address)) and not address.startswith("git@"):
        source = pins.source_of(named[2]) if named[2] else pins.VARIABLE
        return pins.make(named[1], None, None, source, address)
    frozen = _FROZEN.match(above)
    name = frozen[1] if frozen else _name_in(address)
    return pins.make(name, None, None, pins.source_of(address), address)


def _name_in(address: str) -> str:
    if egg := re.search(r"[#&]egg=([\w.-]+)", address):
        return egg[1]
    if folder := re.search(r"[#&]subdirectory=([^&#\s]+)", address):
        address = folder[1]
    address = _USER.sub("/", address)
    last = re.split(r"[/\\]", re.split(r"[#?;\[]|\.git\b", address)[0].rstrip("/\\ "))[-1]
    name = last.partition("@")[0]
    if _ARCHIVE.search(name):
        name = re.split(r"-\d", _ARCHIVE.sub("", name))[0]
    # What is left of a malformed address may be a password.
    return name if re.fullmatch(r"[\w.-]+", name) else ""
