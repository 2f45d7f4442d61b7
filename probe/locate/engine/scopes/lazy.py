"""Modules that supply names on demand: `__getattr__`, or another object in `sys.modules`."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from probe.errors import did_you_mean
from probe.locate.engine.expressions import evaluate, functions
from probe.locate.engine.guards import uses
from probe.locate.engine.outcomes import Absent, Unresolved
from probe.locate.engine.scopes import imports, modules, names
from probe.locate.engine.values import Class, Context, Function, Value
from probe.locate.engine.world import Module, absolute
from probe.python import syntax
from probe.python.index import STAR, Scope, Statement, per_scope

_ONLY_READ_NAME = ("log", "version", "trace", "meter", "path", "warn")


def is_dynamic(module: Scope) -> bool:
    return "__getattr__" in module.bindings or gets_own_namespace(module)


@per_scope
def gets_own_namespace(module: Scope) -> bool:
    """While it is imported."""
    near = (each for word in uses.NAMESPACES for each in module.file.mentioning(word))
    return any(
        uses.is_own_namespace(node) or _is_own_entry(node)
        for each in near
        if each.scope is module
        for node in each.nodes
    )


def _is_own_entry(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(ast.Attribute(attr="modules"), ast.Name("__name__")):
            return True
    return False


def check_not_swapped(context: Context) -> None:
    """An object in the module's place may answer for a name in any way."""
    for statement in context.scope.statements if gets_own_namespace(context.scope) else ():
        for binding in statement.bindings:
            if _is_own_entry(binding.target):
                reason = f"{context.module.name} replaces itself with another object"
                raise context.at(statement, binding.value).unresolved(reason)


def hands_itself_over(context: Context) -> bool:
    """Whether the module gives its name to code that could then add to it or replace it."""
    for statement in context.module.file.mentioning("__name__"):
        for call in statement.calls if statement.scope is context.scope else ():
            given = map(syntax.dotted_name, [*call.args, *(each.value for each in call.keywords)])
            called = syntax.last_name(call).lower()
            if "__name__" in given and not any(each in called for each in _ONLY_READ_NAME):
                callee = evaluate.peek(call.func, context.at(statement))
                if callee is None or (
                    isinstance(callee, Function | Class)
                    and any(map(callee.module.file.mentions, (".modules", "import_module")))
                ):
                    return True
    return False


def attribute(module: Module, name: str, submodule: Module | None, context: Context) -> Value:
    """Run the module's hook if we understand it; else follow what it tells type checkers."""
    world = context.world
    with world.following((module, name), f"{module.name}.{name}", context.site):
        steps = len(world.trail)
        with suppress(Unresolved, Absent):
            if isinstance(hook := names.in_scope("__getattr__", context), Function):
                world.step(f"{name} is supplied by the module's __getattr__", hook.site)
                asked = ast.Call(ast.Name("__getattr__"), [ast.Constant(name)], [])
                return functions.call(hook, ast.fix_missing_locations(asked), context)
        del world.trail[steps:]
        declared = _from_typing_import(name, context) or _from_table(name, context)
    if declared is not None:
        return declared
    if submodule:
        return submodule
    hint = did_you_mean(name, modules.known_names(module, world))
    raise Unresolved(f'{module.name} makes names at run time, and "{name}" cannot be traced{hint}')


def _from_typing_import(name: str, context: Context) -> Value | None:
    """An import of the name that only type checkers see. A stub's values are never trusted."""
    module, world = context.module, context.world
    for holder in filter(None, (module, module.stub())):
        held = holder.scope.bindings
        for binding in (*held.get(name, ()), *held.get(STAR, ())):
            statement = binding.statement
            is_declared = holder is not module or _is_under_type_checking(statement)
            if not (is_declared and isinstance(statement.node, ast.ImportFrom)):
                continue
            where = Context.of(holder, world).written(statement.line, None)
            is_star = syntax.last_name(binding.target) == STAR
            if is_star and modules.star_binds(binding, name, where) is False:
                continue
            if imports.source_of(statement, where) == module.name:
                return None
            declared = (
                modules.from_star(name, where.at(statement))
                if is_star
                else imports.bound_value(binding, where)
            )
            with world.aside():
                if _from_table(name, context) not in (None, declared):
                    raise Unresolved(f"{module.name} gives two different sources for {name}")
            return declared
    return None


def _is_under_type_checking(statement: Statement) -> bool:
    tests = (each.node.test for each in statement.around if isinstance(each.node, ast.If))
    return any(
        syntax.last_name(e).endswith("TYPE_CHECKING") for each in tests for e in ast.walk(each)
    )


def _from_table(name: str, context: Context) -> Value | None:
    """A table of `name: module`, `name: (module, name)` or `module: [names]`."""
    found: list[Value] = []
    for line, source, original in _entries(name, context.scope):
        if module := _module_named(source, context):
            where = context.written(line, None)
            context.world.step(f"{name} is listed as coming from {module.name}", where.site)
            with suppress(Absent):
                found.append(modules.attribute(module, original, where))
    return found[0] if found and all(other == found[0] for other in found) else None


def _entries(name: str, module: Scope) -> Iterator[tuple[int, str, str]]:
    """The line of each, the module that it lists, and what the name is called there."""
    near = (each for each in module.file.mentioning(name) if not each.scope.is_function)
    tables = (node for each in near for node in each.nodes if isinstance(node, ast.Dict))
    for key, value in (pair for e in tables for pair in zip(e.keys, e.values, strict=True)):
        match key, value:
            case ast.Constant(str(listed)), ast.Constant(str(source)) if listed == name:
                source, _, original = source.partition(":")
                yield value.lineno, source, original or name
            case ast.Constant(str(listed)), ast.Tuple(
                [ast.Constant(str(source)), ast.Constant(str(original))]
            ) if listed == name:
                yield value.lineno, source, original
            case ast.Constant(str(source)), ast.List(items) | ast.Tuple(items) | ast.Set(items):
                if any(isinstance(each, ast.Constant) and each.value == name for each in items):
                    yield value.lineno, source, name


def _module_named(text: str, context: Context) -> Module | None:
    level = len(text) - len(text.lstrip("."))
    world, here = context.world, context.module
    relative = absolute(text[level:], level or 1, here)
    module = (relative and world.find(relative)) or (None if level else world.find(text))
    return module if module != here else None
