"""One scope's control-flow graph, and the definitions that reach a point in it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from probe import limits
from probe.python import syntax
from probe.python.index import Binding, Scope, Statement, per_scope
from probe.python.syntax import Position

Edge = Literal["next", "true", "false", "error"]
Kind = Literal["run", "test", "draw", "bind", "suppress", "reraise", "return", "raise"]
"""A statement is run, or is a test: `if`, `while`, `except` and `case`. A `for` runs its iterable,
draws from it, and binds what it drew. `return` and `raise` are the scope's two exits."""
Decided = Mapping[Statement, bool]
"""The tests whose outcome is known, so that their other edge is never taken. False for a `for` is
that it draws nothing, and for a simple statement that it raises."""


@dataclass(eq=False)
class Node:
    kind: Kind
    statement: Statement | None
    loop: Node | None
    """The head of the innermost loop whose body holds it."""
    rank: int
    """It falls along every edge but those that go back to a loop's head."""
    successors: dict[Edge, Node] = field(default_factory=dict)
    predecessors: list[tuple[Node, Edge]] = field(default_factory=list)
    is_head: bool = False

    def binds(self, edge: Edge) -> bool:
        """Whether its statement's bindings have been made once it is left by this edge."""
        if self.statement and isinstance(self.statement.node, syntax.For):
            return self.kind == "bind"
        if self.statement and isinstance(self.statement.node, ast.ExceptHandler):
            return edge == "true"
        return self.kind in ("run", "test") and edge != "error"


@dataclass(frozen=True)
class _Targets:
    """Where each kind of jump leads."""

    error: Node
    returns: Node
    breaks: Node | None = None
    continues: Node | None = None
    loop: Node | None = None


class Flow:
    """It is built from the end backwards, so each node is made after those that it leads to."""

    def __init__(self, scope: Scope) -> None:
        self.nodes: list[Node] = []
        self.first: dict[Statement, list[Node]] = {}
        """Where each statement starts. One in a `finally` has a copy for each way through it."""
        self.heads: dict[Statement, Node] = {}
        self.raises, self.returns = (
            self._node("raise", None, None),
            self._node("return", None, None),
        )
        self.entry = self._block(scope.body, self.returns, _Targets(self.raises, self.returns))
        for node in self._live({}):
            for edge, successor in node.successors.items():
                successor.predecessors.append((node, edge))
        scope.file.parts += self.nodes

    def _node(self, kind: Kind, statement: Statement | None, loop: Node | None) -> Node:
        if len(self.nodes) > limits.FLOW_NODES:
            raise RecursionError("`finally` within `finally` multiplies the graph")
        self.nodes.append(Node(kind, statement, loop, len(self.nodes)))
        return self.nodes[-1]

    def _step(
        self, kind: Kind, statement: Statement, to: _Targets, edges: dict[Edge, Node]
    ) -> Node:
        node = self._node(kind, statement, to.loop)
        node.successors = {**edges, "error": to.error}
        return node

    def _block(self, block: list[Statement], after: Node, to: _Targets) -> Node:
        for statement in reversed(block):
            after = self._statement(statement, after, to)
            self.first.setdefault(statement, []).append(after)
        return after

    def _statement(self, statement: Statement, after: Node, to: _Targets) -> Node:
        node, blocks = statement.node, statement.blocks
        if isinstance(node, ast.If):
            no, yes = (self._block(blocks[each], after, to) for each in ("orelse", "body"))
            return self._step("test", statement, to, {"true": yes, "false": no})
        if isinstance(node, syntax.Loop):
            return self._loop(statement, after, to)
        if isinstance(node, syntax.Try):
            return self._try(statement, after, to)
        if isinstance(node, ast.Raise):
            return self._step("run", statement, to, {})
        if isinstance(node, ast.Match):
            after = self._clauses(blocks["cases"], after, after, to)
        elif isinstance(node, syntax.With):
            inside = to
            if _suppresses(statement):
                inside = replace(to, error=self._step("suppress", statement, to, {"next": after}))
            after = self._block(blocks["body"], after, inside)
        elif isinstance(node, ast.Return):
            after = to.returns
        elif isinstance(node, ast.Break | ast.Continue):
            after = (to.breaks if isinstance(node, ast.Break) else to.continues) or after
        return self._step("run", statement, to, {"next": after})

    def _loop(self, statement: Statement, after: Node, to: _Targets) -> Node:
        node = statement.node
        done = self._block(statement.blocks["orelse"], after, to)
        head = self._step("test" if isinstance(node, ast.While) else "draw", statement, to, {})
        head.is_head, self.heads[statement] = True, head
        inside = replace(to, breaks=after, continues=head, loop=head)
        body = self._block(statement.blocks["body"], head, inside)
        if isinstance(node, ast.While):
            is_endless = isinstance(node.test, ast.Constant) and node.test.value
            head.successors |= {"true": body} if is_endless else {"true": body, "false": done}
            return head
        head.successors["true"] = self._step("bind", statement, inside, {"next": body})
        head.successors["false"] = done
        return self._step("run", statement, to, {"next": head})

    def _try(self, statement: Statement, after: Node, to: _Targets) -> Node:
        blocks = statement.blocks
        unhandled = self._step("reraise", statement, to, {})
        if final := blocks["finalbody"]:
            after, unhandled = self._block(final, after, to), self._block(final, unhandled, to)
            breaks, continues = (e and self._block(final, e, to) for e in (to.breaks, to.continues))
            to = _Targets(unhandled, self._block(final, to.returns, to), breaks, continues, to.loop)
        handlers = self._clauses(blocks["handlers"], after, unhandled, to)
        after = self._block(blocks["orelse"], after, to)
        body = self._block(blocks["body"], after, replace(to, error=handlers))
        return self._step("run", statement, to, {"next": body})

    def _clauses(self, clauses: list[Statement], after: Node, other: Node, to: _Targets) -> Node:
        """Each `except` or `case` is tried in turn, and `other` comes if none is taken."""
        for clause in reversed(clauses):
            edges: dict[Edge, Node] = {"true": self._block(clause.blocks["body"], after, to)}
            match clause.node:
                case ast.match_case(ast.MatchAs(pattern=None), None):
                    pass
                case _:
                    edges["false"] = other
            other = self._step("test", clause, to, edges)
            self.first.setdefault(clause, []).append(other)
        return other

    def reaches(self, use: Statement | None, decided: Decided) -> bool:
        """Whether a statement may run, or else whether the scope may end without an error."""
        live = self._live(decided)
        return any(each in live for each in (self.first[use] if use else [self.returns]))

    def _live(self, decided: Decided) -> dict[Node, None]:
        found, pending = {self.entry: None}, [self.entry]
        for node in pending:
            for edge, successor in node.successors.items():
                if successor not in found and _is_open(node, edge, decided):
                    found[successor] = None
                    pending.append(successor)
        return found

    def live(self, decided: Decided) -> list[Statement]:
        """The statements that can run."""
        return [*dict.fromkeys(node.statement for node in self._live(decided) if node.statement)]

    def reaching(
        self,
        definitions: Mapping[Statement, bool],
        use: Statement | None,
        decided: Decided | None = None,
    ) -> list[Statement | None]:
        """The defining statements that may have run last before a use, or before the scope ends.

        Each comes with whether it hides those before it. None is for a way that has no such one.
        """
        live = self._live(decided) if decided else None
        pending = list(self.first[use]) if use else [self.returns]
        seen, found = set(pending), dict[Statement | None, None]()
        for node in pending:
            if node is self.entry:
                found[None] = None
            for before, edge in node.predecessors:
                if live and decided and not (before in live and _is_open(before, edge, decided)):
                    continue
                if before.statement in definitions and before.statement and before.binds(edge):
                    found[before.statement] = None
                    if definitions[before.statement]:
                        continue
                if before not in seen:
                    seen.add(before)
                    pending.append(before)
        return list(found)


def _is_open(node: Node, edge: Edge, decided: Decided) -> bool:
    if node.statement is None or node.statement not in decided:
        return True
    if node.kind != "test":
        is_empty_loop = isinstance(node.statement.node, syntax.For)
        return decided[node.statement] or edge == "error" or (is_empty_loop and edge != "true")
    return edge == ("true" if decided[node.statement] else "false")


@per_scope
def graph(scope: Scope) -> Flow:
    return Flow(scope)


def _suppresses(statement: Statement) -> bool:
    """`with suppress(...)`; or one that always leaves, and that was given code to follow it."""
    assert isinstance(statement.node, syntax.With)
    block = statement.parent.blocks[statement.field] if statement.parent else statement.scope.body
    if isinstance(statement.node.body[-1], ast.Return) and statement is not block[-1]:
        return True
    return any(syntax.last_name(each.context_expr) == "suppress" for each in statement.node.items)


class Definitions:
    """The bindings of one variable in one scope."""

    def __init__(self, bindings: Iterable[Binding]) -> None:
        self._made: dict[Statement, list[Binding]] = {}
        for each in bindings:
            self._made.setdefault(each.statement, []).append(each)
        self._hiding = {
            statement: not all(each.is_conditional for each in made)
            for statement, made in self._made.items()
        }

    def reaching(
        self, use: Statement | None, at: Position | None = None, decided: Decided | None = None
    ) -> list[Binding | None]:
        """Those that a use may see, with None for unbound. `at` is its place in its statement.

        With no use, they are those that the scope may leave when it ends.
        """
        own = self._made.get(use, []) if use and at else []
        inline = _last([each for each in own if each.after and at and each.after <= at])
        if not self._made or (inline and not inline[0].is_conditional):
            return [*inline] or [None]
        found = graph(next(iter(self._made)).scope).reaching(self._hiding, use, decided)
        return [*inline, *(e for one in found for e in (_last(self._made[one]) if one else [None]))]

    def seen_within(self, closure: Statement) -> list[Binding | None]:
        """Those that a function may see: what reaches its definition, and what may come later."""
        loops = {each for each in closure.around if isinstance(each.node, syntax.Loop)}
        later = (
            made
            for statement, made in self._made.items()
            if syntax.start(statement.node) >= syntax.start(closure.node)
            or loops.intersection(statement.around)
        )
        return [*self.reaching(closure), *(each for made in later for each in made)]


def _last(bindings: list[Binding]) -> list[Binding]:
    """The last one that is surely made, and those after it."""
    sure = [at for at, each in enumerate(bindings) if not each.is_conditional]
    return bindings[max(sure, default=0) :]


def controlling(statements: Iterable[Statement]) -> list[Statement]:
    """The `if` statements around these, the outermost first."""
    around = (each for one in statements for each in reversed([*one.around][1:]))
    return [each for each in dict.fromkeys(around) if isinstance(each.node, ast.If)]
