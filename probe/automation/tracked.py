"""The tracked files of a checkout that hold marked claims."""

import re
from collections.abc import Sequence
from pathlib import Path

from probe.claims.drafts import has_marker
from probe.claims.kinds import kind_of
from probe.claims.results import Unjudged
from probe.errors import InputError
from probe.files import read_json, read_text, read_toml
from probe.programs import run

_LINK, _SUBMODULE = "120000", "160000"
_LEDGER_WORDS = re.compile(rb"\b(?:claims?|package)\b")


def claim_files(pathspecs: Sequence[str]) -> tuple[list[Path], list[Unjudged], int]:
    """The drafts and ledgers, what could not be looked into, and how many files were."""
    found, unseen, seen = [], [], 0
    for entry in filter(None, run("git", "ls-files", "-sz", "--", *pathspecs).split("\0")):
        mode, name = entry[:6], entry.partition("\t")[2]
        if mode == _SUBMODULE:
            unseen.append(Unjudged(name, None, "it is a submodule"))
        # What a link leads to is either tracked itself, or not the repository's.
        elif mode != _LINK:
            try:
                found += [Path(name)] if _holds_claims(Path(name)) else []
                seen += 1
            except OSError as error:
                unseen.append(Unjudged(name, None, f"cannot be read: {error.strerror}"))
    for pathspec in pathspecs:
        if not run("git", "ls-files", "--", pathspec):
            unseen.append(Unjudged(pathspec, None, "no tracked file matches this path"))
    return found, unseen, seen


def _holds_claims(path: Path) -> bool:
    """A damaged file that may hold some counts, so that `check` says what is wrong with it."""
    # Without its zeros, UTF-16 shows its ASCII words too.
    data, kind = path.read_bytes().replace(b"\0", b"").lower(), kind_of(path)
    if kind in ("toml", "json"):
        if b"fact" not in data or not _LEDGER_WORDS.search(data):
            return False
        try:
            return _is_ledger(read_toml(path) if kind == "toml" else read_json(path))
        except InputError:
            return bool(re.search(rb"""\bfact["']?\s*[=:]""", data))
    if b"probe" not in data:
        return False
    try:
        return has_marker(read_text(path)) or has_marker(data.decode(errors="replace"))
    except InputError:
        return has_marker(data.decode(errors="replace"))


def _is_ledger(data: object) -> bool:
    """A list of claims, bare or under `claim` or `claims`. Other data may have such a key too."""
    if isinstance(data, dict):
        lists = (value for key, value in data.items() if key.lower() in ("claim", "claims"))
        return any("fact" in keys for value in lists for keys in _keys(value))
    return any({"package", "fact"} <= keys for keys in _keys(data))


def _keys(entries: object) -> list[set[str]]:
    listed = entries if isinstance(entries, list) else [entries]
    return [{key.strip().lower() for key in each} for each in listed if isinstance(each, dict)]
