"""A framework's graph, however it was declared."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from probe.model.uses import GraphShape
from probe.python.index import Scope, Statement
from probe.usage.amounts import Amount
from probe.usage.project.values import External, Value, Values

START = "<start>"


class NotPlain(Exception):
    """Something about the graph cannot be seen, so it may have any cycle."""


class Target(NamedTuple):
    node: str
    tasks: Amount | None = None
    """How many tasks it is sent, each with a state of its own."""


Targets = frozenset[Target]
"""The nodes that run next, side by side. With none, that branch of the run ends."""
NOWHERE = Targets()


@dataclass(frozen=True, eq=False)
class Branch:
    """A choice of the next nodes, by a function's result."""

    router: Values
    """With none, the result is the node's own."""
    choices: list[Targets]
    """Where it may lead, for a result that is not known."""
    labels: dict[object, Targets] | None = None
    """Where each result leads. None if a result is itself a node's name."""


@dataclass(eq=False)
class Node:
    name: str
    statement: Statement
    actions: list[Value] = field(default_factory=list)
    """It runs one of them."""
    edges: list[list[Targets]] = field(default_factory=list)
    """One of each list is taken. There are several where the code leaves open which is added."""
    branches: list[Branch] = field(default_factory=list)
    jumps: list[Targets] = field(default_factory=list)
    """Where its own result may lead besides."""
    policies: Values = ()
    """The objects by which it is tried again."""
    is_deferred: bool = False
    pauses: bool = False

    @property
    def targets(self) -> Targets:
        """All that it may lead to."""
        edges = (each for one in self.edges for each in one)
        return NOWHERE.union(*edges, *self.jumps, *(e for b in self.branches for e in b.choices))


@dataclass(eq=False)
class Graph:
    statement: Statement
    line: int
    origin: ast.AST
    """Its class, or the call that made its builder, which may be built more than once."""
    shape: GraphShape | None
    """None for a class whose methods are the nodes. Each trigger then runs its listener anew."""
    nodes: dict[str, Node] = field(default_factory=dict)
    joins: list[tuple[frozenset[str], str]] = field(default_factory=list)
    """The nodes that must all have run, and the one that then does."""
    schemas: list[Scope | External] = field(default_factory=list)
    """The classes that declare its state. With none, each result replaces the whole state."""
    may_remove: bool = False
    """Whether its code has the means to take items out of a list that a reducer merges."""
    results: frozenset[str] = frozenset()
    """The classes whose instances name the next node."""
    assumes: set[str] = field(default_factory=set)

    def successors(self, name: str) -> set[str]:
        joined = (end for starts, end in self.joins if name in starts)
        return {*(each.node for each in self.nodes[name].targets), *joined} & self.nodes.keys()

    def is_sent(self, name: str) -> bool:
        """Whether it may be run as a task."""
        return any(e.node == name and e.tasks for node in self.nodes.values() for e in node.targets)
