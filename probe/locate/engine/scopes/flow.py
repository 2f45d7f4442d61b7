"""Which statements can have bound a name last, by Python's rules on order and branches."""

import ast
from dataclasses import dataclass

from probe.locate.engine.expressions import environment, evaluate
from probe.locate.engine.scopes import imports
from probe.locate.engine.values import Context
from probe.locate.engine.world import Site
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import Position, end, start
from probe.locate.syntax.outcomes import Unresolved


@dataclass(frozen=True)
class Reach:
    statements: tuple[ast.stmt, ...] = ()
    certain: bool = False
    """Whether one of the statements has run on every path."""
    doubt: Unresolved | None = None
    """The branch that could not be decided."""
    env: tuple[str, ...] = ()
    """The environment variables that were taken to be unset."""

    def after(self, earlier: "Reach") -> "Reach":
        if self.certain:
            return self
        both = (*self.statements, *earlier.statements)
        return Reach(both, earlier.certain, self.doubt or earlier.doubt, self.env + earlier.env)


def either(paths: list[Reach], doubt: Unresolved) -> Reach:
    found = tuple(dict.fromkeys(statement for path in paths for statement in path.statements))
    return Reach(found, all(path.certain for path in paths), doubt if found else None)


class Flow:
    """Walks a module's or a class's body backwards from `context.at`."""

    def __init__(self, name: str, context: Context) -> None:
        self.name = name
        self.context = context

    def through(self, block: list[ast.stmt]) -> Reach:
        reach = Reach()
        at = self.context.at
        for statement in reversed(self.context.module.source.binders(self.name, block)):
            if at is None or start(statement) < at:
                inside = at is not None and at < end(statement)
                found = self._around(statement, at) if at and inside else self._of(statement)
                reach = reach.after(found)
                if reach.certain:
                    break
        return reach

    def _around(self, statement: ast.stmt, at: Position) -> Reach:
        """We are inside the statement, so the branch that holds us is the one that runs."""
        if isinstance(statement, ast.If | ast.Try):
            if isinstance(statement, ast.If) and self._bound_in_test(statement):
                return Reach((statement,), certain=True)
            for block in bindings.blocks(statement):
                if start(block[0]) <= at < end(block[-1]):
                    return self.through(block).after(self._before_clause(statement, block))
        return Reach() if isinstance(statement, bindings.DEFINITIONS) else self._opaque(statement)

    def _before_clause(self, statement: ast.If | ast.Try, block: list[ast.stmt]) -> Reach:
        if isinstance(statement, ast.If) or block is statement.body:
            return Reach()
        return (
            self.through(statement.body) if block is statement.orelse else self._opaque(statement)
        )

    def _opaque(self, statement: ast.stmt) -> Reach:
        return Reach((statement,), certain=True)

    def _of(self, statement: ast.stmt) -> Reach:
        match statement:
            case ast.If() if not self._bound_in_test(statement):
                return self._of_if(statement)
            case ast.Try() if all(clause.name != self.name for clause in statement.handlers):
                return self.through(statement.finalbody).after(self._of_try(statement))
            case ast.With() if not self._bound_in(statement.items):
                # A context manager can swallow an error from any statement of the block.
                return either([self._partly(statement.body), Reach()], self._doubt(statement))
            case ast.ImportFrom(names=[ast.alias(name=bindings.STAR)]):
                supplies = imports.star_supplies(statement, self.name, self._at(statement))
                return self._opaque(statement) if supplies else Reach()
        return self._opaque(statement)

    def _of_if(self, statement: ast.If) -> Reach:
        try:
            taken = evaluate.decide(statement.test, self._at(statement, statement.test), statement)
        except Unresolved:
            live = [block for block in (statement.body, statement.orelse) if not _raises(block)]
            return either([self.through(block) for block in live], self._doubt(statement))
        return self.through(statement.body if taken else statement.orelse)

    def _of_try(self, statement: ast.Try) -> Reach:
        handlers = [clause.body for clause in statement.handlers if not _raises(clause.body)]
        normal = [*statement.body, *statement.orelse]
        if not handlers:
            return self.through(normal)
        # For any other name the variable is a switch between values, and not their source.
        if self.name in self.context.module.source.bound_by(statement.body[0]) and (
            unset := environment.fallback(statement, self._at(statement))
        ):
            return Reach(env=unset[:1]).after(self.through(unset[1]))
        outcome = imports.outcome(statement.body, self._at(statement))
        if outcome == "succeeds":
            return self.through(normal)
        if outcome == "fails" and len(handlers) == 1:
            return self.through(handlers[0])
        partly = either([self._partly(statement.body), Reach()], self._doubt(statement))
        failed = [self.through(handler).after(partly) for handler in handlers]
        return either([self.through(normal), *failed], self._doubt(statement))

    def _partly(self, block: list[ast.stmt]) -> Reach:
        """Every binding of a block that may stop at any statement."""
        found = (self.through([statement]).statements for statement in reversed(block))
        return Reach(tuple(statement for each in found for statement in each))

    def _bound_in_test(self, statement: ast.If) -> bool:
        return self._bound_in([statement.test])

    def _bound_in(self, nodes: list[ast.expr] | list[ast.withitem]) -> bool:
        names = (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name))
        return any(name.id == self.name and isinstance(name.ctx, ast.Store) for name in names)

    def _at(self, statement: ast.stmt, expression: ast.expr | None = None) -> Context:
        site = Site(self.context.module, statement.lineno, expression)
        return Context(self.context.world, site, start(statement), self.context.owner)

    def _doubt(self, statement: ast.stmt) -> Unresolved:
        if isinstance(statement, ast.If):
            reason = f"{self.name} depends on a branch that cannot be decided"
            return self._at(statement, statement.test).unresolved(reason)
        reason = f"{self.name} depends on whether the block at line {statement.lineno} fails"
        return self._at(statement).unresolved(reason)


def _raises(block: list[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], ast.Raise)
