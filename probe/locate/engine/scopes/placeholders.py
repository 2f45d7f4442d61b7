"""What a package binds in place of a class or function whose optional import failed."""

import ast

from probe.locate.engine.values import Class, Function, Imported, Known, Value
from probe.locate.engine.world import Module
from probe.locate.syntax import bindings


def dropped(values: list[Value | None]) -> list[Value | None]:
    """Drops the None or the stub that stands in for a class or function whose import failed."""
    if not isinstance(values[0], Class | Function | Imported):
        return values
    return [values[0], *(value for value in values[1:] if not _is_placeholder(value))]


def _is_placeholder(value: Value | None) -> bool:
    if isinstance(value, Function):
        return _only_raises(value.node)
    if isinstance(value, Class):
        code = bindings.without_docstring(value.node.body)
        is_made = any(getattr(each, "name", "") in ("__init__", "__new__") for each in code)
        return is_made and all(map(_only_raises, code))
    return isinstance(value, Known) and value.value is None


def _only_raises(node: ast.stmt) -> bool:
    code = bindings.without_docstring(node.body) if isinstance(node, ast.FunctionDef) else []
    rest = [each for each in code if not isinstance(each, ast.Assign)]
    return bool(rest) and isinstance(rest[0], ast.Raise)


def is_made_from_error(statement: ast.stmt, module: Module) -> bool:
    """`except ImportError as error: Name = unavailable(error)`."""
    made = bindings.assigned(statement)[1]
    if not isinstance(made, ast.Call):
        return False
    given = [*made.args, *(each.value for each in made.keywords)]
    return any(
        statement in clause.body
        and bindings.last_name(clause.type) in ("ImportError", "ModuleNotFoundError")
        and any(bindings.is_name(each, clause.name) for each in given)
        for block in bindings.statements(module.source.tree.body)
        for clause in (block.handlers if isinstance(block, ast.Try) else ())
        if clause.type and clause.name
    )
