"""How a user's code comes to use a limit: which calls do, and where the limit is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Special = Literal["None", "0", "negative"]
Role = Literal["tool", "agent", "once", "hook"]
"""A reply calls some tools. Any other function may run on each turn, unless it is known not to."""
PIPE, FACTORY = "|", "factory"
"""Ways of running that are no method: in a pipe, and served as a function's result."""


@dataclass(frozen=True)
class Slot:
    """An argument of one call, or a key within it: `run.config@1.recursion_limit`."""

    call: str
    """`made`, `run`, or a method that keeps the object."""
    argument: str
    position: int | None = None
    keys: tuple[str, ...] = ()
    releases: str | None = None
    unset_by: tuple[Special, ...] | None = None
    """Where they differ from those of the other slots."""

    @property
    def name(self) -> str:
        return self.keys[-1] if self.keys else self.argument


@dataclass(frozen=True)
class Lifter:
    """A value that lifts the limit."""

    value: Special
    releases: str | None = None


@dataclass(frozen=True)
class Detour:
    """Ways of running on which another package's default applies.

    A table gives that as `default = "PACKAGE.FACT"`.
    """

    methods: tuple[str, ...]
    """Of `run_by`; or `|` for a pipe, or `factory` for a server's call of what makes it."""
    package: str
    fact: str
    unread: tuple[str, ...] = ()
    """The calls whose settings are lost there."""
    releases: str | None = None
    unless: tuple[tuple[str, str], ...] = ()
    """A keyword of the run call, with the text that keeps it on the usual path."""


@dataclass(frozen=True)
class Stoppers:
    """Objects that end a run, of which some count."""

    slot: Slot
    """`place` in a table: where the constructor takes one. It is read if no limit is given."""
    counting: dict[str, tuple[Slot, str]] = field(hash=False)
    """By class: the argument that holds its number, and what that counts."""
    others: tuple[str, ...] = ()
    """The classes that count nothing. One in neither list is a doubt."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GraphShape:
    """The methods by which a graph is built, and what its nodes may return."""

    nodes: str
    edges: str
    branches: str
    sequence: str | None = None
    entry: str | None = None
    entry_branches: str | None = None
    """A table gives each of these six with its parameters: `"add_edge(start, end)"`."""
    parameters: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each of those."""
    builds: str
    """The method that returns the graph."""
    others: tuple[str, ...] = ()
    """Methods that add no way back."""
    terminals: tuple[str, ...] = ()
    """The constants for the start and the end."""
    jumps: dict[str, Slot] = field(default_factory=dict)
    """The classes by which code goes to a node without an edge, and where they take its name."""
    routers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The library's own routers, with the nodes that they lead to."""
    wrappers: tuple[str, ...] = ()
    """The library's calls that make a node or a tool of other code, and add no loop."""
    tools: tuple[str, ...] = ()
    """The names, with `*` for any text, of libraries' tools that never jump."""
    outward: str | None = None
    """The keyword by which a jump goes to a node of the graph around its own."""
    tasks: tuple[str, ...] = ()
    """The jumps that each start a task with a state of its own."""
    update: str = ""
    state: str = ""
    input: str = ""
    """The parameters for a jump's changes to the state, the builder's class of it, and a run's."""
    states: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The library's classes of state, with their keys that gather messages."""
    merges: tuple[str, ...] = ()
    """The reducers that do."""
    removals: tuple[str, ...] = ()
    """The classes by which a node takes messages out again."""
    retry_in: tuple[str, ...] = ()
    tries: tuple[Slot, str] | None = None
    """A node's keywords for a policy; where that has its number, and the fact of its default."""
    defer: str | None = None
    """The keyword by which a node waits until no other is left to run."""
    pauses: tuple[str, ...] = ()
    """The keywords of `builds` that list the nodes at which a run waits for a person."""
    given: Slot | None = None
    """Where the object that is run takes the graph, if it is not itself what is built."""

    @property
    def adding(self) -> tuple[str, ...]:
        return tuple(self.parameters)

    @property
    def methods(self) -> tuple[str, ...]:
        """Those that return the builder."""
        return (*self.adding, *self.others)


@dataclass(frozen=True, eq=False, kw_only=True)
class FlowShape:
    """The decorators by which a class's methods are the nodes of a graph."""

    starts: Sequence[str] = ()
    listens: Sequence[str] = ()
    routers: Sequence[str] = ()
    pauses: Sequence[str] = ()
    all_of: str = ""
    """The function by which a listener waits for several triggers."""
    steps: Sequence[str] = ()
    """Those whose methods take and return events."""
    contexts: Sequence[str] = ()
    sends: Sequence[str] = ()
    """The classes of parameters that are no event, and the methods that send one besides."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Crew:
    """An object that runs each of its jobs by one of its members."""

    made_by: tuple[str, ...]
    run_by: tuple[str, ...]
    jobs: str
    members: str
    member: str
    """The crew's keywords for its jobs and its members, and a job's for its own member."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CostRule:
    """What a run costs besides its own turns."""

    tools: tuple[Slot, ...] = ()
    agents: tuple[Slot, ...] = ()
    """Those that share its turns, or have a limit of their own."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    """By the keyword, method or decorator that hands it a function."""
    uncounted: tuple[str, ...] = ()
    """The keywords and classes that add model calls, of which the number is not known."""
    tries: int = 1
    """The requests for each that the limit counts, where bad replies are asked again."""
    reruns: str | None = None
    """The fact, and keyword, by which a run that failed is made again."""
    shared: str | None = None
    """The keyword by which an inner run draws on the budget of the run around it."""
    repeats: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    """The methods that retry a whole run, with their keyword and its default."""
    counted_as: str | None = None
    """The fact whose measured rule holds for this one, being the same loop."""
    crew: Crew | None = None


@dataclass(frozen=True)
class ConfigFile:
    """A class `decorator` that loads a YAML file into an `attribute`, from a `default` path."""

    decorator: str
    attribute: str
    default: str


@dataclass(frozen=True, kw_only=True)
class Use:
    made_by: tuple[str, ...]
    """Patterns of the calls that make the object, or that take the limit themselves."""
    types: tuple[str, ...] = ()
    run_by: tuple[str, ...] = ()
    site: Literal["made", "run"] = "made"
    keeps: tuple[str, ...] = ()
    set_in: tuple[Slot, ...] = ()
    """The first that is given wins."""
    misplaced: tuple[Slot, ...] = ()
    misplaced_on: tuple[tuple[str, str], ...] = ()
    """Calls that take the object, each with a keyword that is not read there."""
    lifted_by: tuple[Lifter, ...] = ()
    unset_by: tuple[Special, ...] = ()
    write: str | None = None
    detours: tuple[Detour, ...] = ()
    stoppers: Stoppers | None = None
    graph: GraphShape | None = None
    flow: FlowShape | None = None
    cost: CostRule = CostRule()
    budgets: tuple[tuple[Slot, str], ...] = ()
    """What ends a run whose limit is lifted, each with its unit."""
    config_file: ConfigFile | None = None
    served_by: str | None = None
    """The file in which a server is told which objects to run."""
    unlimited_in: str | None = None
    """The releases that have neither the setting nor any limit."""
    passes_on: bool = False
    """Whether a run hands its limit to the runs that are made inside it."""
    inherits: bool | str = False
    """Whether a run that is given no limit takes that one; or the releases in which it does."""
    capped_by: tuple[Slot, ...] = ()
    """A list, a class in it that counts model calls, and its keyword: `made.hooks.Budget.calls`."""

    @property
    def has_pipes(self) -> bool:
        return any(PIPE in each.methods for each in self.detours)
