"""The files to report on, within the project whose other files they may use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from probe.errors import InputError
from probe.project_files import Listing, list_files, root_of
from probe.usage.options import ScanOptions
from probe.usage.paths import shown, some
from probe.usage.results import Unscanned


@dataclass(frozen=True)
class Sources:
    wanted: list[str]
    around: list[str]
    """The project's other files."""
    skipped: list[Unscanned]
    notes: list[str]


def absolute(given: Sequence[str | os.PathLike[str]]) -> list[Path]:
    for path in given:
        if not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
    return [Path(os.path.abspath(each)) for each in given or [os.curdir]]


def gather(named: list[Path], options: ScanOptions) -> Sources:
    """A file or folder that is named is read even if git ignores it."""
    wanted: set[str] = set()
    skipped: dict[str, str] = {}
    excluded, links, absent, notes = [], [], [], []
    for path in named:
        found = list_files(path, _is_python) if path.is_dir() else _single(path)
        kept = options.included([*found.files, *found.unreadable])
        if not kept and (found.files or found.unreadable):
            excluded.append(str(path))
        wanted.update(each for each in kept if each not in found.unreadable)
        skipped |= {each: found.unreadable[each] for each in kept if each in found.unreadable}
        links += [each for each in options.included(found.links) if _leads_elsewhere(each, named)]
        absent += options.included(found.absent)
        notes += found.notes
    if not (wanted or skipped or excluded):
        raise InputError(f"there is no Python file or notebook to scan in {_listed(named)}")
    if excluded:
        notes.append(f"[tool.probe] excludes {_listed(excluded)}")
    if links:
        notes.append(f"links to folders are not followed unless you name them: {_listed(links)}")
    if absent:
        notes.append(f"tracked by git, but deleted or not checked out: {_listed(absent)}")
    folders = dict.fromkeys(each if each.is_dir() else each.parent for each in named)
    roots = set(map(root_of, folders)).difference(named)
    around = {file for root in roots for file in list_files(root, _is_python).files}
    return Sources(
        sorted(wanted),
        sorted(options.included(around - wanted)),
        [Unscanned(shown(path), why) for path, why in skipped.items()],
        list(dict.fromkeys(notes)),
    )


def _is_python(name: str) -> bool:
    return name.lower().endswith((".py", ".pyw", ".ipynb"))


def _single(file: Path) -> Listing:
    if _is_python(file.name) or _is_script(file):
        return Listing([str(file)])
    return Listing(unreadable={str(file): "is neither Python nor a notebook"})


def _leads_elsewhere(link: str, named: list[Path]) -> bool:
    return not any(Path(link).resolve().is_relative_to(each.resolve()) for each in named)


def _listed(paths: Sequence[str | Path]) -> str:
    return some([shown(str(each)) for each in paths])


def _is_script(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            first = file.readline(200)
    except OSError:
        # Reading it as code will say what is wrong.
        return True
    return first.startswith(b"#!") and (b"python" in first or b"uv run" in first)
