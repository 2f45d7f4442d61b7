"""Reading the five frameworks' history again, against the least that this could cost."""

import json
import os
import pkgutil
import sys
import threading
from pathlib import Path
from unittest import mock

import probe
from benchmarks.speed import FIVE
from benchmarks.timing import PROBE, Contender, once, race
from probe.fetch.wheel import Wheel
from probe.python import source
from probe.workers import Job, Worker


def run(folder: Path) -> None:
    once(Contender([PROBE, "init"], folder))
    files = _parsed_files(folder)
    listing = folder / "files.json"
    listing.write_text(json.dumps(files))
    rival = [sys.executable, str(Path(__file__).with_name("open_and_parse.py")), str(listing)]
    ours = Contender([PROBE, "snapshot", "--rebuild", *FIVE], folder, folder / "cache")
    least, cost = race([Contender(rival, folder), ours], rounds=3)
    print(
        f"history of five frameworks: {cost.cpu_seconds / least.cpu_seconds:.1f} times the CPU of "
        f"opening {len(files)} wheels and parsing {sum(map(len, files.values()))} distinct files "
        f"({cost.cpu_seconds:.1f} s against {least.cpu_seconds:.1f} s; "
        f"{cost.seconds:.1f} s by the clock, {cost.megabytes:.0f} MB)"
    )


def _parsed_files(folder: Path) -> dict[str, list[str]]:
    """Each wheel that a rebuild opens, with those of the files that it parses which are new."""
    places: dict[bytes, tuple[str, str]] = {}
    parsed: set[str] = set()
    read, parse, turn = Wheel.read, source._parse, threading.Lock()
    wheels: dict[str, list[str]] = {}

    def noting_read(wheel: Wheel, path: str) -> bytes:
        data = read(wheel, path)
        wheels.setdefault(str(wheel.path), [])
        places.setdefault(data, (str(wheel.path), path))
        return data

    def noting_parse(text: str) -> object:
        parsed.add(text)
        return parse(text)

    def here(_: Worker, job: Job) -> object:
        with turn:
            return pkgutil.resolve_name(job.function)(*job.arguments)

    with (
        mock.patch.dict(os.environ, PROBE_CACHE_DIR=str(folder / "cache")),
        mock.patch.object(Wheel, "read", noting_read),
        mock.patch.object(source, "_parse", noting_parse),
        mock.patch.object(Worker, "run", here),
    ):
        probe.snapshot(*FIVE, rebuild=True, settings=probe.Settings(folder / "targets.toml"))
    for data, (wheel, path) in places.items():
        if path.endswith(".py") and _text(data) in parsed:
            wheels[wheel].append(path)
    return wheels


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
