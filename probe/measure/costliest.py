"""The search for the longest run.

A model that never finishes is not the worst, as the first limit that raises ends the program. So
each run shows where a limit is, and the next answers on its last allowed turn, or fails until its
last allowed attempt. Then each tool, structured reply and fault is tried in turn, and kept if the
count grows. It is a search, so what it finds was seen, and is no upper bound.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from probe import limits
from probe.measure.bench import values
from probe.measure.bench.exchange import Request, Turn
from probe.measure.bench.scenarios import SCENARIOS, Scenario
from probe.measure.bench.script import Cues
from probe.measure.bench.server import Call
from probe.measure.bench.tactics import REPEATS

_BAD_REPLIES = ("never-parses", "empty-replies", "cut-off")
_TURNS_BACK, _TEXTS_BACK = 3, 16
# A judge's prompt often holds its verdicts: "Reply DONE or REVISE", "Score it from 1 to 10".
_VERDICTS = re.compile(r"\b(?:[A-Z][A-Z_]{1,19}\b|\d+(?= ?(?:to|and|-) ?\d)|(?<=\d to )\d+)")


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """What the search needs of a run, be it a driver's or a command's."""

    scenario: Scenario
    log: Sequence[Call]
    raised: bool
    settles: bool
    """Whether it leaves nothing to search for, as one that reaches the backstop does."""


T = TypeVar("T", bound=Attempt)


class _Over(Exception):
    pass


class CostliestSearch(Generic[T]):
    """Making one runs it."""

    def __init__(self, play: Callable[[Scenario], T], cues: Cues, start: Scenario) -> None:
        self._play, self._cues = play, cues
        self._climbed: list[object] = []
        self.attempts = [play(start)]
        self.furthest = self.attempts[0]
        """The run that passed the most limits with ordinary replies."""
        self.is_stuck = False
        """Whether no answer got that run past its last limit."""
        self.is_cut_short = False
        with suppress(_Over):
            self.furthest, self.is_stuck = self._climb(self.furthest, limits.GUESSES_TESTED)
            self._vary(self.furthest)

    def _vary(self, best: T) -> None:
        most, tried = self._most(0), []
        while change := next((each for each in self._changes(best) if each not in tried), None):
            tried.append(change)
            start = len(self.attempts)
            other, _ = self._climb(self._attempt(_with(best.scenario, change[0], **change[1])))
            if self._most(start) > most:
                best, most = other, self._most(start)

    def _most(self, start: int) -> int:
        return max(len(each.log) for each in self.attempts[start:])

    def _attempt(self, scenario: Scenario) -> T:
        self.is_cut_short = len(self.attempts) >= limits.COSTLIEST_RUNS
        if self.is_cut_short or self.attempts[-1].settles:
            raise _Over
        self.attempts.append(self._play(scenario))
        return self.attempts[-1]

    def _climb(self, run: T, guesses: int = 0) -> tuple[T, bool]:
        """Pass one limit after another. Also says whether the last could not be passed."""
        while run.log and (course := _course(run)) not in self._climbed:
            self._climbed.append(course)
            if run.log[-1].reply.turn is None:
                further, is_stuck = self._attempt(_one_fault_fewer(run)), False
                further = further if len(further.log) > len(run.log) else run
            else:
                further, is_stuck = self._answer(run)
            if further is run:
                further = self._test_guesses(run, guesses)
            if further is run:
                return run, is_stuck
            run = further
        return run, False

    def _test_guesses(self, run: T, most: int) -> T:
        """A run in which a conversation goes past the limit that was guessed, or else `run`."""
        for turn in _guesses(run, most):
            answers = (*_answers(run, turn.kind)[: turn.conversation], None)
            tried = self._attempt(_with(run.scenario, turn.kind, answers=answers))
            past = replace(turn, number=turn.number + 1, goes_on=True)
            if any(call.reply.turn == past for call in tried.log):
                return tried
        return run

    def fail_later(self, chosen: Sequence[Scenario]) -> None:
        """A fault from the start ends most programs at once, and hides any retry further on."""
        faults = [each for each in chosen if each.errors == "always" or each.name in _BAD_REPLIES]
        run, before = self.furthest, Counter[str]()
        sites: dict[tuple[str, ...], tuple[Request, int]] = {}
        for request in (call.request for call in run.log):
            sites.setdefault(request.place, (request, before[request.kind]))
            before[request.kind] += 1
        with suppress(_Over):
            for request, good in list(sites.values())[1:][-limits.PROMPTS_FAILED :]:
                for fault in (each.name for each in faults if self._cues.can_play(each, request)):
                    later = _with(
                        run.scenario, request.kind, fault=fault, faults=(*[0] * good, None)
                    )
                    self._attempt(replace(later, name=f"{fault}:later"))

    def _answer(self, run: T) -> tuple[T, bool]:
        """A run that goes on after an answer to one of the open conversations, or else `run`."""
        is_stuck = False
        for turns in _open_conversations(run.log):
            last = max(each.number for each in turns)
            # Some limits take an answer on the last turn for exhaustion, or need a step after it.
            # In text, the reply that decides may come only once in a round of several.
            has_calls = any(call.reply.tool for call in run.log if call.reply.turn in turns)
            earlier = range(last, max(last - (_TURNS_BACK if has_calls else _TEXTS_BACK), 1), -1)
            for number in (*earlier, 1):
                tried = self._attempt(_answered(run, turns, number))
                answer = Turn(turns[0].kind, turns[0].conversation, number)
                goes_on = any(call.reply.turn == answer for call in tried.log[:-1])
                if goes_on and (len(tried.log), tried.raised) != (len(run.log), run.raised):
                    return tried, False
                if run.raised and not tried.raised:
                    return run, False
                is_stuck = run.raised
                if not tried.raised:
                    break
        return run, is_stuck

    def _changes(self, run: T) -> Iterator[tuple[str, dict[str, Any]]]:
        """For each kind of request, the other ways to play it."""
        cues = self._cues
        sites = {(call.request.kind, call.request.prompt): call.request for call in run.log}
        for (kind, _), request in sites.items():
            tools = cues.allowed(request)
            yield from ((kind, {"tool": tool}) for tool in tools[1:])
            if request.schema or request.forced:
                # A loop may go on at the middle one of three choices, or at one true boolean.
                mixes = min(mixes_of(request), limits.MIXES_TRIED)
                for structure in ("true", *range(1, mixes if mixes > 2 else 0)):
                    yield kind, {"structure": structure}
            elif tools and cues.say:
                yield kind, {"text": cues.say}
            elif not (tools or cues.say):
                words = _VERDICTS.findall(" ".join(each.text for each in request.messages))
                yield from (
                    (kind, {"text": word}) for word in [*dict.fromkeys(words)][: limits.WORDS_TRIED]
                )
            # Once, on the last turn of the first conversation, a bad reply may open a fallback.
            turns = (call.reply.turn for call in self.furthest.log if call.request.kind == kind)
            late = sum(bool(each and each.conversation == 0) for each in turns) - 1
            for fault in (each for each in _BAD_REPLIES if cues.can_play(SCENARIOS[each], request)):
                yield kind, {"fault": fault, "faults": ()}
                if late > 0:
                    yield kind, {"fault": fault, "faults": (*[0] * late, 1, *[0] * REPEATS)}


def _with(scenario: Scenario, kind: str, **changes: Any) -> Scenario:
    tactic = replace(scenario.tactic(kind), **changes)
    return replace(scenario, tactics={**(scenario.tactics or {}), kind: tactic})


def mixes_of(request: Request) -> int:
    """The combinations of booleans and choices that its structured reply has."""
    return values.mixes(request.tools.get(request.forced) if request.forced else request.schema)


def _course(run: Attempt) -> object:
    """Two runs that agree in this have the same limits ahead of them."""
    return run.raised, [(call.request.kind, call.reply.turn) for call in run.log]


def _one_fault_fewer(run: Attempt) -> Scenario:
    """With a good reply on the attempt that ended the run."""
    request, streaks = run.log[-1].request, [0]
    kind = request.kind
    for call in (each for each in run.log[:-1] if each.request.kind == kind):
        if call.reply.turn:
            streaks.append(0)
        else:
            streaks[-1] += 1
    # Plain requests may come from anywhere, but those with tools or a schema come from one place.
    if request.callable or request.schema:
        streaks += streaks[-1:] * REPEATS
    return _with(run.scenario, kind, faults=tuple(streaks))


def _last_turns(log: Sequence[Call]) -> dict[tuple[str, int], tuple[int, Turn]]:
    turns = [(at, call.reply.turn) for at, call in enumerate(log) if call.reply.turn]
    return {(turn.kind, turn.conversation): (at, turn) for at, turn in turns}


def _open_conversations(log: Sequence[Call]) -> Iterator[list[Turn]]:
    """Of each kind, latest first: the last one that was cut off, with any that ran beside it."""
    cut = sorted((each for each in _last_turns(log).values() if each[1].goes_on), reverse=True)
    for kind in dict.fromkeys(turn.kind for _, turn in cut):
        own = [(at, turn) for at, turn in cut if turn.kind == kind]
        first = Turn(kind, own[0][1].conversation, 1, goes_on=True)
        began = next(at for at, call in enumerate(log) if call.reply.turn == first)
        yield (beside := [turn for at, turn in own if at >= began])
        # Of several threads, one may be done before the next has begun.
        if len(own) > len(beside):
            yield [turn for _, turn in own]


def _answers(run: Attempt, kind: str) -> list[int | None]:
    """The turn on which each conversation of that kind was answered, if it was."""
    turns = (turn for _, turn in _last_turns(run.log).values() if turn.kind == kind)
    return [None if turn.goes_on else turn.number for turn in turns]


def _answered(run: Attempt, turns: list[Turn], number: int) -> Scenario:
    kind, answers = turns[0].kind, _answers(run, turns[0].kind)
    for turn in turns:
        answers[turn.conversation] = number
    return _with(run.scenario, kind, answers=tuple(answers))


def _guesses(run: Attempt, most: int) -> Iterator[Turn]:
    """The answers that only a pattern placed. Of more than `most`, the last for each prompt."""
    for kind, tactic in (run.scenario.tactics or {}).items():
        guessed = [
            (at, turn)
            for at, turn in _last_turns(run.log).values()
            if turn.kind == kind and turn.conversation >= len(tactic.answers) > 0
            if not turn.goes_on
        ]
        by_prompt = {run.log[at].request.prompt: turn for at, turn in guessed}
        yield from by_prompt.values() if guessed[most:] else (turn for _, turn in guessed)
