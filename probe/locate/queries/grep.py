"""Matching an ast-grep rule, and finding a name's reads."""

import re
from dataclasses import dataclass
from typing import Any, cast

from ast_grep_py import Config, SgNode, SgRoot

from probe.locate.engine.outcomes import Unresolved
from probe.python.syntax import Position

_NOT_READING = ("type", "parameters", "interpolation", "import_statement", "import_from_statement")
# By kind of node: the field that holds the name of what it stands for, and of what it binds.
_NAMING = {"attribute": "attribute", "subscript": "subscript"}
_BINDING = {"assignment": "left", "keyword_argument": "name", "pair": "key"}


Extent = tuple[Position, Position]
"""Its start and end. Lines count from 0, and columns count characters."""


def find(
    text: str, rule: dict[str, Any], capture: str | None
) -> list[tuple[Extent, Extent | None]]:
    """Every match of a rule, in source order, with what it captures."""
    root = SgRoot(text, "python").root()
    try:
        nodes = root.find_all(cast(Config, {"rule": rule}))
    except MemoryError:
        raise
    except Exception as error:  # ast-grep raises several types for a bad rule.
        detail = " ".join(str(error).split("Stack backtrace")[0].split())
        raise Unresolved(f"the pattern's rule is not valid: {detail}") from error
    if not nodes and root.find(kind="ERROR"):
        raise Unresolved("ast-grep could not parse all of the code that the pattern searches")
    matches = ((node, node.get_match(capture) if capture else None) for node in nodes)
    return [(_extent(node), _extent(captured) if captured else None) for node, captured in matches]


@dataclass(frozen=True)
class NameRead:
    line: int
    is_handed_on: bool
    """Whether it only goes to a keyword, key or variable of its name: `f(limit=self.limit)`."""


def reads(text: str, names: str) -> list[NameRead]:
    """Where a function reads a variable, attribute or key whose name matches a regex."""
    rule = {
        "any": [{"kind": "identifier"}, {"kind": "string_content"}],
        "regex": f"^({names})$",
        "inside": {"kind": "function_definition", "field": "body", "stopBy": "end"},
        "not": {"inside": {"any": [{"kind": kind} for kind in _NOT_READING], "stopBy": "end"}},
    }
    found = []
    for name in SgRoot(text, "python").root().find_all(cast(Config, {"rule": rule})):
        # From the name to what it names: `self.limit`, or `config["limit"]`.
        node = name
        for outer in name.ancestors():
            if outer.kind() != "string" and not _is_field(node, outer, _NAMING):
                break
            node = outer
        if _is_field(node, outer, _BINDING):
            continue
        target = outer.field(_BINDING[outer.kind()]) if outer.kind() in _BINDING else None
        is_handed_on = bool(target and re.search(rf"\b({names})\W*$", target.text()))
        # `limit=limit` is in every method of a generated client, and tells nothing.
        if not (is_handed_on and node.kind() == "identifier"):
            found.append(NameRead(name.range().start.line + 1, is_handed_on))
    return found


def _is_field(node: SgNode, parent: SgNode, fields: dict[str, str]) -> bool:
    child = parent.field(fields[parent.kind()]) if parent.kind() in fields else None
    return child is not None and child.range() == node.range()


def _extent(node: SgNode) -> Extent:
    where = node.range()
    return (where.start.line, where.start.column), (where.end.line, where.end.column)
