"""The calls that give their argument back with a change that is known: copies and casts."""

import ast

from probe.python import syntax
from probe.usage.calls.graph import CallSite
from probe.usage.cycles.symbols import LEAST, Sum, Symbolic
from probe.usage.libraries import lists


def copied(
    call: ast.Call, site: CallSite | None
) -> tuple[ast.expr, list[tuple[str, ast.expr]]] | None:
    """The original and the new fields of `replace(a, n=1)` or `a.model_copy(update={"n": 1})`."""
    match call:
        case ast.Call(ast.Attribute(original, "model_copy"), [], [] | [ast.keyword("deep")]):
            return original, []
        case ast.Call(ast.Attribute(original, "model_copy"), [], [ast.keyword("update", table)]):
            if isinstance(table, ast.Dict) and all(type(e) is ast.Constant for e in table.keys):
                names = (syntax.spelling(each) for each in table.keys if each)
                return original, [*zip(names, table.values, strict=True)]
        case ast.Call(_, [original], named) if site and lists("remakers", *site.names):
            if all(each.arg for each in named) and not site.namesakes:
                return original, [(str(each.arg), each.value) for each in named]
    return None


def cast(call: ast.Call, value: Symbolic) -> Symbolic:
    """`round(n + 0.25)` may be `n` again, so a step is only known between its roundings."""
    if not isinstance(value, Sum) or syntax.last_name(call) not in ("int", "round"):
        return value
    match call.args:
        case [_, ast.Constant(int(digits))] if 0 < digits < 16:
            # Money is rounded to so many digits that a reply's cost still shows.
            return value if LEAST in (value.low, -value.high) else value.rounded(digits)
    return value.rounded(0)
