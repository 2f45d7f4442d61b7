"""Fields of dataclasses, pydantic models, attrs classes and named tuples."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import calls, evaluate
from probe.locate.engine.guards import patches
from probe.locate.engine.outcomes import Absent, Unresolved
from probe.locate.engine.scopes import names
from probe.locate.engine.values import Class, Context, Value
from probe.locate.engine.world import per_world
from probe.python import classes, syntax
from probe.python.index import Binding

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
    binding: Binding | None

    @property
    def label(self) -> str:
        return f"{self.owner.name}.{self.name}"

    @property
    def specifier(self) -> ast.Call | None:
        """The `Field(...)` call that is assigned, if one is."""
        binding = self.binding
        if not (binding and isinstance(binding.value, ast.Call)) or binding.selectors:
            return None
        library = evaluate.builtin_name(binding.value.func, self.owner.body.at(binding.statement))
        return binding.value if library in _SPECIFIERS else None

    @property
    def annotated_with(self) -> set[str]:
        """The last names in its annotation."""
        nodes = ast.walk(self.annotation.annotation) if self.annotation else ()
        return set(map(syntax.last_name, nodes))

    @property
    def is_class_variable(self) -> bool:
        file = self.owner.module.file
        text = file.excerpt(self.annotation.annotation) if self.annotation else ""
        return "ClassVar" in text or "KW_ONLY" in text

    @property
    def aliases(self) -> list[str]:
        given = map(self.option, ("alias", "validation_alias"))
        return [each for each in given if isinstance(each, str)]

    def option(self, name: str) -> object:
        given = syntax.keyword(self.specifier, name) if self.specifier else None
        return given.value if isinstance(given, ast.Constant) else None


def declaration(owner: Class, name: str) -> Declaration | None:
    annotation = classes.annotations(owner.scope).get(name)
    binding = names.class_binding(name, owner)
    if binding is None and annotation is None:
        return None
    return Declaration(owner, name, annotation, binding)


def declared_names(owner: Class) -> list[str]:
    """In the order in which they are written."""
    lines = {name: each[0].statement.line for name, each in owner.scope.bindings.items()}
    lines |= {name: each.lineno for name, each in classes.annotations(owner.scope).items()}
    return sorted(lines, key=lines.__getitem__)


def _declarations(owner: Class) -> Iterator[Declaration]:
    return filter(None, (declaration(owner, name) for name in declared_names(owner)))


def is_field(declared: Declaration) -> bool:
    owner = declared.owner
    kind = hierarchy.kind_of(owner)
    if declared.is_class_variable:
        return False
    if kind == "attrs":
        return declared.specifier is not None or _attrs_reads_annotations(declared)
    if kind == "pydantic":
        # pydantic 1 takes any assignment for a field, and pydantic 2 refuses such a class.
        assigned = bool(declared.binding and declared.binding.value)
        return declared.name != "model_config" and bool(declared.annotation or assigned)
    return kind != "plain" and declared.annotation is not None


def _attrs_reads_annotations(declared: Declaration) -> bool:
    owner = declared.owner
    decorator = hierarchy.field_decorator(owner)
    if not (declared.annotation and decorator):
        return False
    option = syntax.keyword(decorator, "auto_attribs") if isinstance(decorator, ast.Call) else None
    if isinstance(option, ast.Constant) and option.value is not None:
        return bool(option.value)
    if syntax.last_name(decorator) in ("s", "attrs"):
        return False
    return not any(other.specifier and not other.annotation for other in _declarations(owner))


@per_world
def find(cls: Class, name: str) -> Declaration | None:
    """The declaration that gives a field its default.

    dataclasses and pydantic copy each base's finished table of fields, so in a diamond the first
    base wins even with a field that it only inherited.
    """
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
        if not rival or kind == "dataclass" or other in hierarchy.mro(inherited.owner):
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
        owners = (each for each in hierarchy.readable(cls) if each.module.file.mentions("alias"))
        declared = (each for owner in owners for each in _declarations(owner))
        aliased = (each for each in declared if each.option("alias") == parameter)
        found = next((find(cls, each.name) for each in aliased), None)
    return None if found is None or found.option("init") is False else found


def check_no_other_names(cls: Class, parameter: str) -> None:
    """A parameter is not absent if it could be an alias that we cannot work out."""
    owners = hierarchy.readable(cls)
    if not any(each.module.file.mentions("alias") for each in owners):
        return
    for owner in owners:
        bodies = (each for each in owner.scope.nested() if each.is_class)
        nodes = (node for body in bodies for each in body.statements for node in each.nodes)
        for node in (*owner.node.keywords, *nodes):
            match node:
                case ast.keyword(arg="alias" | "validation_alias", value=ast.Constant(alias)):
                    is_possible = alias == parameter and node.arg != "alias"
                case ast.keyword(arg="alias" | "validation_alias"):
                    is_possible = True
                case _:
                    is_possible = syntax.spelling(node) == "alias_generator"
            if is_possible:
                raise Unresolved(
                    f'"{parameter}" may be an alias of a field of {cls.name}', owner.site
                )


def default(declared: Declaration) -> Value:
    """The declared default, whether it is written plainly or in a specifier."""
    owner, binding, specifier = declared.owner, declared.binding, declared.specifier
    if hierarchy.field_decorator(owner) and hierarchy.MODELS.intersection(hierarchy.mro(owner)):
        raise Unresolved(f"two field libraries both make {owner.name}", owner.site)
    given = None
    if binding and specifier:
        given = _specified(specifier, owner.body.at(binding.statement, specifier), declared)
    elif binding:
        value = binding.value
        if isinstance(value, ast.Constant) and value.value is ...:
            raise Absent(f"{declared.label} is required: it has no default")
        given = _factory(value, owner.body.at(binding.statement, value)) if value else None
        given = given or names.bound_value(binding, declared.name, owner.body)
    given = given or _annotated(declared) or _inherited_attribute(declared)
    if given is None and declared.option("init") is False:
        raise Unresolved(f"{declared.label} is set only while the program runs", owner.site)
    if given is None:
        raise Absent(f"{declared.label} is required: it has no default")
    return given


def _specified(call: ast.Call, context: Context, declared: Declaration) -> Value | None:
    unpacks = any(given.arg is None for given in call.keywords)
    if unpacks or syntax.keyword(call, "converter") or _has_default_method(declared):
        raise context.unresolved(f"the default of {declared.label} is computed at run time")
    line = context.site.line
    given = call.args[0] if call.args else syntax.keyword(call, "default")
    factory = syntax.keyword(call, "default_factory") or syntax.keyword(call, "factory")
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
    methods = (each for each in declared.owner.node.body if isinstance(each, ast.FunctionDef))
    marks = (syntax.dotted_name(mark) for each in methods for mark in each.decorator_list)
    return f"{declared.name}.default" in marks


def _annotated(declared: Declaration) -> Value | None:
    """A default in `Annotated[int, Field(default=...)]`, where it is written out."""
    if not declared.annotation or hierarchy.kind_of(declared.owner) != "pydantic":
        return None
    node = declared.annotation.annotation
    owner = declared.owner
    context = owner.body.at(owner.scope.statement_at(syntax.start(node)), node)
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
        patches.check_class(base, declared.name)
        earlier = declaration(base, declared.name)
        # pydantic removes its fields' defaults from the class.
        if earlier and earlier.binding and hierarchy.kind_of(base) != "pydantic":
            decorator = hierarchy.field_decorator(base)
            if earlier.specifier or (
                isinstance(decorator, ast.Call) and syntax.keyword(decorator, "slots")
            ):
                raise Unresolved(
                    f"{declared.label} may or may not keep its base's default", owner.site
                )
            return default(earlier)
    return None
