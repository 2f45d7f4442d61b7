"""Whether pydantic's validation leaves a value as it is written."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from probe.locate.engine.classes import fields, hierarchy
from probe.locate.engine.expressions import environment, evaluate
from probe.locate.engine.guards import callees, tables, uses, writes
from probe.locate.engine.outcomes import NO_VALUE, Unresolved
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Function,
    Known,
    Passed,
    Value,
    site_of,
)
from probe.python import calls, classes, syntax
from probe.python.index import Scope, Statement, per_scope

_OF_MODEL = frozenset({"model_validator", "root_validator"})
_OF_FIELD = frozenset({"field_validator", "validator"})
_SETTINGS = Builtin("pydantic.BaseSettings")
_SWITCHES = ("validate_default", "validate_all")


def is_validator(method: Scope) -> bool:
    return bool(method.decorators & (_OF_MODEL | _OF_FIELD))


def mode(method: Function) -> str:
    """A model validator's: "after" if it is given the object, else how it is given the data."""
    for each in method.node.decorator_list:
        if syntax.last_name(each) in _OF_MODEL:
            given = syntax.keyword(each, "mode") if isinstance(each, ast.Call) else None
            return str(given.value) if isinstance(given, ast.Constant) else "before"
    return ""


def validators(cls: Class) -> list[Function]:
    """Those that can reach more than one field, the bases' first. One of attrs is given `self`."""
    owners = reversed(hierarchy.readable(cls))
    written = (each for owner in owners for each in hierarchy.written_methods(owner.scope))
    marked = (each.name for each in written if is_validator(each))
    found = (each for name in dict.fromkeys(marked) for each in hierarchy.methods(cls, name))
    return [each for each in found if each.scope.decorators & {*_OF_MODEL, "validator"}]


def supplied(cls: Class, name: str, passed: Passed) -> Iterator[writes.Write]:
    """Where a validator may put the field into the data that it returns or hands on."""
    owners = hierarchy.readable(cls)
    for owner in owners:
        yield from _unread(owner, name)
    takers = [each for each in validators(cls) if mode(each) not in ("", "after")]
    declared = filter(None, (fields.declaration(owner, name) for owner in owners if takers))
    keys = dict.fromkeys([name, *(alias for each in declared for alias in each.aliases)])
    for hook in takers:
        # Its data has the required fields, and whatever the other validators spell.
        present = {each for owner in owners for each in _required(owner.scope)}
        present.update(*(_keys_written(each.scope) for each in takers if each != hook))
        data = replace(passed, unknown=frozenset(present - {*keys}), taken=frozenset(keys))
        data = replace(data, named={k: each for k, each in passed.named.items() if k not in keys})
        names = calls.positional(hook.scope)
        taken = names[1:] if hook.takes_class or names[:1] == ["self"] else names
        if _gets_defaults(hook):
            stored = callees.summary(callees.Taker(hook, "".join(taken[:1]), None))
            if {name, None} & {*stored, *_keys_written(hook.scope)}:
                yield writes.Write(hook.entered(None).end)
            continue
        inside = hook.entered(Passed(dict.fromkeys(taken[:1], data))).end
        for key in keys:
            found = [*tables.returned(inside, key, handler="".join(taken[1:2]))]
            yield from (writes.Write(each.context) for each in tables.present(found))


def _gets_defaults(hook: Function) -> bool:
    """A root validator of pydantic 1 runs after the fields are filled, unless it says `pre`."""
    marks = (each for each in hook.node.decorator_list if isinstance(each, ast.Call))
    is_early = any(
        isinstance(e := syntax.keyword(mark, "pre"), ast.Constant) and e.value for mark in marks
    )
    return "root_validator" in hook.scope.decorators and not is_early


def _unread(owner: Class, name: str) -> Iterator[writes.Write]:
    """The model validators that are not plainly decorated methods, which could do anything."""
    for statement in _may_be_validators(owner.scope):
        context, node = owner.body.at(statement), statement.node
        if not isinstance(node, syntax.FunctionDef):
            yield writes.Write(context)
        elif statement.defined and name in _keys_written(statement.defined):
            marks = (e.func if isinstance(e, ast.Call) else e for e in node.decorator_list)
            if any(_is_made_of_validator(each, context) for each in marks):
                yield writes.Write(context)


@per_scope
def _may_be_validators(cls: Scope) -> list[Statement]:
    near = (e for word in sorted(_OF_MODEL) for e in cls.file.mentioning(word) if e.scope is cls)
    called = [e for e in near if not e.defined and _OF_MODEL & {*map(syntax.last_name, e.calls)}]
    marked = (e for e in hierarchy.written_methods(cls) if e.decorators and not is_validator(e))
    return called + [each.definition for each in marked if each.definition]


def _is_made_of_validator(mark: ast.expr, context: Context) -> bool:
    """Whether a decorator is a package's own name for a model validator."""
    try:
        with context.world.unguarded():
            value = evaluate.value_of(mark, context)
    except NO_VALUE as error:
        site = error.site if isinstance(error, Unresolved) else None
    else:
        if isinstance(value, Builtin):
            return value.name.rpartition(".")[2] in _OF_MODEL
        site = site_of(value)
    held = site.module.scope.on_line(site.line) if site else ()
    return any(syntax.last_name(e) in _OF_MODEL for each in held for e in ast.walk(each.node))


@per_scope
def _required(cls: Scope) -> list[str]:
    """The fields that have no default, going by how they are written."""
    found = []
    for name, each in classes.annotations(cls).items():
        value = each.value
        if isinstance(value, ast.Call) and syntax.last_name(value) == "Field":
            given = (k.value for k in value.keywords if k.arg in ("default", "default_factory"))
            value = next(given, value.args[0] if value.args else None)
        if value is None or (isinstance(value, ast.Constant) and value.value is ...):
            found.append(name)
    return found


@per_scope
def _keys_written(function: Scope) -> set[str]:
    found = {use.key for use in uses.changes(function)}
    for node in (node for each in function.statements for node in each.nodes):
        if isinstance(node, ast.Dict):
            found |= {str(each.value) for each in node.keys if isinstance(each, ast.Constant)}
        elif isinstance(node, ast.keyword):
            found.add(node.arg)
    return {each for each in found if each}


def _keeps(declared: fields.Declaration, value: Known) -> bool:
    kinds = declared.annotated_with
    converts = any(kind.endswith("Validator") for kind in kinds)
    return value.value is None or (type(value.value).__name__ in kinds and not converts)


def check_argument(
    declared: fields.Declaration, value: Value, cls: Class, context: Context
) -> None:
    """Unlike a default, what is passed for a field is always validated."""
    decorator = hierarchy.field_decorator(cls)
    library = hierarchy.decorator_name(decorator, cls) if decorator else hierarchy.kind_of(cls)
    is_kept = isinstance(value, Known) and _keeps(declared, value) and not _changes(declared, cls)
    specifier = declared.specifier
    if ("pydantic" in library and not is_kept) or (
        specifier and syntax.keyword(specifier, "converter")
    ):
        raise context.unresolved(f"{cls.name}.{declared.name} is converted by validation")


def check_default(declared: fields.Declaration, value: Known, cls: Class) -> None:
    """pydantic leaves a default as written, unless it is told to validate it."""
    if _SETTINGS in hierarchy.mro(cls):
        environment.check_settings_field(declared.name, cls.context)
    changes = _changes(declared, cls)
    is_always = any(syntax.keyword(mark, "always") for mark in changes)
    may_change = bool(changes) or _has_validator(declared)
    if is_always or (
        (may_change or (isinstance(value.value, str) and not _keeps(declared, value)))
        and _validates_defaults(declared, cls, may_change)
    ):
        raise Unresolved(f"the default of {declared.label} is converted by validation", value.site)


def _changes(declared: fields.Declaration, cls: Class) -> list[ast.Call]:
    """Each `field_validator(name)` whose method may return something else."""
    return [
        mark
        for owner in hierarchy.readable(cls)
        for mark in _field_validators(owner.scope)
        if any(
            not isinstance(each, ast.Constant) or each.value in (declared.name, "*")
            for each in mark.args
        )
    ]


@per_scope
def _field_validators(cls: Scope) -> list[ast.Call]:
    near = (e for word in sorted(_OF_FIELD) for e in cls.file.mentioning(word) if e.scope is cls)
    changing = (each for each in near if not (each.defined and _returns_its_value(each.defined)))
    return [e for each in changing for e in each.calls if syntax.last_name(e.func) in _OF_FIELD]


def _returns_its_value(method: Scope) -> bool:
    taken = [each for each in calls.positional(method) if each != "cls"]
    if not (taken and isinstance(method.body[-1].node, ast.Return)) or taken[0] in method.bindings:
        return False
    returned = (each.node.value for each in method.statements if isinstance(each.node, ast.Return))
    return all(each and syntax.dotted_name(each) == taken[0] for each in returned)


def _has_validator(declared: fields.Declaration) -> bool:
    """In `Annotated[...]`, or in the module's alias for that."""
    used, held = declared.annotated_with, declared.owner.module.scope.bindings
    aliases = (each.value for name in used for each in held.get(name, ()) if each.value)
    words = (*used, *(syntax.last_name(node) for each in aliases for node in ast.walk(each)))
    return any(each.endswith("Validator") for each in words)


def _validates_defaults(declared: fields.Declaration, cls: Class, is_strict: bool) -> bool:
    """`is_strict` also counts what may be set elsewhere, or is a settings class's habit."""
    if is_strict and _SETTINGS in hierarchy.mro(cls):
        return True
    for owner in hierarchy.readable(cls):
        held = owner.scope.bindings
        settings = [each for name in ("model_config", "Config") for each in held.get(name, ())]
        own = held.get(declared.name, []) if owner == declared.owner else []
        code = [*owner.node.keywords, *(each.statement.node for each in (*settings, *own))]
        code += filter(None, [declared.annotation])
        if any(syntax.spelling(e) in _SWITCHES for each in code for e in ast.walk(each)):
            return True
        for each in settings if is_strict else ():
            if each.value and not syntax.last_name(each.value).endswith("ConfigDict"):
                context = owner.body.at(each.statement)
                if any(tables.writes(each.value, switch, context) for switch in _SWITCHES):
                    return True
    return False
