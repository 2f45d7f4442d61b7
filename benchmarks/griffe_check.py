"""Which changes of value in the stored history does each tool report?

`griffe check` prints what `find_breaking_changes` finds. It is called here on unpacked wheels,
which spares installing every release.
"""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import griffe

import probe
from benchmarks.pip_and_griffe import load
from probe.catalog import load_targets
from probe.read.workspace import open_workspace
from probe.watch.spans import ValueSpan


def _changes() -> Iterator[tuple[str, str, ValueSpan, ValueSpan]]:
    """From one value to another: a fact that appears or goes is left out."""
    settings = probe.Settings()
    for name, target in load_targets(settings).items():
        for fact in probe.history(name).facts if target.history_from else ():
            for old, new in pairwise(fact.spans):
                if old.status == new.status == "found":
                    yield name, fact.id, old, new


def _breakages(name: str, versions: tuple[str, str], folder: Path) -> list[griffe.Breakage]:
    with (
        open_workspace(probe.Settings()) as space,
        tempfile.TemporaryDirectory(dir=folder) as place,
    ):
        old, new = (
            load(space.index.wheel(space.release(name, version))[0], Path(place, version))
            for version in versions
        )
        after = {package.name: package for package in new}
        return [
            breakage
            for package in old
            if package.name in after
            for breakage in griffe.find_breaking_changes(package, after[package.name])
        ]


def _is_about(breakage: griffe.Breakage, change: probe.Change) -> bool:
    """Generous to griffe: anything on the lines, or on a member, that either reading cites."""
    if breakage.obj.is_alias:
        # An import that came or went. It may lead out of the wheel, and then has no file.
        return False
    path, line = Path(str(breakage.obj.filepath)).as_posix(), breakage.obj.lineno or 0
    if isinstance(breakage.old_value, griffe.Parameter):
        lines = range(line, (breakage.obj.endlineno or line) + 1)
        changed = breakage.kind is griffe.BreakageKind.PARAMETER_CHANGED_DEFAULT
    else:
        lines, changed = range(line, line + 1), True
    old, new = (set(each) if isinstance(each, list) else set() for each in (change.old, change.new))
    members = old ^ new
    return breakage.obj.name in members or any(
        changed and reading and path.endswith(f"/{reading.file}") and reading.line in lines
        for reading in (change.old_reading, change.new_reading)
    )


def run(folder: Path) -> None:
    for name, fact, old, new in _changes():
        found = probe.diff(name, from_version=old.last, to_version=new.first).changes
        ours = [change for change in found if change.fact == fact and change.drift]
        breakages = _breakages(name, (old.last, new.first), folder)
        theirs = [each for each in breakages if any(_is_about(each, change) for change in ours)]
        values = [len(v) if isinstance(v, list) else v for v in (old.value, new.value)]
        print(
            f"{name} {new.first} {fact} {values[0]} -> {values[1]}: probe {bool(ours)}, "
            f"griffe {bool(theirs)} (of {len(breakages)} findings)"
        )
        for each in theirs:
            print(f"    {each.obj.path}: {each.kind.value}")
