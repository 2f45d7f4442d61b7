"""A read from a file, or the next item of a list. Each leaves less, until there is nothing."""

import ast

from probe.usage.calls.call_site import CallSite
from probe.usage.cycles.expressions import Expressions, Outcomes
from probe.usage.cycles.paths import Path
from probe.usage.cycles.symbols import LENGTH, OPAQUE, Opaque, Sum, Symbolic, Test
from probe.usage.libraries import lists
from probe.usage.project.values import At, Display, External, Value

_NOTHING = Opaque(frozenset([Test("false")]))


def outcomes(path: Path, site: CallSite, exprs: Expressions) -> Outcomes:
    """None at all for any other call."""
    at_end: Symbolic = _NOTHING
    match site.node:
        case ast.Call(ast.Attribute(source)) if lists("draws", *site.names):
            if "seek" in site.statement.scope.file.words:
                return []
        case ast.Call(ast.Name("next"), [source, default]):
            values = exprs.reader.value(source, At(site.statement))
            if not all(_is_over_list(each, exprs) for each in values):
                return []
            at_end = exprs.pure_value(path, default)
        case _:
            return []
    holder = exprs.frame.variable(source)
    if holder is None or exprs.frame.changes(holder):
        return []
    left = holder.inside(LENGTH)
    if not isinstance(size := path.read(left), Sum):
        return []
    some = path.assuming(size, Test(">", 0), exprs.line)
    taken = [(some.writing(left, size.plus(Sum.between(-1, -1))), OPAQUE)] if some else []
    return [*taken, (path, at_end)]


def _is_over_list(iterator: Value, exprs: Expressions) -> bool:
    if not (isinstance(iterator, External) and iterator.name == "iter()" and iterator.call):
        return False
    given, at = iterator.call.given.args, iterator.call.at
    listed = (each for one in given for each in exprs.reader.value(one, at))
    return all(
        isinstance(each, Display)
        and isinstance(each.node, ast.List | ast.Tuple)
        and not exprs.reader.heap.additions(each)
        for each in listed
    )
