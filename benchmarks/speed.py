"""probe against its rivals, on the real index."""

import sys
from pathlib import Path

from benchmarks.timing import PROBE, Contender, once, race
from probe.catalog import load_targets
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.settings import Settings

FIVE = ["langchain-classic", "langgraph", "crewai", "openai-agents", "autogen-agentchat"]
_HERE = Path(__file__).parent


def cold(folder: Path) -> None:
    rival = Contender([sys.executable, str(_HERE / "pip_and_griffe.py"), *FIVE], folder)
    theirs, ours = race([rival, Contender([PROBE, "show", *FIVE], folder)], rounds=5)
    print(
        f"five frameworks, empty cache: {theirs.seconds / ours.seconds:.1f} times faster than "
        f"pip and griffe ({ours.seconds:.2f} s against {theirs.seconds:.2f} s)"
    )


def warm(folder: Path) -> None:
    index = Index(Cache()).endpoint.url
    # So that nothing is new, whatever has been released since the packaged snapshots.
    once(Contender([PROBE, "init"], folder))
    once(Contender([PROBE, "snapshot"], folder, folder / "cache"))
    for names in (FIVE, list(load_targets(Settings()))):
        pages = [f"{index}{name}/" for name in names]
        rival = Contender([sys.executable, str(_HERE / "fetch_pages.py"), *pages], folder)
        diff = Contender([PROBE, "diff", *names], folder, folder / "cache")
        theirs, ours = race([rival, diff], rounds=15)
        print(
            f"quiet diff of {len(names)} targets: {ours.seconds / theirs.seconds:.1f} times the "
            f"index pages alone ({ours.seconds:.2f} s against {theirs.seconds:.2f} s)"
        )


def start(folder: Path) -> None:
    commands = [["--help"], ["history", "crewai", "--offline"]]
    ours = [Contender([PROBE, *each], folder, folder / "cache") for each in commands]
    once(Contender([PROBE, "history", "crewai"], folder, folder / "cache"))
    bare, *costs = race([Contender([sys.executable, "-c", "pass"], folder), *ours], rounds=15)
    for command, cost in zip(commands, costs, strict=True):
        print(
            f"probe {' '.join(command)}: {(cost.seconds - bare.seconds) * 1000:.0f} ms more than "
            f"python -c pass ({cost.seconds / bare.seconds:.1f} times)"
        )
