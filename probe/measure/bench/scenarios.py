"""The ways in which the scripted model behaves, as data. By default, it never finishes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from probe.errors import InputError, unknown
from probe.measure.bench.exchange import DROPPED, Kind

ANSWER = "The scripted final answer."
SUMMARY = "The scripted summary, written without tools."
CUT_OFF = "The scripted reply goes on and"
UNKNOWN_TOOL = "probe_no_such_tool"

CallPath = Literal["invoke", "stream", "astream_events", "batch", "pipe"]
Structure = Literal["false", "true"] | int


@dataclass(frozen=True)
class Tactic:
    """How the model of `costliest` plays one kind of request."""

    structure: Structure = "false"
    """Of the structured output that keeps the program going."""
    tool: str | None = None
    text: str | None = None
    """What it says, in place of the user's text."""
    answers: tuple[int | None, ...] = ()
    """For each conversation, the turn on which it answers."""
    fault: str | None = None
    """The scenario whose replies it sends first."""
    faults: tuple[int | None, ...] = ()
    """How many of those come before each good reply. With None, they come for ever."""


@dataclass(frozen=True)
class Scenario:
    name: str

    # What the driver sets up.
    limit: int | None = None
    nested: bool = False
    tool: Literal["works", "fails", "hangs"] = "works"
    path: CallPath | None = None
    """How the agent is called, for a driver that has several ways."""
    with_config: bool = False
    """Whether the limit is bound to the agent beforehand, in place of being given to the call."""

    # The model's script.
    arguments: Literal["new", "same", "alternating", "not-json", "truncated", "invented"] = "new"
    """`invented` ones are new, and pass over the schema's examples."""
    only: Literal["cut-off", "empty", "paused", "structured", "say"] | None = None
    """For a model that sends this in place of any tool call."""
    structure: Structure | None = None
    """Its structured output: an extreme, or the number of a mix. Otherwise it tries to end."""
    calls_unknown_tool: bool = False
    answer_on: int = 0
    """The reply, counted from 1, from which on the model gives its final answer. 0 is never."""
    errors: int | Literal["always"] = 0
    """The HTTP errors before each reply."""
    status: int = 500
    summary: str = SUMMARY
    """The reply to a request that offers no tools."""
    padding: int = 0
    """The sentences that follow an answer in plain words."""
    tactics: Mapping[str, Tactic] | None = field(default=None, hash=False)
    """By kind of request, for a scenario that is searched for over several runs."""

    def tactic(self, kind: str) -> Tactic:
        return (self.tactics or {}).get(kind) or Tactic()

    @property
    def needs_driver(self) -> bool:
        return self.limit is not None or self.nested or self.tool != "works" or bool(self.path)

    @property
    def unparsable(self) -> bool:
        return self.arguments in ("not-json", "truncated")

    @property
    def shown_by(self) -> tuple[Kind, ...]:
        """The replies that make it this scenario. A run that had none of them was not of it."""
        if self.errors:
            return ("error",)
        if self.only:
            return (self.only,)
        if self.tactics is not None:
            return get_args(Kind)
        if self.answer_on:
            return ("call", "say", "answer", "structured", "summary")
        return ("unparsable",) if self.unparsable else ("call", "say")


COSTLIEST = Scenario("costliest", tactics={})
_NESTED = Scenario("nested", limit=10, nested=True)
FOR_DRIVERS = (
    Scenario("complete", answer_on=2),
    Scenario("never-finishes"),
    Scenario("limit-10", limit=10),
    Scenario("repeats", arguments="same"),
    Scenario("alternates", arguments="alternating"),
    Scenario("never-parses", arguments="not-json"),
    Scenario("never-parses-truncated", arguments="truncated"),
    Scenario("tool-fails", tool="fails"),
    Scenario("hanging-tool", tool="hangs"),
    Scenario("unknown-tool", calls_unknown_tool=True),
    Scenario("server-errors", errors="always"),
    Scenario("flaky", errors=2),
    Scenario("last-step", limit=3, answer_on=3),
    Scenario("summary-fails", limit=10, summary=""),
    _NESTED,
    replace(_NESTED, name="nested-flaky", errors=2),
    COSTLIEST,
    replace(_NESTED, name="nested-costliest", tactics={}),
)
FOR_PROGRAMS = (
    *(each for each in FOR_DRIVERS if not each.needs_driver and each != COSTLIEST),
    Scenario("rate-limited", errors="always", status=429),
    Scenario("overloaded", errors="always", status=529),
    Scenario("connection-lost", errors="always", status=DROPPED),
    Scenario("context-overflow", errors="always", status=400),
    Scenario("cut-off", only="cut-off"),
    Scenario("empty-replies", only="empty"),
    Scenario("long-replies", answer_on=2, padding=400),
    Scenario("structured-false", only="structured", structure="false"),
    Scenario("structured-true", only="structured", structure="true"),
    Scenario("pauses", only="paused"),
    Scenario("beyond-examples", arguments="invented"),
    COSTLIEST,
)
_ON_REQUEST = (
    Scenario("talks-on", only="say"),
    # For a driver whose limit is on retries.
    Scenario("server-errors-limit-10", limit=10, errors="always"),
)


def _on_path(path: CallPath) -> list[Scenario]:
    name = path.replace("_", "-")
    given = Scenario(f"{name}-limit-10", limit=10, path=path)
    bound = replace(given, name=f"{name}-with-config", with_config=True)
    # Under invoke, the first two are `never-finishes` and `limit-10`.
    return [bound] if path == "invoke" else [Scenario(name, path=path), given, bound]


FOR_PATHS = tuple(each for path in get_args(CallPath) for each in _on_path(path))
SCENARIOS = {each.name: each for each in (*FOR_DRIVERS, *FOR_PROGRAMS, *_ON_REQUEST, *FOR_PATHS)}


def named(names: Iterable[str]) -> list[Scenario]:
    """The scenarios with these names, each once."""
    chosen = {}
    for name in names:
        key = name.casefold()
        if key not in SCENARIOS:
            raise InputError(unknown("scenario", name, SCENARIOS))
        chosen[key] = SCENARIOS[key]
    return list(chosen.values())
