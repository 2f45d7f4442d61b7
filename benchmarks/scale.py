"""The usual size against ten times that, on a loopback index and from an empty cache."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.timing import PROBE, Contender, race
from tests.support.index import LoopbackIndex

Work = Callable[[LoopbackIndex, Path, int], list[str]]
"""Sets up a folder for a size, and gives probe's arguments."""

_FACT = """
[{0}.limit]
symbol = "{0}.Agent(limit)"
bounds = "steps"
"""


def _publish(index: LoopbackIndex, name: str, number: int) -> None:
    """No two releases have the same source, so that each must be parsed."""
    filler = "".join(f"def step_{n}(x={number}):\n    return x + {n}\n" for n in range(500))
    source = f"{filler}class Agent:\n    def __init__(self, limit={number}): ...\n"
    index.add(name, f"1.{number}", {f"{name}/__init__.py": source})


def _watch(folder: Path, names: list[str]) -> None:
    (folder / "targets.toml").write_text("".join(map(_FACT.format, names)))


def _targets(index: LoopbackIndex, folder: Path, size: int) -> list[str]:
    names = [f"agent{number}" for number in range(size)]
    for number, name in enumerate(names):
        _publish(index, name, number)
    _watch(folder, names)
    return ["show"]


def _releases(index: LoopbackIndex, folder: Path, size: int) -> list[str]:
    for number in range(size):
        _publish(index, "agent", number)
    _watch(folder, ["agent"])
    return ["history", "agent"]


def _claims(index: LoopbackIndex, folder: Path, size: int) -> list[str]:
    _releases(index, folder, 10)
    line = "It stops after {0}<!-- probe: agent==1.{0} limit --> steps.\n\n"
    (folder / "draft.md").write_text("".join(line.format(n % 10) for n in range(size)))
    return ["check", "draft.md"]


def _lock_entries(index: LoopbackIndex, folder: Path, size: int) -> list[str]:
    _releases(index, folder, 10)
    lines = [f"other{n}==1.0 \\\n    --hash=sha256:{n:064x}\n" for n in range(size)]
    (folder / "requirements.txt").write_text("".join(["agent==1.0\n", *lines]))
    return ["pinned", "requirements.txt"]


_USUAL: dict[str, tuple[Work, int]] = {
    "targets": (_targets, 15),
    "releases": (_releases, 200),
    "claims": (_claims, 100),
    "lock entries": (_lock_entries, 300),
}


def _contender(index: LoopbackIndex, work: Work, size: int) -> Contender:
    index.folder.mkdir()
    arguments = work(index, index.folder, size)
    return Contender([PROBE, *arguments, "--index-url", index.url], index.folder)


def run(folder: Path) -> None:
    for name, (work, size) in _USUAL.items():
        with (
            closing(LoopbackIndex(folder / f"{name} usual")) as few,
            closing(LoopbackIndex(folder / f"{name} tenfold")) as many,
        ):
            contenders = [_contender(few, work, size), _contender(many, work, size * 10)]
            usual, tenfold = race(contenders, rounds=3)
        print(
            f"{size * 10} {name} against {size}: {tenfold.seconds / usual.seconds:.1f} times the "
            f"time ({tenfold.seconds:.2f} s), {tenfold.megabytes / usual.megabytes:.2f} times the "
            f"memory ({tenfold.megabytes:.0f} MB)"
        )
