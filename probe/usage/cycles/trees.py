"""A walk down a tree, or up a chain of parents, which ends as a `for` over data does.

The levels that are left below or above a node are a field of it, which falls at each step. Only the
links in `libraries.toml` are taken to form a tree: `state.next` may well lead round in a circle.
"""

import ast

from probe.python.index import Statement
from probe.python.syntax import last_name, spelling
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.paths import Path
from probe.usage.cycles.symbols import LEVELS, Sum, Test, Variable
from probe.usage.libraries import lists


def track_levels(
    before: Path, after: Path, target: Variable, source: ast.expr, frame: Frame, at: Statement
) -> Path:
    """Gives `target`, just bound to `source` or to one of its items, its count of levels.

    `node = node.parent` leaves one level fewer above, and `node = other` copies the count.
    """
    root, links = _access_path(source, at)
    holder = root and frame.variable(root)
    # A tree that the cycle adds to may have no end.
    stored = [each for each in links if f".{each}" in frame.effects.stored]
    if not holder or any(lists(each, *stored) for each in LEVELS):
        return after
    for field in LEVELS:
        left = before.read(holder.inside(field))
        is_step = lists(field, *links) and not any(lists(e, *links) for e in LEVELS if e != field)
        is_copy = not links and any(each == holder.inside(field) for each, _ in before.store)
        if isinstance(left, Sum) and (is_step or is_copy):
            after = after.assuming(left, Test(">", 0)) or after
            step = -1 if is_step else 0
            after = after.writing(target.inside(field), left.plus(Sum.between(1, 1), step))
    return after


def _access_path(node: ast.expr, at: Statement) -> tuple[ast.Name | None, list[str]]:
    """The root variable and the links from it: `a` and `["b", "c"]` for `a.b["c"]`."""
    match node:
        case ast.Name() if (binding := at.in_comprehension(node)) and binding.value:
            return _access_path(binding.value, at)
        case ast.Name():
            return node, []
        case ast.Call(called, [inner, *_]) if lists("selectors", last_name(called)):
            return _access_path(inner, at)
        case ast.Call(ast.Attribute(inner, "get"), [key, *_]) | ast.Subscript(inner, key):
            link = spelling(key)
        case ast.Attribute(inner, link) | ast.Call(ast.Attribute(inner, link), [], []):
            pass
        case _:
            return None, []
    root, links = _access_path(inner, at)
    return root, [*links, link]
