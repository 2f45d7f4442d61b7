"""Resolving loose requirements with pip-tools, whose only public interface is its command."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from probe import limits
from probe.errors import FetchError, InputError
from probe.files import read_text, write_file
from probe.locks.pins import Lock, Pin
from probe.locks.requirements import Requirements
from probe.read.workspace import Workspace

_OPTIONS = (
    *("--no-config", "--quiet", "--strip-extras", "--allow-unsafe", "--no-header"),
    *("--no-emit-options", "--pip-args=--only-binary=:all: --no-input"),
    *("--cache-dir=cache", "--output-file=out.txt", "wanted.in"),
)


def resolve(space: Workspace, lock: Lock) -> Lock:
    """pip sees only names and versions: given a path or a URL, it would run a build."""
    if find_spec("piptools") is None:
        raise InputError(
            "--resolve needs pip-tools: run `pip install '.[resolve]'` in probe's clone, "
            "or `pip install pip-tools`"
        )
    elsewhere = [pin for pin in lock.pins if not pin.requirement]
    names = dict.fromkeys(pin.package for pin in elsewhere)
    asked = [pin for pin in lock.pins if pin.package not in names]
    space.listener.progress("Resolving with pip-tools", 0, 1)
    with TemporaryDirectory(prefix="probe-") as name:
        folder = Path(name)
        write_file(folder / "limits.in", _lines(asked, constraint=True))
        write_file(folder / "wanted.in", "-c limits.in\n" + _lines(asked, constraint=False))
        _compile(folder, space.settings.index_url)
        found = Requirements(folder / "out.txt", read_text(folder / "out.txt")).pins
    space.listener.progress("Resolving with pip-tools", 1, 1)
    resolved = (*elsewhere, *(pin for pin in found if pin.package not in names))
    left = ", ".join(name or "a path" for name in names)
    note = f"{lock.name} was resolved without these and their dependencies: {left}"
    return replace(lock, pins=resolved, notes=(*lock.notes, note) if left else lock.notes)


def _lines(pins: list[Pin], *, constraint: bool) -> str:
    return "".join(f"{pin.requirement}\n" for pin in pins if pin.constraint == constraint)


def _compile(folder: Path, index_url: str | None) -> None:
    # In the environment, a password stays out of the list of processes.
    index = {"PIP_INDEX_URL": index_url} if index_url else {}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "piptools", "compile", *_OPTIONS],
            cwd=folder,
            env={**os.environ, **index},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=limits.RESOLVE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise FetchError(f"resolving took more than {limits.RESOLVE_SECONDS:g} seconds") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        said = " ".join([line.strip() for line in lines if "ERROR" in line][:3] or lines[-1:])
        cause = re.sub(r"(?<!\S)\S+://\S+", "(address)", said)[:600]
        raise FetchError(f"pip-tools could not resolve the requirements from wheels: {cause}")
