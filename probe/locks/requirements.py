"""pip's requirements format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from probe import limits
from probe.errors import InputError
from probe.files import read_text, refuse_conflict_marks
from probe.locks import pins
from probe.model.locks import Pin

_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[\s=]*(.*)")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*(.*)")
_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*(\S.*)|[=<>!~].*\$\{)")
_ARCHIVE = re.compile(r"(-\d.*)?\.(whl|zip|tgz|tar(\.\w+)?)$", re.IGNORECASE)
_PLACE = re.compile(r"\.|\$\{|[^\s;]*[/\\]")
_FROZEN = re.compile(r"#\s*Editable .*\(([\w.-]+)==", re.IGNORECASE)
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


class Requirements:
    """The pins of a file and of those that it includes."""

    def __init__(self, path: Path, text: str) -> None:
        self._seen = {(path.resolve(), False)}
        self.included: set[str] = set()
        self.pins = list(self._file(path, text, False))

    def _file(self, path: Path, text: str, constraint: bool) -> Iterator[Pin]:
        refuse_conflict_marks(path, text)
        for number, line, above in _lines(text):
            where = f"{path}:{number}"
            if include := _INCLUDE.fullmatch(line):
                limits_only = include[1] in ("-c", "--constraint")
                yield from self._include(path, include[2].strip("\"'"), limits_only, where)
            elif editable := _EDITABLE.fullmatch(line):
                yield _elsewhere(editable[1], above)
            elif not re.match(r"--[a-z]|-[if]", line):
                yield replace(_pin(line, where), constraint=constraint)

    def _include(self, parent: Path, name: str, constraint: bool, where: str) -> Iterator[Pin]:
        if "://" in name or "${" in name or name.startswith(("//", "\\\\")):
            raise InputError(
                f"{where}: includes a URL or a variable, which probe never follows; "
                "include a local copy"
            )
        path = parent.parent / name.replace("\\", "/")
        if not path.is_file():
            raise InputError(f"{where}: includes {path}, which is not a file")
        if (path.resolve(), constraint) not in self._seen:
            if len(self._seen) > limits.LOCK_INCLUDES:
                raise InputError(f"{where}: includes more than {limits.LOCK_INCLUDES} files")
            self._seen.add((path.resolve(), constraint))
            self.included.add(str(path.resolve()))
            yield from self._file(path, read_text(path), constraint)


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each logical line, with its number and the physical line above it."""
    physical = [*text.translate(_SPACES).split("\n"), ""]
    parts: list[str] = []
    for position, raw in enumerate(physical):
        line = _COMMENT.sub("", raw).rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            first = position + 1 - len(parts)
            if joined := "".join(parts).strip():
                yield first + 1, joined, physical[first - 1]
            parts = []


def _pin(line: str, where: str) -> Pin:
    line = re.split(r"\s--[a-z]|\s-C", line, maxsplit=1)[0].strip()
    try:
        wanted = None if _ARCHIVE.search(line) else Requirement(line)
    except (InvalidRequirement, RecursionError):
        if not (_NAMED.match(line) or _PLACE.match(line)):
            # The line is not quoted, as it may hold a password.
            raise InputError(
                f"{where}: is not a requirement such as name==1.0, nor part of a known lock format"
            ) from None
        wanted = None
    if wanted is None:
        return _elsewhere(line, "")
    marker = str(wanted.marker) if wanted.marker else None
    if wanted.url:
        return pins.make(wanted.name, None, marker, pins.source_of(wanted.url))
    exact = {each.version for each in wanted.specifier if each.operator in ("==", "===")}
    version = next((each for each in sorted(exact) if "*" not in each), None)
    if version and not wanted.specifier.contains(version, prereleases=True):
        raise InputError(f"{where}: no version of {wanted.name} can meet this line")
    return replace(pins.make(wanted.name, version, marker), requirement=str(wanted))


def _elsewhere(line: str, above: str) -> Pin:
    """A path or an address, under the best name that it gives."""
    address = line.strip("\"'")
    if (named := _NAMED.match(address)) and not address.startswith("git@"):
        return pins.make(
            named[1], None, None, pins.source_of(named[2]) if named[2] else pins.VARIABLE
        )
    told = re.search(r"[#&](?:egg=|subdirectory=(?![^#]*egg=)(?:[^&]*/)?)([\w.-]+)", address)
    told = _FROZEN.match(above) or told
    last = re.split(r"[/\\]", re.split(r"[#?;\[]|\.git\b", address)[0].rstrip("/\\ "))[-1]
    name = told[1] if told else _ARCHIVE.sub("", last.partition("@")[0])
    return pins.make(name, None, None, pins.source_of(address))
