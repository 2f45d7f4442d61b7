"""An ast-grep rule inside a named function or class."""

from __future__ import annotations

import ast
from dataclasses import replace

from probe.locate import evaluate, grep, scopes, symbols
from probe.locate.values import (
    Absent,
    Class,
    Context,
    Function,
    FunctionNode,
    Known,
    Position,
    Site,
    Unresolved,
    end,
    start,
)
from probe.locate.world import World
from probe.model.facts import ByPattern, Symbol
from probe.model.readings import same_value


def value(locator: ByPattern, symbol: Symbol, world: World) -> tuple[Known, str | None]:
    """The captured value; or True, with the first line of the construct that is there."""
    holder, _ = symbols.follow(symbol.path, world)
    if not isinstance(holder, Function | Class):
        raise Unresolved(f"{symbol} is not a function or a class, so a pattern cannot search it")
    node, module = holder.node, holder.context.module
    rows = module.source.lines[node.lineno - 1 : node.end_lineno]
    # A first line of our own makes an indented definition valid by itself.
    text = "\n".join(["if 1:" if node.col_offset else "", *rows])
    matches = grep.find(text, locator.rule, locator.capture)
    if not matches:
        if locator.mentions and locator.mentions in text:
            raise Unresolved(
                f"{symbol} mentions {locator.mentions}, but the pattern does not match", holder.site
            )
        raise Absent(f"the pattern does not match in {symbol}")

    def in_file(position: Position) -> Position:
        row, column = position
        return node.lineno + row - 1, len(rows[row - 1][:column].encode())

    first_line = in_file(matches[0].whole.start)[0]
    world.step(f"the pattern matches in {holder.name}", Site(module, first_line))
    if locator.capture is None:
        row, column = matches[0].whole.start
        return Known(True, Site(module, first_line)), _without_comment(rows[row - 1][column:])
    values = []
    for match in matches:
        if match.captured is None:
            raise Unresolved(f"the pattern's rule does not capture ${locator.capture}")
        values.append(_captured(holder, in_file(match.captured.start), in_file(match.captured.end)))
    if not all(same_value(other.value, values[0].value) for other in values):
        raise Unresolved(f"the pattern matches several different values in {symbol}", holder.site)
    return values[0], None


def _without_comment(line: str) -> str:
    return line.partition("  #")[0].strip()


def _captured(holder: Function | Class, first: Position, last: Position) -> Known:
    nodes = [node for node in ast.walk(holder.node) if isinstance(node, ast.stmt | ast.expr)]
    inside = (node for node in nodes if first <= start(node) and end(node) <= last)
    expression = next((node for node in inside if isinstance(node, ast.expr)), None)
    around = [
        node for node in nodes if isinstance(node, ast.stmt) and start(node) <= first < end(node)
    ]
    if expression is None or not around:
        raise Unresolved("the pattern captures something that is not an expression", holder.site)
    return evaluate.known(expression, _context(holder, around, expression))


def _context(holder: Function | Class, around: list[ast.stmt], expression: ast.expr) -> Context:
    """`around` is the statements that hold the expression, outermost first."""
    statement = around[-1]
    if isinstance(holder, Class):
        method = next((node for node in around if isinstance(node, FunctionNode)), None)
        if method is None:
            return holder.inside(statement, expression)
        holder = Function(method, holder.inside(method), holder)
    if statement is holder.node:
        return replace(
            holder.context, site=Site(holder.context.module, expression.lineno, expression)
        )
    return scopes.DefaultCall(holder).context(statement, expression)
