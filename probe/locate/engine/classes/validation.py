"""Whether pydantic's validation leaves a value as it is written."""

from __future__ import annotations

import ast

from probe.locate.engine.classes import fields, hierarchy
from probe.locate.engine.guards import hooks
from probe.locate.engine.scopes import names
from probe.locate.engine.values import Known
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Unresolved


def keeps(declared: fields.Declaration, value: Known) -> bool:
    annotation = declared.annotation
    kinds = (
        {bindings.last_name(each) for each in ast.walk(annotation.annotation)}
        if annotation
        else set()
    )
    converts = any(kind.endswith("Validator") for kind in kinds)
    return value.value is None or (type(value.value).__name__ in kinds and not converts)


def check_default(declared: fields.Declaration, value: Known) -> None:
    """pydantic leaves a default as written, unless it is told to validate it."""
    owners = hierarchy.readable(declared.owner)
    if not any(each.module.source.matches("validate_default") for each in owners):
        return
    settings = [
        part
        for each in owners
        for part in (*each.node.keywords, names.class_binding("model_config", each))
        if part
    ]
    if not (
        declared.option("validate_default")
        or any(hooks.sets(each, "validate_default") for each in settings)
    ):
        return
    validators = (
        decorator
        for each in owners
        for statement in each.node.body
        for decorator in getattr(statement, "decorator_list", ())
        if isinstance(decorator, ast.Call)
    )
    if (isinstance(value.value, str) and not keeps(declared, value)) or any(
        bindings.is_text(arg, declared.name) for each in validators for arg in each.args
    ):
        raise Unresolved(f"the default of {declared.label} is converted by validation", value.site)
