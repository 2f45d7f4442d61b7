"""What an annotation says of a value."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from probe.python.syntax import last_name
from probe.usage.project.values import (
    At,
    Class,
    Collection,
    External,
    Instance,
    Unknown,
    Value,
    Values,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

_WRAPPERS = {"Optional", "Annotated", "Final", "ClassVar"}
_SEQUENCES = {"list", "List", "set", "Set", "Sequence", "Iterable", "Iterator", "Generator"}
_MAPPINGS = {"dict", "Dict", "Mapping"}
_DATA = {"str", "int", "float", "bool", "bytes", "pathlib.Path", "datetime.datetime"}
_NO_TYPES = ("typing.", "collections.", "typing_extensions.")
_ANY = Unknown("its annotation does not say")


def hinted(reader: Evaluator, annotation: ast.expr | None, at: At) -> Values:
    """Any instance of the classes that it names, to add to a value that is not wholly known."""
    found = (each for each in _instances(reader, annotation, at) if each is not _ANY)
    return tuple(e for e in found if not (isinstance(e, External) and e.last_name in _DATA))


def conclusive(reader: Evaluator, annotation: ast.expr | None, at: At) -> Values:
    """The same, if that settles which code its methods run. Otherwise nothing.

    It does for plain data and for the project's classes. A protocol's classes need not derive from
    it, and a library's object is what its arguments make it.
    """

    def settles(value: Value) -> bool:
        match value:
            case Collection(items):
                return all(map(settles, items))
            case Instance(scope):
                return all(e.last_name != "Protocol" for e in reader.classes.libraries(scope))
        return isinstance(value, External) and value.name.removesuffix("()") in _DATA

    found = _instances(reader, annotation, at) if reader.by_type is reader else ()
    return found if all(map(settles, found)) else ()


def _instances(reader: Evaluator, annotation: ast.expr | None, at: At) -> Values:
    match annotation:
        case ast.Constant(None) | None:
            return ()
        case ast.Constant(str() as text) if text.isidentifier():
            classes = reader.names.in_file(at.scope.file, text)
        case ast.BinOp(left, _, right):
            return union(_instances(reader, each, at) for each in (left, right))
        case ast.Subscript(outer, inner):
            name, parts = last_name(outer), inner.elts if isinstance(inner, ast.Tuple) else [inner]
            if name == "Literal":
                return (External("str").called(),)
            if name in _WRAPPERS or name == "Union":
                listed = parts if name == "Union" else parts[:1]
                return union(_instances(reader, each, at) for each in listed)
            if name in _SEQUENCES or name in _MAPPINGS:
                held = _instances(reader, parts[-1 if name in _MAPPINGS else 0], at)
                is_told = held and _ANY not in held
                return (Collection(held, name in _MAPPINGS) if is_told else _ANY,)
            return _instances(reader, outer, at)
        case ast.Name() | ast.Attribute():
            classes = reader.value(annotation, at)
        case _:
            classes = ()
    return tuple(map(_any_instance, classes)) or (_ANY,)


def _any_instance(cls: Value) -> Value:
    if isinstance(cls, External) and not cls.name.startswith(_NO_TYPES):
        return cls.called() if "." in cls.name or cls.name in _DATA else _ANY
    return Instance(cls.scope) if isinstance(cls, Class) else _ANY
