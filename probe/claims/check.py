"""`check`: judging drafts and ledgers, and mending drafts."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from probe.claims import calls, drafts, figures, fixing, folders, leaving, ledger, units
from probe.claims.kinds import kind_of
from probe.claims.results import Checked, Claim, Unjudged
from probe.claims.statements import Statement
from probe.claims.truth import NONE_DECLARED, UNLIMITED
from probe.claims.verdicts import Judge
from probe.errors import InputError, ProbeError
from probe.files import SavedText, edit_file, read_saved
from probe.model.results import Failure
from probe.read.selection import find_fact
from probe.read.workspace import Workspace, open_workspace
from probe.report import phrases
from probe.settings import Settings

if TYPE_CHECKING:
    from probe.claims.prose.suggest import Suggester

_NO_CLAIM = "no claim found; `probe cite` writes a marker, and --suggest finds unmarked claims"
_NO_DEFAULT = "no claim found: no marker, and no sentence that plainly gives a watched default"
_IN_CODE = "the marker is in code, so it is taken for an example"
_NOT_MDX = "MDX 2 and later refuse <!-- -->; write its markers as {/* probe: ... */}"
_NOT_ONE_PIECE = "the number is split by markup, or shared with another marker"


@dataclass(frozen=True)
class _Source:
    path: Path
    said: list[Statement]
    draft: tuple[SavedText, drafts.Syntax] | None = None
    """None for a ledger."""


def check(
    *files: str | os.PathLike[str],
    strict: bool = False,
    fix: bool = False,
    suggest: bool = False,
    mark: bool = False,
    allow_empty: bool = False,
    settings: Settings | None = None,
) -> Checked:
    """Judge the marked values of Markdown, MDX and HTML files, and the claims of ledgers.

    A folder stands for those in it. `suggest` also judges the defaults that have no marker, and
    `mark` writes their markers too. To find no claim at all is an error, unless `allow_empty`.
    """
    if not files:
        raise InputError("name at least one file to check")
    if fix and mark:
        raise InputError("mark first, and fix in a second run, once you have read the markers")
    with open_workspace(settings or Settings()) as space:
        run = _CheckRun(space, strict=strict, fix=fix, suggest=suggest or mark, mark=mark)
        for path in dict.fromkeys(map(Path, files)):
            run.named(path)
    if not (run.claims or run.suggestions or allow_empty):
        run.errors += run.empty
    return Checked(
        claims=tuple(map(_as_reported, run.claims)),
        suggestions=tuple(map(_as_reported, run.suggestions)) if suggest or mark else None,
        skipped=tuple(run.skipped),
        strict=strict,
        errors=tuple(Failure(None, message) for message in run.errors),
        notes=(*(space.notes or ()), *run.notes) or None,
    )


class _CheckRun:
    def __init__(
        self, space: Workspace, *, strict: bool, fix: bool, suggest: bool, mark: bool
    ) -> None:
        self._fix, self._mark = fix, mark
        self._judge = Judge(space, strict)
        self._suggester = _suggester(space, self._judge) if suggest else None
        self._nothing = _NO_DEFAULT if suggest else _NO_CLAIM
        self._lacking: dict[str, bool] = {}
        self.claims: list[Claim] = []
        self.suggestions: list[Claim] = []
        self.skipped: list[Unjudged] = []
        self.errors: list[str] = []
        self.notes: list[str] = []
        self.empty: list[str] = []
        """The errors to give if nothing has a claim."""

    def named(self, path: Path) -> None:
        is_folder = path.is_dir()
        if self._folder_lacks_claims(path) if is_folder else self._lacks_claims(path):
            self.skipped.append(Unjudged(str(path), None, self._nothing))
            self.empty.append(f"{path}{'' if is_folder else ':1'}: {self._nothing}")

    def _folder_lacks_claims(self, folder: Path) -> bool:
        found = folders.listing(folder)
        self.errors += found.errors
        self.notes += found.notes
        self.skipped += [Unjudged(str(path), None, why) for path, why in found.left_out]
        lacking = sum(map(self._lacks_claims, found.files))
        read = phrases.count(len(found.files), "file")
        self.notes.append(f"read {read} in {folder}, {lacking} without a claim")
        return lacking == len(found.files)

    def _lacks_claims(self, path: Path) -> bool:
        """Judges the file, once however many names lead to it."""
        real = os.path.realpath(path)
        if real not in self._lacking:
            before = len(self.claims) + len(self.suggestions)
            try:
                self._judge_file(path)
                self._lacking[real] = len(self.claims) + len(self.suggestions) == before
            except ProbeError as error:
                self._lacking[real] = False
                self.errors.append(str(error))
                if len(self.claims) + len(self.suggestions) == before:
                    reason = str(error).removeprefix(f"{path}: ")
                    self.skipped.append(Unjudged(str(path), None, reason))
        return self._lacking[real]

    def _judge_file(self, path: Path) -> None:
        source, judged = _load(path), {}
        if source.draft and source.draft[1] == "mdx" and any(e.is_html for e in source.said):
            self.notes.append(f"{path}: {_NOT_MDX}")
        for position, said in enumerate(source.said):
            if said.in_code:
                self.skipped.append(Unjudged(str(path), said.line, _IN_CODE))
            else:
                judged[position] = self._judge.judge(str(path), said)
        try:
            if self._suggester and source.draft:
                self._suggest(self._suggester, path, *source.draft)
            if judged and self._fix:
                judged |= _fix(source, judged, self._judge)
        finally:
            self.claims += judged.values()

    def _suggest(
        self, suggester: "Suggester", path: Path, saved: SavedText, syntax: drafts.Syntax
    ) -> None:
        found = suggester.suggest(str(path), saved.text, syntax)
        self.skipped += found.skipped
        try:
            if self._mark:
                _write(path, saved, found.text, "marked")
                found.claims = [replace(each, marked=bool(each.marker)) for each in found.claims]
        finally:
            self.suggestions += found.claims


def _suggester(space: Workspace, judge: Judge) -> "Suggester":
    """Imported late: a plain check, as on every commit, should not compile its many patterns."""
    from probe.claims.prose.suggest import Suggester

    return Suggester(space, judge)


def _write(path: Path, saved: SavedText, text: str, done: str) -> None:
    if text != saved.text:
        if read_saved(path) != saved:
            raise InputError(f"{path}: was edited during the check, so nothing was {done}")
        edit_file(path, saved.encode(text))


def _as_reported(claim: Claim) -> Claim:
    """The words for no bound are judged apart from None, but their value is None."""
    is_none = claim.claimed in (NONE_DECLARED, UNLIMITED) and claim.actual != claim.claimed
    return replace(claim, claimed=None) if is_none else claim


def _load(path: Path) -> _Source:
    kind = kind_of(path)
    if kind == "unreadable":
        raise _refusal(path)
    if kind == "toml" or kind == "json":
        return _Source(path, ledger.load_toml(path) if kind == "toml" else ledger.load_json(path))
    saved = read_saved(path)
    # UTF-8 that was appended to a UTF-16 file decodes, but its markers would go unseen.
    if saved.encoding.startswith("utf_16") and b"probe" in saved.encode(saved.text).lower():
        raise InputError(f"{path}: has a NUL byte or mixed encodings; save it as UTF-8")
    # Under a suffix that is not known, only a marker shows that the text is meant as Markdown.
    if kind is None and not drafts.has_marker(saved.text):
        raise _refusal(path)
    syntax = kind or "markdown"
    return _Source(path, list(drafts.scan(saved.text, syntax).values()), (saved, syntax))


def _refusal(path: Path) -> InputError:
    advice = "check reads Markdown, MDX, HTML, and ledgers in TOML or JSON"
    return InputError(f"{path}: a {path.suffix} file cannot be read; {advice}")


def _fix(source: _Source, judged: dict[int, Claim], judge: Judge) -> dict[int, Claim]:
    """The wrong claims, each either fixed or with the reason why not."""
    wrong = {n: claim for n, claim in judged.items() if claim.verdict == "wrong"}
    if not source.draft:
        return {n: _left(claim, "a ledger is never rewritten") for n, claim in wrong.items()}
    reasons, numbers = {}, {}
    for position, claim in wrong.items():
        said = source.said[position]
        fact = find_fact(judge.targets[str(claim.package)], said.fact)
        # Without `calls` in the marker, the unit may be the mistake, and not the number.
        fact = calls.of_fact(fact) if said.calls else fact
        reasons[position] = leaving.reason(claim, said.context, fact)
        if not reasons[position] and units.is_number(claim.actual):
            numbers[position] = figures.spell(claim.actual, said.written or "")
    saved, syntax = source.draft
    text, fixed = fixing.rewrite(saved.text, numbers, syntax)
    _write(source.path, saved, text, "fixed")
    return {
        n: replace(claim, fixed=True) if n in fixed else _left(claim, reasons[n] or _NOT_ONE_PIECE)
        for n, claim in wrong.items()
    }


def _left(claim: Claim, reason: str) -> Claim:
    return replace(claim, message=f"{claim.message}; edit this one yourself: {reason}")
