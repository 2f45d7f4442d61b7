"""From a statement to its verdict."""

from dataclasses import replace
from functools import cache

from packaging.version import Version

from probe.catalog import known_targets
from probe.claims import calls, figures, units
from probe.claims.background import Background, background, began
from probe.claims.results import Claim
from probe.claims.statements import Statement
from probe.claims.truth import UNLIMITED, figure, is_open, is_true
from probe.errors import InputError, ProbeError
from probe.model.facts import Fact
from probe.model.readings import Reading, Value
from probe.read.selection import Choice, find_fact
from probe.read.workspace import Workspace
from probe.report import phrases
from probe.watch.span_view import span_releases, start_of
from probe.watch.spans import ValueSpan


class Judge:
    def __init__(self, space: Workspace, strict: bool) -> None:
        self.space = space
        self._strict = strict
        self.targets = known_targets(space.settings)
        self.read, self.background = cache(self._read), cache(self._background)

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
            past=said.past,
            calls=said.calls,
        )
        try:
            if said.problem:
                raise InputError(said.problem)
            (choice,) = self.space.choose(self.targets, [said.target])
            name, fact = choice.target.name, find_fact(choice.target, said.fact)
            in_calls = said.calls or units.says_calls(said.context, fact)
            claim = replace(
                claim, package=name, fact=fact.id, version=choice.version, calls=in_calls
            )
            if said.past and not choice.version:
                raise InputError("`past` is about one release, so name its version too")
            if in_calls:
                units.refuse_steps(said)
            return self._weigh(claim, said, name, fact)
        except ProbeError as error:
            return replace(claim, message=str(error))

    def _weigh(self, claim: Claim, said: Statement, name: str, fact: Fact) -> Claim:
        release, reading, told = self._observe(claim, name, claim.version, fact)
        answer, actual = reading.answer, figure(reading.answer)
        message = f"{_setting(reading, fact)} {name} {release} {told}"
        if answer.status == "unresolved":
            raise ProbeError(f"{message}: {reading.reason}")
        counted = calls.of_fact(fact) if claim.calls else fact
        claimed, said = units.convert(_claimed(said, reading, fact), said, counted, actual)
        actual = reading.value if isinstance(claimed, list) else actual
        claim = replace(claim, claimed=claimed, actual=actual, release=release, message=message)
        if is_open(claimed, answer):
            return claim
        if doubt := _doubt(claimed, reading):
            return replace(claim, message=f"{message}, {doubt}")
        if not is_true(claimed, answer):
            return self._wrong(claim, said, name, fact)
        if places := _misplaced(said, reading):
            return replace(claim, verdict="wrong", message=f"{message}, but written at {places}")
        claim = replace(claim, verdict="holds")
        return self._today(claim, name, fact) if claim.version else claim

    def _wrong(self, claim: Claim, said: Statement, name: str, fact: Fact) -> Claim:
        past, release = self._history(claim, name, fact), str(claim.release)
        is_statement = claim.claimed is True and fact.says
        shown = "what is stated" if is_statement else said.written or phrases.value(claim.claimed)
        # A newer release does not undo what a dependency made of this one.
        last = past.later_in(release)[-1:] if claim.version else []
        last = [each for each in last if _may_say(claim.claimed, fact, each)]
        if last and is_true(claim.claimed, last[0].answer) and not (said.file or said.file_line):
            message = f"{claim.message} as uploaded, and {shown} in {began(last[0])}"
            claim = replace(claim, verdict="holds", actual=claim.claimed, message=message)
            return self._today(claim, name, fact)
        spans = [s for s in past.true_of(claim.claimed) if _may_say(claim.claimed, fact, s)]
        message = f"{claim.message}, not {shown}"
        if isinstance(claim.claimed, list) and isinstance(claim.actual, list):
            message += f" (they differ in {', '.join(sorted({*claim.claimed} ^ {*claim.actual}))})"
        if spans:
            was = "should have been" if claim.calls else "was"
            message += f"; {shown} {was} true of {', '.join(map(span_releases, spans))}"
            ends = (later for span in spans for later in past.later_in(span.last)[-1:])
            changed = [began(each) for each in ends if not is_true(claim.claimed, each.answer)]
            message += f", but not of {', '.join(changed)}" if changed else ""
        true_of = tuple((span.first, span.last) for span in spans)
        return past.qualify(replace(claim, verdict="wrong", true_of=true_of, message=message))

    def _today(self, claim: Claim, name: str, fact: Fact) -> Claim:
        """A claim that is true of its own release, against the current one."""
        if claim.past:
            return claim
        try:
            current, reading, told = self._observe(claim, name, None, fact)
            if is_open(claim.claimed, reading.answer) or _doubt(claim.claimed, reading):
                raise ProbeError(f"in {current} it {told}")
        except ProbeError as error:
            message = f"{claim.message}; not compared with the current release: {error}"
            return replace(claim, verdict="unchecked" if self._strict else "holds", message=message)
        if is_true(claim.claimed, reading.answer) or Version(current) < Version(str(claim.release)):
            return claim
        past = self._history(claim, name, fact)
        since = past.since(current, reading.answer)
        first = past.first_change(claim.claimed, str(claim.release))
        message = f"{claim.message}; in {current} it {told}"
        latest = since and start_of(since.release, since.dependency)
        message += f", since {latest}" if latest else ""
        if first and began(first) != latest:
            message += f" (it first changed in {began(first)})"
        start = since.release if since else None
        return past.qualify(replace(claim, verdict="outdated", since=start, message=message))

    def _observe(
        self, claim: Claim, name: str, version: str | None, fact: Fact
    ) -> tuple[str, Reading, str]:
        """The release, its reading in the terms of the claim, and that as a predicate."""
        release, reading = self.read(name, version, fact.id)
        if reading.statement:
            return release, reading, f"finds that {reading.statement}"
        if not claim.calls or reading.status != "found":
            return release, reading, f"is {phrases.answer(reading)}"
        allowed = calls.allowance(self.space, self.targets[name], release, reading)
        told = f"{'has ' if allowed.calls is None else ''}{phrases.allows(allowed)}"
        return release, calls.of_reading(reading, allowed), told

    def _history(self, claim: Claim, name: str, fact: Fact) -> Background:
        past = self.background(name, fact.id)
        if not claim.calls:
            return past
        return replace(past, spans=calls.of_spans(past.spans, fact.calls) if fact.calls else ())

    def _read(self, name: str, version: str | None, fact_id: str) -> tuple[str, Reading]:
        target = self.targets[name]
        choice = Choice(target, version).only(find_fact(target, fact_id))
        package = self.space.stored_with(target).read(choice)
        return package.version, package.facts[0]

    def _background(self, name: str, fact_id: str) -> Background:
        return background(self.space, self.targets[name], find_fact(self.targets[name], fact_id))


def _claimed(said: Statement, reading: Reading, fact: Fact) -> Value:
    """A statement is claimed by its own words, or by True or False."""
    says = reading.statement or (fact.says if figure(reading.answer) in (None, False) else None)
    if says and figures.restates(said.context.before or said.written or "", says):
        return True
    plain = said.value if said.written is None else figures.plainly(said.written)
    if reading.statement and not isinstance(plain, bool):
        raise InputError(f'{fact.id} is no value, and checks only the statement "{says}"')
    return plain if said.written is None else figures.parse(said.written, figure(reading.answer))


def _doubt(claimed: Value, reading: Reading) -> str | None:
    """Why "unlimited" is neither true nor false of a reading. 0 and -1 often lift a bound too."""
    actual = figure(reading.answer)
    is_bound = units.is_number(actual) and actual > 0
    if claimed != UNLIMITED or reading.is_unlimited or is_bound or isinstance(actual, str):
        return None
    return 'which is not known to mean "unlimited"'


def _may_say(claimed: Value, fact: Fact, span: ValueSpan) -> bool:
    meanings = map(fact.meaning_at, (span.first, span.last))
    is_word = claimed == UNLIMITED and span.answer.applied is None
    return not is_word or all(each and each.none_lifts for each in meanings)


def _setting(reading: Reading, fact: Fact) -> str:
    """That a statement is found, or absent, says nothing of the setting that it is about."""
    is_statement = reading.statement or (fact.says and reading.status != "found")
    by_id = is_statement or reading.name == reading.id
    return f"{reading.id} of" if by_id else f"{phrases.setting(reading)} in"


def _misplaced(said: Statement, reading: Reading) -> str | None:
    """Where the value really is, if the statement cites another place."""
    places = [each for each in (reading, reading.effective) if each]
    file = said.file.replace("\\", "/") if said.file else None
    if any(file in (None, each.file) and said.file_line in (None, each.line) for each in places):
        return None
    return " and ".join(f"{each.file}:{each.line}" for each in places)
