"""Bounds that are a dictionary's entries, such as `{"max_turns": 10}`, and the pattern for each."""

import ast
from collections.abc import Iterator
from typing import Any

from probe.discovery.definitions import Definition
from probe.discovery.results import Pattern
from probe.discovery.vocabulary import guess
from probe.python.index import File, Scope

CAPTURE = "N"


def written(file: File) -> Iterator[Definition]:
    # Only a key that can be a fact's id, and so needs no escaping in a rule.
    keys = {word for word in file.words if word.isascii() and word.isidentifier() and guess(word)}
    near = {statement for key in keys for statement in file.mentioning(key)}
    found: dict[tuple[tuple[str, ...], str], dict[str, str]] = {}
    for statement in sorted(near, key=lambda each: each.line):
        for key, value, form in (each for node in statement.nodes for each in _entries(node)):
            if key in keys and _is_its_own_number(value):
                holder = _holder(statement.defined or statement.scope)
                comment = file.lines[value.lineno - 1].partition("#")[2]
                found.setdefault((holder, key), {}).setdefault(
                    form, f"{file.excerpt(value)} {comment}"
                )
    for (path, key), forms in found.items():
        yield Definition(path, key=key, rules=tuple(forms), context="\n".join(forms.values()))


def _entries(node: ast.AST) -> Iterator[tuple[str, ast.expr, str]]:
    match node:
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                if isinstance(key, ast.Constant) and isinstance(key.value, str):
                    yield key.value, value, "display"
        case ast.Call(ast.Name("dict"), keywords=keywords):
            yield from ((each.arg, each.value, "keyword") for each in keywords if each.arg)
        case ast.Assign([ast.Subscript(slice=ast.Constant(str(name)))], value):
            yield name, value, "item"
        case ast.Call(
            ast.Attribute(attr="get" | "pop" | "setdefault" as method),
            [ast.Constant(str(name)), value],
        ):
            yield name, value, method


def _is_its_own_number(value: ast.expr) -> bool:
    """A constant that is named like a bound is a candidate already."""
    match value:
        case ast.Constant(int() | float() as number):
            return not isinstance(number, bool)
        case ast.UnaryOp(operand=operand):
            return _is_its_own_number(operand)
        case ast.BinOp(left, _, right):
            return _is_its_own_number(left) and _is_its_own_number(right)
        case ast.Name(name):
            return name.isupper() and not guess(name)
    return False


def _holder(scope: Scope) -> tuple[str, ...]:
    """The innermost definition around it that a symbol can name."""
    path: tuple[str, ...] = ()
    while scope.parent:
        inner = () if scope.is_function else path
        path = () if scope.name == "lambda" else (scope.name, *inner)
        scope = scope.parent
    return path


def pattern(holder: str, entry: Definition) -> Pattern:
    """It covers each way in which the holder writes the key, so two values are no answer."""
    rules = [_rule(form, entry.name) for form in entry.rules]
    return Pattern(holder, rules[0] if len(rules) == 1 else {"any": rules}, CAPTURE, entry.name)


def _rule(form: str, key: str) -> dict[str, Any]:
    if form == "keyword":
        call = {"kind": "call", "has": {"field": "function", "regex": "^dict$"}}
        return {
            "pattern": {"context": f"dict({key}=${CAPTURE})", "selector": "keyword_argument"},
            "inside": {"kind": "argument_list", "inside": call},
        }
    # ast-grep tells the two quotes apart, and a formatter may swap them.
    return {"any": [{"pattern": _code(form, f"{quote}{key}{quote}")} for quote in "\"'"]}


def _code(form: str, key: str) -> str | dict[str, str]:
    if form == "display":
        return {"context": f"{{{key}: ${CAPTURE}}}", "selector": "pair"}
    return f"$_[{key}] = ${CAPTURE}" if form == "item" else f"$_.{form}({key}, ${CAPTURE})"
