"""The walk through a block, statement by statement."""

import ast
from collections.abc import Callable

from probe.usage.cycles import exceptions
from probe.usage.cycles.exceptions import Raised
from probe.usage.cycles.nodes import per_node
from probe.usage.cycles.variables import Level, Phrase
from probe.usage.cycles.walk.handlers import HandlerWalker
from probe.usage.cycles.ways import Way
from probe.usage.project.code import Stmt
from probe.usage.project.syntax import blocks, last_name


class Walker(HandlerWalker):
    def block(self, block: list[ast.stmt], level: Level, ways: list[Way]) -> list[Way]:
        self.depth += 1
        for node in block:
            if not ways:
                break
            self.spend(len(ways))
            statement = level.scope.code.statements[node]
            self.current = self.current if level.outer else statement
            ways = self._statement(statement, level, ways)
            if len(ways) > 1 and not (self.is_first_look or level.outer or self.loop_depth):
                spent = self.overview.spent_by(node.end_lineno or 0)
                ways = [way.knowing_nothing_of(spent) for way in ways]
            ways = self.merged(ways)
        self.depth -= 1
        return ways

    def _statement(self, statement: Stmt, level: Level, ways: list[Way]) -> list[Way]:
        node = statement.node

        def phrase(inner: ast.expr) -> Phrase:
            return Phrase(inner, statement, level)

        match node:
            case ast.If(test, body, orelse):
                return self._if(phrase(test), body, orelse, ways)
            case ast.While() | ast.For() | ast.AsyncFor():
                self.loop_depth += 1
                ways = self.inner_loop(statement, level, ways)
                self.loop_depth -= 1
                return ways
            case ast.Try() | ast.TryStar():
                return self.try_statement(statement, level, ways)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    ways = self.assign(
                        item.optional_vars, phrase(item.context_expr), ways, whole=False
                    )
                if any(last_name(item.context_expr) == "suppress" for item in items):
                    return self.suppressing(statement, level, ways)
                return self.block(body, level, ways)
            case ast.Match(subject, cases):
                ways = self.effects(phrase(subject), ways)
                is_total = isinstance(cases[-1].pattern, ast.MatchAs) and not cases[-1].guard
                ends = [way for case in cases for way in self.block(case.body, level, ways)]
                return ends if is_total else [*ends, *ways]
            case ast.Break() | ast.Continue() | ast.Return() | ast.Raise():
                self._jump(statement, level, ways)
                return []
            case ast.Assert(test):
                passed, failed = self.branch(phrase(test), ways, decides=True)
                self.throw(
                    failed, Raised(frozenset({"AssertionError", "Exception", "BaseException"}))
                )
                return passed
        return self._simple(node, phrase, ways)

    def _simple(
        self, node: ast.stmt, phrase: Callable[[ast.expr], Phrase], ways: list[Way]
    ) -> list[Way]:
        match node:
            case ast.Assign([target, *more], value):
                ways = self.assign(target, phrase(value), ways)
                for each in more:
                    ways = self.bind(each, phrase(value), ways)
            case ast.AnnAssign(target, _, ast.expr() as value):
                return self.assign(target, phrase(value), ways)
            case ast.AugAssign(target, op, value):
                ways = self.effects(phrase(value), ways)
                return self.bind(target, phrase(ast.BinOp(target, op, value)), ways)
            case ast.Expr(value):
                return self.effects(phrase(value), ways)
            case ast.Delete([ast.Subscript(holder)]):
                return self.resize(phrase(holder), "pop", None, ways)
        return ways

    def _jump(self, statement: Stmt, level: Level, ways: list[Way]) -> None:
        match statement.node:
            case ast.Break():
                self.jumps.breaks += ways
            case ast.Continue(lineno=line):
                is_own = level.outer is None
                words = f"the `continue` at line {self.line(level, line)}"
                self.jumps.continues += (way.turning(words) if is_own else way for way in ways)
            case ast.Return(value):
                result = Phrase(value or ast.Constant(None), statement, level)
                self.jumps.returns += self.assign_key(f"{level.prefix}return", result, ways)
            case ast.Raise(ast.Name() | None) if self.handling and _is_again(statement):
                for error in self.handling[-1]:
                    self.throw(ways, error)
            case ast.Raise(error):
                at = Phrase(error or ast.Constant(None), statement, level)
                self.throw(ways, exceptions.raised(self.reader, at.node, at.at))

    def _if(
        self, test: Phrase, body: list[ast.stmt], orelse: list[ast.stmt], ways: list[Way]
    ) -> list[Way]:
        inside = [node for each in (*body, *orelse) for node in _statements(each)]
        code, spending = test.level.scope.code, self.reach.statements
        may_recurse = self.is_recursion and any(
            code.statements[each] in spending for each in inside
        )
        decides = may_recurse or any(self._may_end(each, test.level) for each in (body, orelse))
        self.skips = any(map(_steers, inside))
        taken, other = self.branch(test, ways, decides=decides)
        waits = self.waits_seen
        ends = [*self.block(body, test.level, taken), *self.block(orelse, test.level, other)]
        if self.is_first_look and self.waits_seen > waits:
            self.overview.guards |= test.keys
        return ends

    def _sets_flag(self, node: ast.stmt, level: Level) -> bool:
        match node:
            case ast.Assign([target], ast.Constant(bool())):
                key = Phrase(target, level.scope.code.statements[node], level).key
                return self.is_first_look or key in self.overview.flags
        return False

    def _may_end(self, block: list[ast.stmt], level: Level) -> bool:
        """Whether a branch leaves the cycle, or sets a flag that may."""
        if any(self._sets_flag(each, level) for each in block):
            return True
        match block[-1] if block else None:
            case ast.Expr(value):
                return last_name(value) in ("exit", "quit")
            case ast.Return():
                return level.outer is None or f"{level.prefix}return" in self.asked
            case last:
                return isinstance(last, ast.Break | ast.Raise)


def _is_again(statement: Stmt) -> bool:
    """`raise`, or `raise error` of what was caught."""
    return not last_name(getattr(statement.node, "exc", None))[:1].isupper()


@per_node
def _statements(node: ast.stmt) -> list[ast.stmt]:
    found = [node]
    for statement in found:
        found += (each for block in blocks(statement) for each in block)
    return found


def _steers(node: ast.stmt) -> bool:
    """Whether a statement can have a part in ending the cycle."""
    if isinstance(node, ast.Assign):
        return isinstance(getattr(node.value, "value", ""), int | None) and isinstance(
            node.value, ast.Constant
        )
    return isinstance(node, ast.Continue | ast.Break | ast.Return | ast.Raise) or (
        isinstance(node, ast.AugAssign) and isinstance(getattr(node.value, "value", ""), int)
    )
