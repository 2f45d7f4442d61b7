"""Taking turns at writing a folder."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from probe import limits
from probe.errors import StoreError
from probe.files import PARTIAL_NAME


@contextmanager
def locked(folder: Path, written: Iterable[Path]) -> Iterator[None]:
    """Keep other runs out of `folder`, and clear up after a killed one in the `written` folders."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(_lock_path(folder), timeout=limits.LOCK_SECONDS))
        except Timeout as error:
            raise StoreError(f"{folder}: another run is writing it; try again") from error
        except OSError as error:
            raise StoreError(f"{folder}: cannot be locked: {error}") from error
        for place in written:
            with suppress(OSError):
                for path in place.iterdir():
                    if PARTIAL_NAME.fullmatch(path.name):
                        path.unlink()
        yield


def _lock_path(folder: Path) -> Path:
    # Outside the folder, which is committed; one a user, who cannot open another's lock.
    key = os.path.normcase(os.path.realpath(folder)) + os.path.expanduser("~")  # noqa: PTH111
    digest = hashlib.sha256(os.fsencode(key)).hexdigest()[:24]
    return Path(tempfile.gettempdir(), f"probe-{digest}.lock")
