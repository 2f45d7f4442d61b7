"""An ast-grep rule inside a named module, class or function."""

import ast
from dataclasses import replace

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import Absent, Unresolved
from probe.locate.engine.values import Class, Context, Function, Known, Passed
from probe.locate.engine.world import Module, Site, World
from probe.locate.queries import grep, symbols
from probe.model.facts import ByPattern, Symbol
from probe.model.readings import same_value
from probe.python.syntax import Position, end, start

Holder = Module | Class | Function


def value(locator: ByPattern, symbol: Symbol, world: World) -> tuple[Known, str | None]:
    """The captured value; or True, with the first line of the construct that is there."""
    holder, _ = symbols.follow(symbol.path, world)
    if not isinstance(holder, Holder):
        raise Unresolved(f"{symbol} is not a module, class or function, which a pattern can search")
    if isinstance(holder, Module):
        module, first, last, indented = holder, 1, None, False
    else:
        module, first, last = holder.module, holder.node.lineno, holder.node.end_lineno
        indented = holder.node.col_offset > 0
    site = Site(module, first)
    rows = module.file.lines[first - 1 : last]
    # A first line of our own makes an indented definition valid by itself.
    text = "\n".join(["if 1:" if indented else "", *rows])
    matches = grep.find(text, locator.rule, locator.capture)
    if not matches:
        if locator.mentions and locator.mentions in text:
            raise Unresolved(
                f"{symbol} mentions {locator.mentions}, but the pattern does not match", site
            )
        raise Absent(f"the pattern does not match in {symbol}")

    def in_file(position: Position) -> Position:
        row, column = position
        return first + row - 1, len(rows[row - 1][:column].encode())

    ((row, column), _), _ = matches[0]
    matched = Site(module, first + row - 1)
    world.step(f"the pattern matches in {symbol}", matched)
    if locator.capture is None:
        return Known(True, matched), rows[row - 1][column:].partition("  #")[0].strip()
    values = []
    for _, captured in matches:
        if captured is None:
            raise Unresolved(f"the pattern's rule does not capture ${locator.capture}")
        opening, closing = map(in_file, captured)
        values.append(_at_literal(_captured(holder, opening, closing, Context(world, site))))
    if not all(same_value(other.value, values[0].value) for other in values):
        raise Unresolved(f"the pattern matches several different values in {symbol}", site)
    return values[0], None


def _at_literal(known: Known) -> Known:
    """A statement can span many lines, and the one to cite holds the value."""
    written = known.site.expression
    return replace(known, site=known.site._replace(line=written.lineno)) if written else known


def _captured(holder: Holder, first: Position, last: Position, outside: Context) -> Known:
    context = outside if isinstance(holder, Module) else holder.context
    while True:
        statement = context.scope.statement_at(first)
        nodes = (node for node in statement.nodes if isinstance(node, ast.expr))
        inside = (node for node in nodes if first <= start(node) and end(node) <= last)
        if expression := next(inside, None):
            return evaluate.known(expression, context.at(statement, expression))
        if (scope := statement.defined) is None:
            reason = "the pattern captures something that is not an expression"
            raise Unresolved(reason, outside.site)
        if scope.is_class:
            context = Class(scope, context.at(statement)).body
        else:
            receiver = context.owner
            if isinstance(holder, Function) and holder.scope is scope:
                receiver = holder.receiver
            context = Function(scope, context.at(statement), receiver).entered(Passed()).end
