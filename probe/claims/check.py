"""`check`: judging drafts and ledgers, and mending drafts."""

import os
from dataclasses import replace
from pathlib import Path

from probe.claims import calls, drafts, figures, fixing, folders, leaving, ledger, units
from probe.claims.drafts import Syntax
from probe.claims.kinds import kind_of
from probe.claims.results import Checked, Claim, Unjudged
from probe.claims.statements import Statement
from probe.claims.truth import NONE_DECLARED, UNLIMITED
from probe.claims.verdicts import Judge
from probe.errors import InputError, ProbeError
from probe.files import SavedText, edit_file, read_saved
from probe.model.results import Failure
from probe.read.selection import find_fact
from probe.read.workspace import open_workspace
from probe.report import phrases
from probe.settings import Settings

_NO_CLAIM = "no claim found; `probe cite` writes a marker, and --suggest finds unmarked claims"
_NO_DEFAULT = "no claim found: no marker, and no sentence that plainly gives a watched default"
_IN_CODE = "the marker is in code, so it is taken for an example"
_NOT_MDX = "MDX 2 and later refuse <!-- -->; write its markers as {/* probe: ... */}"
_NOT_ONE_PIECE = "the number is split by markup, or shared with another marker"
_LEDGER = "a ledger is never rewritten"

_Judged = dict[int, Claim]
"""By the position of the marker in its draft."""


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
        run = _CheckRun(Judge(space, strict), fix=fix, suggest=suggest or mark, mark=mark)
        for path in dict.fromkeys(map(Path, files)):
            run.named(path)
    if not (run.claims or run.suggestions or allow_empty):
        run.errors += run.empty
    return Checked(
        claims=tuple(map(_as_reported, run.claims)),
        suggestions=tuple(map(_as_reported, run.suggestions)) if suggest or mark else None,
        skipped=tuple(run.skipped),
        strict=strict,
        errors=tuple(run.errors),
        notes=(*(space.notes or ()), *run.notes) or None,
    )


class _CheckRun:
    def __init__(self, judge: Judge, *, fix: bool, suggest: bool, mark: bool) -> None:
        self._judge, self._fix, self._mark = judge, fix, mark
        self._suggester = None
        if suggest:
            # Imported late: a plain check, as on every commit, should not compile its patterns.
            from probe.claims.prose.suggest import Suggester

            self._suggester = Suggester(judge)
        self._nothing = _NO_DEFAULT if suggest else _NO_CLAIM
        self._lacking: dict[str, bool] = {}
        self.claims: list[Claim] = []
        self.suggestions: list[Claim] = []
        self.skipped: list[Unjudged] = []
        self.errors: list[Failure] = []
        self.notes: list[str] = []
        self.empty: list[Failure] = []
        """The errors to give if nothing has a claim."""

    def named(self, path: Path) -> None:
        is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on a name too long
        if self._folder_lacks_claims(path) if is_folder else self._lacks_claims(path):
            self.skipped.append(Unjudged(str(path), None, self._nothing))
            self.empty.append(Failure(None, f"{path}{'' if is_folder else ':1'}: {self._nothing}"))

    def _folder_lacks_claims(self, folder: Path) -> bool:
        files, unread = folders.listing(folder)
        self.errors += unread.errors
        self.notes += unread.notes or ()
        self.skipped += unread.skipped
        lacking = sum(map(self._lacks_claims, files))
        read = phrases.count(len(files), "file")
        self.notes.append(f"read {read} in {folder}, {lacking} without a claim")
        return lacking == len(files)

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
                self.errors.append(Failure(None, str(error)))
                if len(self.claims) + len(self.suggestions) == before:
                    reason = str(error).removeprefix(f"{path}: ")
                    self.skipped.append(Unjudged(str(path), None, reason))
        return self._lacking[real]

    def _judge_file(self, path: Path) -> None:
        kind = kind_of(path)
        if kind == "unreadable":
            raise _refusal(path)
        if kind == "toml" or kind == "json":
            for said in ledger.load_toml(path) if kind == "toml" else ledger.load_json(path):
                claim = self._judge.judge(str(path), said)
                is_left = self._fix and claim.verdict == "wrong"
                self.claims.append(_left(claim, _LEDGER) if is_left else claim)
        else:
            self._judge_draft(path, _read_draft(path, kind), kind or "markdown")

    def _judge_draft(self, path: Path, saved: SavedText, syntax: Syntax) -> None:
        found, judged = drafts.scan(saved.text, syntax), {}
        openings = {saved.text[offset] for offset, said in found.items() if not said.in_code}
        if syntax == "mdx" and "<" in openings:
            self.notes.append(f"{path}: {_NOT_MDX}")
        for position, said in enumerate(found.values()):
            if said.in_code:
                self.skipped.append(Unjudged(str(path), said.line, _IN_CODE))
            else:
                judged[position] = self._judge.judge(str(path), said)
        try:
            self._suggest(path, saved, syntax)
            if self._fix:
                judged |= self._fixed(path, saved, syntax, list(found.values()), judged)
        finally:
            self.claims += judged.values()

    def _suggest(self, path: Path, saved: SavedText, syntax: Syntax) -> None:
        if not self._suggester:
            return
        found = self._suggester.suggest(str(path), saved.text, syntax)
        self.skipped += found.skipped
        try:
            if self._mark:
                _write(path, saved, found.text, "marked")
                found.claims = [replace(each, marked=bool(each.marker)) for each in found.claims]
        finally:
            self.suggestions += found.claims

    def _fixed(
        self, path: Path, saved: SavedText, syntax: Syntax, said: list[Statement], judged: _Judged
    ) -> _Judged:
        """The wrong claims, each either fixed or with the reason why not."""
        wrong = {n: claim for n, claim in judged.items() if claim.verdict == "wrong"}
        reasons, numbers = {}, {}
        for n, claim in wrong.items():
            fact = find_fact(self._judge.targets[str(claim.package)], said[n].fact)
            # Without `calls` in the marker, the unit may be the mistake, and not the number.
            fact = calls.of_fact(fact) if said[n].calls else fact
            reasons[n] = leaving.reason(claim, said[n].context, fact)
            if not reasons[n] and units.is_number(claim.actual):
                numbers[n] = figures.spell(claim.actual, said[n].written or "")
        text, fixed = fixing.rewrite(saved.text, numbers, syntax)
        _write(path, saved, text, "fixed")
        left = {n: _left(claim, reasons[n] or _NOT_ONE_PIECE) for n, claim in wrong.items()}
        return left | {n: replace(wrong[n], fixed=True) for n in fixed}


def _write(path: Path, saved: SavedText, text: str, done: str) -> None:
    if text != saved.text:
        if read_saved(path) != saved:
            raise InputError(f"{path}: was edited during the check, so nothing was {done}")
        edit_file(path, saved.encode(text))


def _as_reported(claim: Claim) -> Claim:
    """The words for no bound are judged apart from None, but their value is None."""
    is_none = claim.claimed in (NONE_DECLARED, UNLIMITED) and claim.actual != claim.claimed
    return replace(claim, claimed=None) if is_none else claim


def _read_draft(path: Path, syntax: Syntax | None) -> SavedText:
    saved = read_saved(path)
    # UTF-8 that was appended to a UTF-16 file decodes, but its markers would go unseen.
    if saved.encoding.startswith("utf_16") and b"probe" in saved.encode(saved.text).lower():
        raise InputError(f"{path}: has a NUL byte or mixed encodings; save it as UTF-8")
    # Under a suffix that is not known, only a marker shows that the text is meant as Markdown.
    if syntax is None and not drafts.has_marker(saved.text):
        raise _refusal(path)
    return saved


def _refusal(path: Path) -> InputError:
    advice = "check reads Markdown, MDX, HTML, and ledgers in TOML or JSON"
    return InputError(f"{path}: a {path.suffix} file cannot be read; {advice}")


def _left(claim: Claim, reason: str) -> Claim:
    return replace(claim, message=f"{claim.message}; edit this one yourself: {reason}")
