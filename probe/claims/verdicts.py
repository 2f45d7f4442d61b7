"""From a statement to its verdict."""

from dataclasses import replace
from itertools import groupby

from packaging.version import Version

from probe.catalog import load_targets
from probe.claims import figures
from probe.claims.results import Claim
from probe.claims.statements import Statement
from probe.claims.truth import figure, is_open, is_true
from probe.errors import InputError, ProbeError
from probe.model.facts import Fact
from probe.model.readings import Reading
from probe.read.selection import choose, find_fact
from probe.read.workspace import Workspace
from probe.report import phrases
from probe.watch.history import history
from probe.watch.spans import ValueSpan, last_stretch


class Judge:
    def __init__(self, space: Workspace, strict: bool) -> None:
        self._space = space
        self._strict = strict
        self._targets = load_targets(space.settings)
        self._histories: dict[tuple[str, str], tuple[ValueSpan, ...]] = {}

    def judge(self, source: str, said: Statement) -> Claim:
        claim = Claim(
            source=source,
            line=said.line,
            id=said.id,
            package=said.target.partition("==")[0] or None,
            fact=said.fact or None,
            claimed=said.written or said.value,
            actual=None,
            verdict="unchecked",
        )
        try:
            if said.problem:
                raise InputError(said.problem)
            (choice,) = choose(self._targets, [said.target])
            name, fact = choice.target.name, find_fact(choice.target, said.fact)
            claim = replace(claim, package=name, fact=fact.id, version=choice.version)
            return self._weigh(claim, said, name, fact)
        except ProbeError as error:
            return replace(claim, message=str(error))

    def _weigh(self, claim: Claim, said: Statement, name: str, fact: Fact) -> Claim:
        release, reading = self._read(name, claim.version, fact)
        answer, actual = reading.answer, figure(reading.answer)
        message = f"{fact.id} of {name} {release} is {phrases.answer(reading)}"
        if answer.status == "unresolved":
            raise ProbeError(f"{message}: {reading.reason}")
        claimed = said.value if said.written is None else figures.parse(said.written, actual)
        actual = reading.value if isinstance(claimed, list) else actual
        claim = replace(claim, claimed=claimed, actual=actual, release=release, message=message)
        if is_open(claimed, answer):
            return claim
        if not is_true(claimed, answer):
            return self._wrong(claim, said, self._spans(name, fact))
        if places := _misplaced(said, reading):
            return replace(claim, verdict="wrong", message=f"{message}, but written at {places}")
        claim = replace(claim, verdict="holds")
        return self._today(claim, name, fact) if claim.version else claim

    def _wrong(self, claim: Claim, said: Statement, spans: tuple[ValueSpan, ...]) -> Claim:
        groups = groupby(spans, lambda span: is_true(claim.claimed, span.answer))
        runs = [list(group) for true, group in groups if true]
        true_of = tuple((run[0].first, run[-1].last) for run in runs)
        shown = said.written or phrases.value(claim.claimed)
        message = f"{claim.message}, not {shown}"
        if isinstance(claim.claimed, list) and isinstance(claim.actual, list):
            message += f" (they differ in {', '.join(sorted({*claim.claimed} ^ {*claim.actual}))})"
        if true_of:
            message += f"; {shown} was true of " + ", ".join(phrases.releases(*r) for r in true_of)
        return replace(claim, verdict="wrong", true_of=true_of, message=message)

    def _today(self, claim: Claim, name: str, fact: Fact) -> Claim:
        """A claim that is true of its own release, against the current one."""
        try:
            current, reading = self._read(name, None, fact)
            if is_open(claim.claimed, reading.answer):
                raise ProbeError(f"it is {phrases.answer(reading)} in {current}")
        except ProbeError as error:
            message = f"{claim.message}; not compared with the current release: {error}"
            return replace(claim, verdict="unchecked" if self._strict else "holds", message=message)
        if is_true(claim.claimed, reading.answer) or Version(current) < Version(str(claim.release)):
            return claim
        spans = [s for s in self._spans(name, fact) if Version(s.first) <= Version(current)]
        last, before = last_stretch(spans) if spans else (None, None)
        known = last and before and before.answer.surely_differs(last.answer)
        since = last.first if last and known and last.answer == reading.answer else None
        message = f"{claim.message}; in {current} it is {phrases.answer(reading)}"
        message += f", since {since}" if since else ""
        ended = [s.first for s in spans if Version(s.first) > Version(str(claim.release))]
        if since and ended and ended[0] != since and all(s.status != "unresolved" for s in spans):
            message += f" (it first changed in {ended[0]})"
        return replace(claim, verdict="outdated", since=since, message=message)

    def _read(self, name: str, version: str | None, fact: Fact) -> tuple[str, Reading]:
        package = self._space.reader.read(self._space.release(name, version), [fact])
        return package.version, package.facts[0]

    def _spans(self, name: str, fact: Fact) -> tuple[ValueSpan, ...]:
        """History only explains a verdict, so its failure is a warning."""
        key = (name, fact.id)
        if key not in self._histories:
            try:
                timeline = history(name, fact.id, settings=self._space.settings)
                problems = [each.message for each in timeline.errors]
                self._histories[key] = timeline.facts[0].spans if timeline.facts else ()
            except ProbeError as error:
                problems, self._histories[key] = [str(error)], ()
            for problem in problems:
                self._space.listener.warn(f"{name}: its history is incomplete: {problem}")
        return self._histories[key]


def _misplaced(said: Statement, reading: Reading) -> str | None:
    """Where the value really is, if the statement cites another place."""
    places = [each for each in (reading, reading.effective) if each]
    file = said.file.replace("\\", "/") if said.file else None
    if any(file in (None, each.file) and said.file_line in (None, each.line) for each in places):
        return None
    return " and ".join(f"{each.file}:{each.line}" for each in places)
