"""A rival: downloads the packages that are named with pip, and loads each with griffe."""

import logging
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import griffe


def load(wheel: Path, folder: Path) -> list[griffe.Object | griffe.Alias]:
    """Each top-level package of a wheel, from its source alone."""
    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return [
        griffe.load(path.name, search_paths=[folder], allow_inspection=False)
        for path in sorted(folder.iterdir())
        if path.is_dir() and path.name.isidentifier()
    ]


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--no-cache-dir", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *names], check=True)
        for wheel in list(Path(folder).glob("*.whl")):
            load(wheel, wheel.with_suffix(""))


if __name__ == "__main__":
    main(sys.argv[1:])
