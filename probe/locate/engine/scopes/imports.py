"""Import statements: what they bind, and whether they can fail."""

import ast
import importlib
from typing import Literal

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.scopes import modules, names
from probe.locate.engine.values import Builtin, Context, Imported, Known, Value
from probe.locate.engine.world import Module
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Absent, NeedsDependency, Unresolved

# Standard modules that are harmless to import, so that we can ask what their star exports.
_INSPECTABLE = frozenset(
    {"abc", "collections", "collections.abc", "dataclasses", "enum", "functools", "math", "typing"}
)
_PYDANTIC_NAMES = frozenset({"BaseModel", "BaseSettings", "Field", "PrivateAttr"})
_MODULES_CHECKED_FOR_FAILURE = 40


def absolute(name: str, level: int, context: Context) -> str:
    if not level:
        return name
    parts = context.module.package.split(".")
    if level > len(parts) or not parts[0]:
        raise context.unresolved("a relative import goes beyond the top-level package")
    return ".".join(filter(None, [*parts[: len(parts) - level + 1], name]))


def source_of(statement: ast.ImportFrom, context: Context) -> str:
    return absolute(statement.module or "", statement.level, context)


def module_value(name: str, context: Context) -> Imported | Builtin:
    if context.world.is_builtin(name):
        return evaluate.builtin(name)
    module = context.world.load(name)
    if module is None:
        raise context.unresolved(f"module {name} is not in the wheel or a dependency it declares")
    return Imported(module)


def bound_value(name: str, statement: ast.Import | ast.ImportFrom, context: Context) -> Value:
    aliases = [alias for alias in statement.names if bindings.imported_as(alias) == name]
    if isinstance(statement, ast.Import):
        return module_value(aliases[-1].name if aliases[-1].asname else name, context)
    original = aliases[-1].name if aliases else name
    source = module_value(source_of(statement, context), context)
    if isinstance(source, Builtin):
        found = evaluate.builtin(f"{source.name}.{original}")
        return Known(False, context.site) if found.name == "typing.TYPE_CHECKING" else found
    renamed = "" if original == name else f" as {name}"
    context.world.step(f"from {source.module.name} import {original}{renamed}", context.site)
    try:
        return modules.attribute(source.module, original, context)
    except Absent as error:
        raise context.unresolved(f"an import is broken: {error}") from error


def star_supplies(statement: ast.ImportFrom, name: str, context: Context) -> bool:
    """Whether `from module import *` binds the name."""
    world = context.world
    if world.is_following((statement, name)):
        return False
    with world.following((statement, name), name, context.site), world.aside():
        source = module_value(source_of(statement, context), context)
        if isinstance(source, Builtin):
            return _builtin_supplies(source.name, name, context)
        return source.module != context.module and modules.star_exports(
            source.module, name, context
        )


def _builtin_supplies(module: str, name: str, context: Context) -> bool:
    if module == "pydantic":
        return name in _PYDANTIC_NAMES
    if module not in _INSPECTABLE:
        raise context.unresolved(f"`from {module} import *` might bind {name}")
    standard = importlib.import_module(module)
    return not name.startswith("_") and name in getattr(standard, "__all__", dir(standard))


def outcome(block: list[ast.stmt], context: Context) -> Literal["succeeds", "fails", "unknown"]:
    """How the body of a `try` ends, where that is the same on every host."""
    with context.world.aside():
        try:
            if _is_missing_own_module(block[0], context):
                return "fails"
            safe = all(_cannot_fail(statement, context) for statement in block)
        except (Unresolved, Absent, NeedsDependency):
            safe = False
    return "succeeds" if safe else "unknown"


def _is_missing_own_module(statement: ast.stmt, context: Context) -> bool:
    if not isinstance(statement, ast.ImportFrom):
        return False
    name = source_of(statement, context)
    parent = context.world.find(name.rpartition(".")[0])
    return bool(parent and not parent.is_namespace and context.world.find(name) is None)


def _cannot_fail(statement: ast.stmt, context: Context) -> bool:
    context = Context(context.world, context.site, (statement.lineno, statement.col_offset))
    if isinstance(statement, ast.Import | ast.ImportFrom):
        if not _needs_only_what_is_here(statement, context):
            return False
    elif not bindings.assigned(statement)[1]:
        return isinstance(statement, ast.Pass)
    bound = context.module.source.bound_by(statement) - {bindings.STAR}
    values = [names.bound_value(name, statement, context) for name in sorted(bound)]
    # A standard name may be missing from some Pythons.
    return bool(values) and not any(isinstance(value, Builtin) for value in values)


def _needs_only_what_is_here(statement: ast.stmt, context: Context) -> bool:
    """Whether an import, and all that it imports in turn, stays in this wheel and the builtins."""
    world = context.world
    pending = [(statement, context.module)]
    seen = {context.module}
    while pending and len(seen) < _MODULES_CHECKED_FOR_FAILURE:
        current, importer = pending.pop()
        if isinstance(current, ast.Raise):
            return False
        for module in imported_modules(current, Context.of(importer, world)):
            if module is None:
                return False
            if module not in seen:
                seen.add(module)
                pending += [
                    (inner, module) for inner in bindings.statements(module.source.tree.body)
                ]
    return not pending


def imported_modules(statement: ast.stmt, context: Context) -> list[Module | None]:
    """The modules that a statement imports, builtins aside; None for one that is not at hand."""
    world = context.world
    if isinstance(statement, ast.Import):
        needed, possible = [alias.name for alias in statement.names], []
    elif isinstance(statement, ast.ImportFrom):
        needed = [source_of(statement, context)]
        possible = [f"{needed[0]}.{alias.name}" for alias in statement.names]
    else:
        return []
    found = [world.find(name) for name in needed if not world.is_builtin(name)]
    return [*found, *filter(None, map(world.find, possible))]
