"""Cached outcomes, keyed by everything that decides them, so that none can be stale."""

import hashlib
import json
import sys
import threading
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from probe.fetch.cache import Cache
from probe.model.encoding import adapter, plain
from probe.model.releases import Release
from probe.workers import Job

_hashing = threading.Lock()


def _parser_release() -> list[str]:
    """ast-grep's, from the name of its metadata folder: importlib.metadata is slow to import."""
    spec = find_spec("ast_grep_py")
    beside = Path(spec.origin).parents[1].glob("ast_grep_py-*") if spec and spec.origin else ()
    return sorted(path.name for path in beside)


def _code_digest() -> str:
    # Every reading thread asks at the same moment, and each would hash the files.
    with _hashing:
        return _hash_code()


@cache
def _hash_code() -> str:
    """All of probe's source, so that no list of the deciding files can fall behind."""
    digest = hashlib.sha256(repr((sys.version_info[:2], _parser_release())).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def key(releases: Sequence[Release], job: Job) -> str:
    wheels = [(each.package, each.version, each.sha256) for each in releases]
    parts = (_code_digest(), wheels, job.function, job.arguments)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def recall(store: Cache, name: str, shape: Any) -> Any:
    body = store.load("readings", name)
    return adapter(shape).validate_python(json.loads(body)) if body else None


def remember(store: Cache, name: str, outcome: object) -> None:
    body = json.dumps(plain(outcome)).encode()
    if store.load("readings", name) != body:
        store.store("readings", name, body)
