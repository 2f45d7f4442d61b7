"""Modules that supply names on demand: `__getattr__`, or another object in `sys.modules`."""

import ast
import re
from contextlib import suppress
from dataclasses import replace

from probe.errors import did_you_mean
from probe.locate.engine.expressions import evaluate, interpreter
from probe.locate.engine.scopes import imports, modules, names
from probe.locate.engine.values import Class, Context, Function, Imported, Known, Value
from probe.locate.engine.world import Module, Site
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import start
from probe.locate.syntax.outcomes import Absent, Unresolved

NAMESPACE_CALLS = (r"globals\(", r"locals\(", r"vars\(\)", r"exec\(", r"\.modules\[")
_SWAP = re.compile(r"\.modules\[__name__\](\.__class__)?\s*=[^=]|\.modules\[__name__\]\s*,")
_ONLY_READS_NAME = re.compile(r"(?i)log|version|trace|meter|path|warn")


def is_dynamic(module: Module) -> bool:
    source = module.source
    has_hook = "__getattr__" in source.text and any(
        "__getattr__" in source.bound_by(statement) for statement in source.tree.body
    )
    return has_hook or bool(_SWAP.search(source.text)) or writes_own_globals(module)


def hands_itself_over(context: Context) -> bool:
    """Whether the module gives its name to code that could then add to it or replace it."""
    source = context.module.source
    if not source.matches(r"__name__\s*[,)]"):
        return False
    for node, statement in source.changes_on_import:
        if not isinstance(node, ast.Call) or _ONLY_READS_NAME.search(bindings.last_name(node)):
            continue
        given = [*node.args, *(each.value for each in node.keywords)]
        if any(bindings.is_name(each, "__name__") for each in given):
            callee = evaluate.peek(node.func, replace(context, at=start(statement)))
            if callee is None or (
                isinstance(callee, Function | Class)
                and callee.context.module.source.matches(r"\.modules\b", "import_module")
            ):
                return True
    return False


def writes_own_globals(module: Module) -> bool:
    """Whether the module gets hold of its own namespace while it is imported."""
    if not module.source.matches(*NAMESPACE_CALLS):
        return False
    return any(map(is_own_namespace, bindings.run_at_once(module.source.tree.body)))


def is_own_namespace(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="globals" | "locals" | "vars"), args=[]):
            return True
        case ast.Call(func=ast.Name(id="exec")):
            return True
        case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Name(id="__name__")):
            return True
    return False


def attribute(module: Module, name: str, submodule: Module | None, context: Context) -> Value:
    """Run the module's hook if we understand it; else follow what it tells type checkers."""
    world = context.world
    with world.following((module, name), f"{module.name}.{name}", context.site):
        steps = len(world.trail)
        with suppress(Unresolved, Absent):
            return _from_hook(name, context)
        del world.trail[steps:]
        declared = _from_typing_import(name, context) or _from_table(name, context)
    if declared is not None:
        return declared
    if submodule:
        return Imported(submodule)
    hint = did_you_mean(name, modules.known_names(module, context))
    raise Unresolved(f'{module.name} makes names at run time, and "{name}" cannot be traced{hint}')


def _from_hook(name: str, context: Context) -> Value:
    hook = names.in_module("__getattr__", context)
    if not isinstance(hook, Function):
        raise Absent
    context.world.step(f"{name} is supplied by the module's __getattr__", hook.site)
    asked = bindings.positional_names(hook.node)[:1]
    return interpreter.run(hook, dict.fromkeys(asked, Known(name, hook.site)), context)


def _from_typing_import(name: str, context: Context) -> Value | None:
    """An import of the name that only type checkers see. A stub's values are never trusted."""
    module = context.module
    seen = [
        (module, statement)
        for guard in module.source.tree.body
        if isinstance(guard, ast.If) and "TYPE_CHECKING" in context.text(guard.test)
        for statement in bindings.statements([guard])
    ]
    if stub := module.stub():
        seen += [(stub, statement) for statement in bindings.statements(stub.source.tree.body)]
    for holder, statement in seen:
        if not isinstance(statement, ast.ImportFrom):
            continue
        where = Context(context.world, Site(holder, statement.lineno))
        bound = holder.source.bound_by(statement)
        if name in bound or (
            bindings.STAR in bound and imports.star_supplies(statement, name, where)
        ):
            if imports.source_of(statement, where) == module.name:
                return None
            return _agreeing_with_table(imports.bound_value(name, statement, where), name, context)
    return None


def _agreeing_with_table(declared: Value, name: str, context: Context) -> Value:
    with context.world.aside():
        listed = _from_table(name, context)
    if listed is not None and listed != declared:
        raise Unresolved(f"{context.module.name} gives two different sources for {name}")
    return declared


def _from_table(name: str, context: Context) -> Value | None:
    """A table of `name: module`, `name: (module, name)` or `module: [names]`."""
    if name not in context.module.source.text:
        return None
    found: list[Value] = []
    for node in bindings.run_at_once(context.module.source.tree.body):
        if not isinstance(node, ast.Dict):
            continue
        for key, value in zip(node.keys, node.values, strict=True):
            for source, original in _table_entry(name, key, value):
                if module := _module_named(source, context):
                    where = context.written(value.lineno, None)
                    context.world.step(f"{name} is listed as coming from {module.name}", where.site)
                    with suppress(Absent):
                        found.append(modules.attribute(module, original, where))
    return found[0] if found and all(other == found[0] for other in found) else None


def _table_entry(name: str, key: ast.expr | None, value: ast.expr) -> list[tuple[str, str]]:
    match key, value:
        case ast.Constant(str(listed)), ast.Constant(str(source)) if listed == name:
            module, _, original = source.partition(":")
            return [(module, original or name)]
        case ast.Constant(str(listed)), ast.Tuple(
            [ast.Constant(str(source)), ast.Constant(str(original))]
        ) if listed == name:
            return [(source, original)]
        case ast.Constant(str(source)), ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [(source, name) for item in items if bindings.is_text(item, name)]
    return []


def _module_named(text: str, context: Context) -> Module | None:
    level = len(text) - len(text.lstrip("."))
    world, here = context.world, context.module
    with suppress(Unresolved):
        module = world.find(imports.absolute(text[level:], level or 1, context))
        module = module or (None if level else world.find(text))
        return module if module != here else None
    return None
