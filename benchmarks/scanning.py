"""`probe scan` against another scanner on one tree, and against itself on ten times the code."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from benchmarks.timing import PROBE, Contender, race
from probe.fetch import versions
from probe.fetch.cache import Cache
from probe.fetch.index import Index

PEER = "agentguard-lint==0.3.1"
# Agent applications, which are unpacked and read, and never installed.
PROJECTS = {
    "aider-chat": "0.86.1",
    "gpt-researcher": "0.14.4",
    "mini-swe-agent": "1.17.0",
    "open-interpreter": "0.4.3",
    "shell-gpt": "1.4.5",
}


def run(folder: Path) -> None:
    _loops(folder)
    one, ten = folder / "one", folder / "ten"
    lines = _unpack(one)
    for copy in range(10):
        shutil.copytree(one, ten / str(copy))
    subprocess.run([sys.executable, "-m", "venv", folder / "peer"], check=True)
    subprocess.run([folder / "peer/bin/pip", "install", "-q", PEER], check=True)
    peer = [str(folder / "peer/bin/agentguard"), ".", "--format=json", "--fail-on=never"]
    ours = [PROBE, "scan", "--offline", "--format=json"]
    contenders = [
        Contender(argv, tree, exits=(0, 1)) for tree in (one, ten) for argv in (peer, ours)
    ]
    theirs, small, theirs_large, large = race(contenders, rounds=3)
    for size, own, other in ((lines, small, theirs), (10 * lines, large, theirs_large)):
        print(
            f"scan of {size:,} lines: {own.seconds / other.seconds:.2f} of the time of {PEER} "
            f"({own.seconds:.1f} s against {other.seconds:.1f} s)"
        )
    print(
        f"ten times the code: {large.seconds / small.seconds:.1f} times the time, "
        f"{large.megabytes / small.megabytes:.1f} times the memory ({large.megabytes:.0f} MB)"
    )


def _loops(folder: Path) -> None:
    """Time should grow with the code, however its loops are laid out."""
    head, ask = "import openai\nclient = openai.OpenAI()\n", "client.responses.create()\n"

    def nested(depth: int) -> str:
        loops = (
            f"{' ' * n}n{n} = 0\n{' ' * n}while n{n} < 2:\n{' ' * n} n{n} += 1\n"
            for n in range(depth)
        )
        return head + "".join(loops) + " " * depth + ask

    def in_a_row(count: int) -> str:
        return head + f"n = 0\nwhile n < 3:\n n += 1\n {ask}" * count

    for write, sizes in ((nested, (6, 12)), (in_a_row, (200, 2000))):
        trees = [folder / f"{write.__name__}{size}" for size in sizes]
        for tree, size in zip(trees, sizes, strict=True):
            tree.mkdir()
            (tree / "pyproject.toml").touch()
            (tree / "app.py").write_text(write(size))
        few, many = race([Contender([PROBE, "scan", "--offline"], e) for e in trees], rounds=3)
        print(
            f"{sizes[1]} loops {write.__name__.replace('_', ' ')}: {many.seconds:.1f} s, "
            f"{many.seconds / few.seconds:.1f} times the time of {sizes[0]}"
        )


def _unpack(tree: Path) -> int:
    index = Index(Cache())
    for name, version in PROJECTS.items():
        wheel, _ = index.wheel(versions.exact(index.releases(name), version))
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tree / name, [e for e in archive.namelist() if e.endswith(".py")])
    return sum(path.read_bytes().count(b"\n") for path in tree.rglob("*.py"))
