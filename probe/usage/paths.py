"""A path as a report gives it."""

import os
from collections.abc import Sequence

_NAMED = 3


def shown(path: str, start: str = os.curdir) -> str:
    """Relative to the working folder or to `start`, with `/`."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        # It is on another drive.
        return path.replace(os.sep, "/")


def some(names: Sequence[str]) -> str:
    """`a, b, c and 4 more`."""
    rest = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + rest
