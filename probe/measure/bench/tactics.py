"""A model that knows the program's limits, and plays each kind of request by its own tactic."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from probe.measure.bench.exchange import Reply, Request, Turn
from probe.measure.bench.scenarios import SCENARIOS, Scenario, Structure
from probe.measure.bench.script import Cues, Script, fitting

REPEATS = 3


def nth(learnt: Sequence[int | None], index: int) -> int | None:
    """What was learnt. Past its end, a pattern that has come three times running goes on."""
    if index < len(learnt):
        return learnt[index]
    for period in range(1, len(learnt) // REPEATS + 1):
        if learnt[-period * REPEATS :] == tuple(learnt[-period:]) * REPEATS:
            return learnt[-period:][(index - len(learnt)) % period]
    return None


class Tactician(Script):
    """For each request, it picks the plain scenario to play."""

    def __init__(self, scenario: Scenario, cues: Cues) -> None:
        super().__init__(scenario, cues)
        self._plan, self._told = scenario, cues
        self._started: Counter[str] = Counter()
        self._good: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._latest: dict[str, Turn] = {}
        self._open: set[Turn] = set()

    def reply(self, request: Request, follows: Reply | None) -> Reply:
        kind, tools = request.kind, self._told.allowed(request)
        tactic = self._plan.tactic(kind)
        self._cues = replace(self._told, prefers=tactic.tool)
        if text := tactic.text:
            self._cues = (
                replace(self._cues, answer=text) if tools else replace(self._cues, say=text)
            )
        due = nth(tactic.faults, self._good[kind])
        if tactic.fault and (due is None or self._failed[kind] < due):
            self._failed[kind] += 1
            self._scenario = SCENARIOS[tactic.fault]
            return super().reply(request, follows)
        self._good[kind] += 1
        self._failed[kind] = 0
        # A call's id ties a conversation together, even beside others. Text has only its order.
        before = follows.turn if follows else None
        turn = self._next(kind, before if tools else self._latest.get(kind))
        is_last = nth(self._plan.tactic(turn.kind).answers, turn.conversation) == turn.number
        self._scenario = replace(self._plan, structure=tactic.structure, answer_on=int(is_last))
        if is_last and not tools:
            opposite: Structure = "true" if tactic.structure == "false" else "false"
            self._scenario = replace(self._scenario, structure=opposite)
        elif request.forced or (request.schema and not (tools or fitting(self._cues.say, request))):
            self._scenario = replace(self._scenario, only="structured")
        reply = super().reply(request, follows)
        turn = replace(turn, goes_on=not is_last and reply.kind in ("call", "say", "structured"))
        self._latest[kind] = turn
        if turn.goes_on:
            self._open.add(turn)
        return replace(reply, turn=turn)

    def _next(self, kind: str, previous: Turn | None) -> Turn:
        if previous and previous in self._open:
            self._open.remove(previous)
            return replace(previous, number=previous.number + 1)
        self._started[kind] += 1
        return Turn(kind, self._started[kind] - 1, 1)
