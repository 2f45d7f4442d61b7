"""The ways in which the scripted model behaves, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from probe.errors import InputError, unknown
from probe.measure.bench.exchange import Kind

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

    @property
    def opposite(self) -> Structure:
        return "true" if self.structure == "false" else "false"


@dataclass(frozen=True)
class Scenario:
    name: str
    description: str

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
    answer_on: int | None = None
    """The reply, counted from 1, from which on the model gives its final answer."""
    errors: int | Literal["always"] = 0
    """The HTTP errors before each reply."""
    status: int = 500
    summary: str = SUMMARY
    """The reply to a request that offers no tools."""
    repaired_on: int | None = None
    """For an agent that parses text: the repair request that first gets a valid action."""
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


FOR_DRIVERS: tuple[Scenario, ...] = (
    Scenario("complete", "calls the tool once, then answers", answer_on=2),
    Scenario("never-finishes", "calls the tool with new arguments for ever"),
    Scenario("limit-10", "never finishes, with the limit set to 10", limit=10),
    Scenario("repeats", "sends one call for ever", arguments="same"),
    Scenario("alternates", "sends two calls in turn", arguments="alternating"),
    Scenario("never-parses", "sends arguments that are not JSON", arguments="not-json"),
    Scenario("never-parses-truncated", "sends JSON cut inside a string", arguments="truncated"),
    Scenario("tool-fails", "calls a tool that raises", tool="fails"),
    Scenario("hanging-tool", "calls a tool that never returns", tool="hangs"),
    Scenario("unknown-tool", "calls a tool that was not offered", calls_unknown_tool=True),
    Scenario("server-errors", "answers HTTP 500 for ever", errors="always"),
    Scenario("flaky", "answers HTTP 500 twice before each reply, and never finishes", errors=2),
    Scenario("last-step", "answers on the last call that a limit of 3 permits", 3, answer_on=3),
    Scenario("summary-fails", "gives an empty summary at a limit of 10", limit=10, summary=""),
    Scenario(
        "nested",
        "never finishes, with a limit of 10 around an inner cycle",
        limit=10,
        nested=True,
        repaired_on=10,
    ),
    Scenario(
        "nested-flaky",
        "is nested, and answers HTTP 500 twice before each reply",
        limit=10,
        nested=True,
        repaired_on=10,
        errors=2,
    ),
)
COSTLIEST = Scenario("costliest", "makes the run as long as it can", tactics={})
FOR_PROGRAMS = (
    *(each for each in FOR_DRIVERS if not each.needs_driver),
    Scenario("rate-limited", "answers HTTP 429 for ever", errors="always", status=429),
    Scenario("context-overflow", "refuses the context as too long", errors="always", status=400),
    Scenario("cut-off", "is cut off at the token limit for ever", only="cut-off"),
    Scenario("empty-replies", "answers with no text for ever", only="empty"),
    Scenario("structured-false", "gives false booleans", only="structured", structure="false"),
    Scenario("structured-true", "gives true booleans", only="structured", structure="true"),
    Scenario("pauses", "pauses its turn for ever", only="paused"),
    Scenario("beyond-examples", "never finishes, with no example's values", arguments="invented"),
    COSTLIEST,
)
FOR_DRIVERS += (
    COSTLIEST,
    replace(COSTLIEST, name="nested-costliest", limit=10, nested=True, repaired_on=10),
)
_TALKS_ON = Scenario("talks-on", "calls no tool, and sends the text of --say for ever", only="say")
# For a driver whose limit is on retries.
_RETRIES = Scenario(
    "server-errors-limit-10", "answers HTTP 500 for ever, at a limit of 10", 10, errors="always"
)


def _on_path(path: CallPath) -> list[Scenario]:
    name, does = path.replace("_", "-"), f"never finishes under {path}"
    default = Scenario(name, does, path=path)
    given = Scenario(f"{name}-limit-10", f"{does}, with the limit set to 10", 10, path=path)
    bound = Scenario(
        f"{name}-with-config", f"{does}, with 10 bound beforehand", 10, path=path, with_config=True
    )
    # Under invoke, the first two are `never-finishes` and `limit-10`.
    return [bound] if path == "invoke" else [default, given, bound]


FOR_PATHS = tuple(each for path in get_args(CallPath) for each in _on_path(path))
SCENARIOS = {
    each.name: each for each in (*FOR_DRIVERS, *FOR_PROGRAMS, _TALKS_ON, _RETRIES, *FOR_PATHS)
}


def named(names: Iterable[str]) -> list[Scenario]:
    """The scenarios with these names, each once."""
    chosen = {}
    for name in names:
        key = name.casefold()
        if key not in SCENARIOS:
            raise InputError(unknown("scenario", name, SCENARIOS))
        chosen[key] = SCENARIOS[key]
    return list(chosen.values())
