"""`check`: judging drafts and ledgers, and mending drafts."""

import os
from dataclasses import replace
from pathlib import Path

from probe.claims import drafts, figures, fixing, ledger
from probe.claims.results import Checked, Claim
from probe.claims.statements import Statement
from probe.claims.verdicts import Judge
from probe.errors import InputError, ProbeError
from probe.files import SavedText, read_saved, write_file
from probe.model.results import Failure
from probe.read.workspace import open_workspace
from probe.settings import Settings


def check(
    *files: str | os.PathLike[str],
    strict: bool = False,
    fix: bool = False,
    settings: Settings | None = None,
) -> Checked:
    """Judge the marked values of Markdown and HTML files, and the claims of TOML ledgers."""
    if not files:
        raise InputError("name at least one file to check")
    settings = settings or Settings()
    claims: list[Claim] = []
    errors, empty = [], []
    with open_workspace(settings) as space:
        judge = Judge(space, strict)
        for path in dict.fromkeys(map(Path, files)):
            try:
                saved = read_saved(path)
                is_ledger = path.suffix.lower() == ".toml"
                said = ledger.load(path) if is_ledger else _scan(path, saved)
                judged = [judge.judge(str(path), each) for each in said]
                claims += judged
                if not said:
                    empty.append(path)
                elif fix and not is_ledger:
                    claims[-len(said) :] = _fix(path, saved, said, judged)
            except ProbeError as error:
                errors.append(Failure(None, str(error)))
    if not claims:
        advice = "no claim found; `probe cite` writes a marker"
        errors += [Failure(None, f"{path}:1: {advice}") for path in empty]
    return Checked(claims=tuple(claims), strict=strict, errors=tuple(errors), notes=space.notes)


def _is_html(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm", ".xhtml")


def _scan(path: Path, saved: SavedText) -> list[Statement]:
    # UTF-8 that was appended to a UTF-16 file decodes, but its markers would go unseen.
    if saved.encoding.startswith("utf-16") and b"probe" in saved.encode(saved.text).lower():
        raise InputError(f"{path}: has a NUL byte or mixed encodings; save it as UTF-8")
    return list(drafts.scan(saved.text, html=_is_html(path)).values())


def _fix(path: Path, saved: SavedText, said: list[Statement], judged: list[Claim]) -> list[Claim]:
    wrong = {n: c for n, c in enumerate(judged) if c.verdict == "wrong" and not c.version}
    numbers = {
        position: figures.spell(claim.actual, said[position].written or "")
        for position, claim in wrong.items()
        if isinstance(claim.actual, int | float)
        and {type(claim.claimed), type(claim.actual)} <= {int, float}
    }
    text, fixed = fixing.rewrite(saved.text, numbers, html=_is_html(path))
    claims = list(judged)
    for position, claim in wrong.items():
        if position in fixed:
            claims[position] = replace(claim, fixed=True)
        else:
            claims[position] = replace(claim, message=f"{claim.message}; edit this one yourself")
    if text != saved.text:
        if read_saved(path) != saved:
            raise InputError(f"{path}: was edited during the check, so nothing was fixed")
        write_file(path, saved.encode(text))
    return claims
