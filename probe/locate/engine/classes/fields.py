"""Fields of dataclasses, pydantic models, attrs classes and named tuples."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import calls, evaluate
from probe.locate.engine.guards import patches
from probe.locate.engine.scopes import names
from probe.locate.engine.values import Class, Context, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Absent, Unresolved

_PYDANTIC = frozenset({"pydantic.Field", "pydantic.PrivateAttr"})
_ATTRS = frozenset({"attr.ib", "attr.attrib", "attr.field", "attrs.field"})
_FACTORIES = frozenset({"attr.Factory", "attrs.Factory"})
_SPECIFIERS = _PYDANTIC | _ATTRS | {"dataclasses.field"}


@dataclass(frozen=True)
class Declaration:
    """What one class body says about a name."""

    owner: Class
    name: str
    annotation: ast.AnnAssign | None
    binding: ast.stmt | None

    @property
    def label(self) -> str:
        return f"{self.owner.name}.{self.name}"

    @property
    def specifier(self) -> ast.Call | None:
        """The `Field(...)` call that is assigned, if one is."""
        targets, value = bindings.assigned(self.binding) if self.binding else ([], None)
        if not (self.binding and isinstance(value, ast.Call) and isinstance(targets[0], ast.Name)):
            return None
        library = evaluate.builtin_name(value.func, self.owner.inside(self.binding))
        return value if library in _SPECIFIERS else None

    @property
    def is_class_variable(self) -> bool:
        source = self.owner.module.source
        text = source.excerpt(self.annotation.annotation) if self.annotation else ""
        return "ClassVar" in text or "KW_ONLY" in text

    def option(self, name: str) -> object:
        given = bindings.keyword(self.specifier, name) if self.specifier else None
        return given.value if isinstance(given, ast.Constant) else None


def declaration(owner: Class, name: str) -> Declaration | None:
    annotation = _annotations(owner.node).get(name)
    binding = names.class_binding(name, owner)
    if binding is None and annotation is None:
        return None
    return Declaration(owner, name, annotation, binding)


@bindings.per_node
def _annotations(cls: ast.ClassDef) -> dict[str, ast.AnnAssign]:
    found = (each for each in cls.body if isinstance(each, ast.AnnAssign))
    return {each.target.id: each for each in found if isinstance(each.target, ast.Name)}


def declared_names(owner: Class) -> list[str]:
    found: list[str] = []
    for statement in owner.node.body:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            found.append(statement.target.id)
        found += sorted(owner.module.source.bound_by(statement))
    return list(dict.fromkeys(found))


def is_field(declared: Declaration) -> bool:
    owner = declared.owner
    kind = hierarchy.kind_of(owner)
    if declared.is_class_variable:
        return False
    if kind == "attrs":
        return declared.specifier is not None or _attrs_reads_annotations(declared)
    if kind == "pydantic":
        # pydantic 1 takes any assignment for a field, and pydantic 2 refuses such a class.
        assigned = bool(declared.binding and bindings.assigned(declared.binding)[1])
        return declared.name != "model_config" and bool(declared.annotation or assigned)
    return kind != "plain" and declared.annotation is not None


def _attrs_reads_annotations(declared: Declaration) -> bool:
    owner = declared.owner
    decorator = hierarchy.field_decorator(owner)
    if not (declared.annotation and decorator):
        return False
    option = (
        bindings.keyword(decorator, "auto_attribs") if isinstance(decorator, ast.Call) else None
    )
    if isinstance(option, ast.Constant) and option.value is not None:
        return bool(option.value)
    if bindings.last_name(decorator) in ("s", "attrs"):
        return False
    others = filter(None, (declaration(owner, name) for name in declared_names(owner)))
    return not any(other.specifier and not other.annotation for other in others)


def find(cls: Class, name: str) -> Declaration | None:
    """The declaration that gives a field its default.

    dataclasses and pydantic copy each base's finished table of fields, so in a diamond the first
    base wins even with a field that it only inherited.
    """
    key = (cls, name, "field")
    memo = cls.context.world.memo
    if key not in memo:
        memo[key] = _find(cls, name)
    found: Declaration | None = memo[key]
    return found


def _find(cls: Class, name: str) -> Declaration | None:
    own = declaration(cls, name)
    if own and is_field(own):
        return own
    kind = hierarchy.kind_of(cls)
    if kind == "pydantic" and own:
        return None
    for base in hierarchy.search(cls, after=cls):
        declared = declaration(base, name)
        if declared and is_field(declared):
            return declared
        if declared and kind == "pydantic":
            if declared.is_class_variable:
                return None
            if declared.annotation and declared.binding:
                return declared
            raise Unresolved(
                f"{declared.label} is declared by a base that is not a model", base.site
            )
        if declared and declared.annotation and hierarchy.has_unknown_decorator(base):
            raise Unresolved(f"a decorator may make {declared.label} a field", base.site)
        inherited = find(base, name) if _has_field_table(base) else None
        if inherited:
            return _checked_against_order(inherited, cls, kind)
    return None


def _has_field_table(cls: Class) -> bool:
    return any(hierarchy.kind_of(each) != "plain" for each in hierarchy.readable(cls))


def _checked_against_order(inherited: Declaration, cls: Class, kind: hierarchy.Kind) -> Declaration:
    """Refuses the diamonds in which versions of pydantic or attrs give different answers."""
    order = hierarchy.readable(cls)
    for position, other in enumerate(order):
        rival = declaration(other, inherited.name)
        if not rival or kind == "dataclass" or other in hierarchy.lineage(inherited.owner):
            continue
        is_mixin = kind == "pydantic" and hierarchy.kind_of(other) == "plain"
        if is_mixin or inherited.owner not in order[:position]:
            raise Unresolved(f"both {inherited.label} and {rival.label} could apply", cls.site)
    return inherited


def for_parameter(cls: Class, parameter: str) -> Declaration | None:
    """The field behind a parameter of a generated constructor."""
    found = find(cls, parameter)
    if found is None and hierarchy.kind_of(cls) == "attrs":
        found = find(cls, f"_{parameter}")
    if found is None:
        for owner in hierarchy.readable(cls):
            if f'"{parameter}"' in owner.module.source.text.replace("'", '"'):
                candidates = filter(
                    None, (declaration(owner, name) for name in declared_names(owner))
                )
                aliased = (each for each in candidates if each.option("alias") == parameter)
                found = found or next((find(cls, each.name) for each in aliased), None)
    return None if found is None or found.option("init") is False else found


def check_no_other_names(cls: Class, parameter: str) -> None:
    """A parameter is not absent if it could be an alias that we cannot work out."""
    owners = hierarchy.readable(cls)
    if not any(each.module.source.matches("alias") for each in owners):
        return
    for owner in owners:
        for node in bindings.run_at_once([*owner.node.keywords, *owner.node.body]):
            match node:
                case ast.keyword(arg="alias" | "validation_alias", value=ast.Constant(alias)):
                    is_possible = alias == parameter and node.arg != "alias"
                case ast.keyword(arg="alias" | "validation_alias"):
                    is_possible = True
                case _:
                    words = (getattr(node, each, None) for each in ("arg", "id", "value"))
                    is_possible = "alias_generator" in words
            if is_possible:
                raise Unresolved(
                    f'"{parameter}" may be an alias of a field of {cls.name}', owner.site
                )


def default(declared: Declaration) -> Value:
    """The declared default, whether it is written plainly or in a specifier."""
    owner, binding, specifier = declared.owner, declared.binding, declared.specifier
    if hierarchy.field_decorator(owner) and hierarchy.MODELS.intersection(hierarchy.lineage(owner)):
        raise Unresolved(f"two field libraries both make {owner.name}", owner.site)
    if binding and specifier:
        given = _specified(specifier, owner.inside(binding, specifier), declared)
    elif binding:
        _, value = bindings.assigned(binding)
        given = _factory(value, owner.inside(binding, value)) if value else None
        if isinstance(value, ast.Constant) and value.value is ...:
            raise Absent(f"{declared.label} is required: it has no default")
        given = given or names.bound_value(declared.name, binding, owner.inside(binding))
    else:
        given = None
    given = given or _annotated(declared) or _inherited_attribute(declared)
    if given is None and declared.option("init") is False:
        raise Unresolved(f"{declared.label} is set only while the program runs", owner.site)
    if given is None:
        raise Absent(f"{declared.label} is required: it has no default")
    return given


def _specified(call: ast.Call, context: Context, declared: Declaration) -> Value | None:
    unpacks = any(given.arg is None for given in call.keywords)
    if unpacks or bindings.keyword(call, "converter") or _has_default_method(declared):
        raise context.unresolved(f"the default of {declared.label} is computed at run time")
    line = context.site.line
    given = call.args[0] if call.args else bindings.keyword(call, "default")
    factory = bindings.keyword(call, "default_factory") or bindings.keyword(call, "factory")
    if factory is not None:
        context.world.step(f"{declared.label} is made by {context.text(factory)}", context.site)
        return calls.from_factory(factory, context.written(line, factory))
    if given is None or (isinstance(given, ast.Constant) and given.value is ...):
        return None
    context = context.written(line, given)
    context.world.step(f"{declared.label} defaults to {context.text(given)}", context.site)
    return _factory(given, context) or evaluate.value_of(given, context)


def _factory(node: ast.expr, context: Context) -> Value | None:
    if isinstance(node, ast.Call) and evaluate.builtin_name(node.func, context) in _FACTORIES:
        if len(node.args) != 1 or node.keywords:
            raise context.unresolved("its default is computed from other fields")
        return calls.from_factory(node.args[0], context)
    return None


def _has_default_method(declared: Declaration) -> bool:
    return any(
        isinstance(each, ast.Attribute)
        and each.attr == "default"
        and bindings.is_name(each.value, declared.name)
        for statement in declared.owner.node.body
        for each in getattr(statement, "decorator_list", ())
    )


def _annotated(declared: Declaration) -> Value | None:
    """A default in `Annotated[int, Field(default=...)]`, where it is written out."""
    if not declared.annotation or hierarchy.kind_of(declared.owner) != "pydantic":
        return None
    node = declared.annotation.annotation
    context = declared.owner.inside(declared.annotation, node)
    if isinstance(node, ast.Constant) and "default" in str(node.value):
        raise context.unresolved(f"the default of {declared.label} is inside a quoted annotation")
    if isinstance(node, ast.Name | ast.Attribute):
        if evaluate.builtin_name(node, context) == "typing.Annotated":
            raise context.unresolved(f"{declared.label} may take a default from its type alias")
        return None
    if not (isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple)):
        return None
    for extra in reversed(node.slice.elts[1:]):
        if isinstance(extra, ast.Call) and evaluate.builtin_name(extra.func, context) in _PYDANTIC:
            given = _specified(extra, context, declared)
            if given is not None:
                return given
    return None


def _inherited_attribute(declared: Declaration) -> Value | None:
    """A field that is only annotated takes a base's class attribute as its default."""
    owner = declared.owner
    kind = hierarchy.kind_of(owner)
    if declared.binding or kind not in ("dataclass", "pydantic"):
        return None
    for base in hierarchy.search(owner, after=owner):
        patches.check_patches(base, declared.name, base.context)
        earlier = declaration(base, declared.name)
        # pydantic removes its fields' defaults from the class.
        if earlier and earlier.binding and hierarchy.kind_of(base) != "pydantic":
            decorator = hierarchy.field_decorator(base)
            if earlier.specifier or (
                isinstance(decorator, ast.Call) and bindings.keyword(decorator, "slots")
            ):
                raise Unresolved(
                    f"{declared.label} may or may not keep its base's default", owner.site
                )
            return default(earlier)
    return None
