"""The functions that read an attribute of a class's instances."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.values import Class, Function
from probe.locate.engine.world import Module, World
from probe.locate.queries.effective import callees, handover, words
from probe.locate.queries.effective.options import NO_VALUE, binders, place_of
from probe.locate.syntax import bindings

_FEW_MODULES = 10
_WHOLE_READS = ("vars(self)", "asdict(self", "self.model_dump(", "self.dict(", "**self.__dict__")
# By convention these copy, compare or write out an object, and bound nothing.
_DESCRIBING = {"__repr__", "__str__", "__eq__", "__hash__", "__reduce__", "__getstate__"}
_DESCRIBING |= {"__copy__", "__deepcopy__", "copy", "to_dict", "as_dict", "to_json", "model_dump"}
_DESCRIBING |= {"save"}


@dataclass(frozen=True)
class Read:
    function: Function
    place: str
    is_sure: bool
    """False where the object may be of some other class."""


def of(cls: Class, name: str, *, is_method: bool) -> tuple[list[Read], bool]:
    """The reads, and whether some that may matter were passed over.

    Methods have common names, so only their sure callers count.
    """
    own = [
        Read(method, handover.own(method, name), True)
        for method in callees.methods_of(cls)
        if handover.own(method, name) in _places(method, name)
    ]
    lineage, world = hierarchy.readable(cls), cls.context.world
    modules = dict.fromkeys(each.module for each in lineage)
    others, is_partial = (
        ([], False) if name.startswith("_") else _modules_reading(name, cls, is_method)
    )
    modules |= dict.fromkeys(others)
    functions = (each for module in modules for each in words.functions(module, name, world))
    reads = (read for function in functions for read in _reads(function, name, cls))
    found = own + [each for each in reads if each.is_sure or not is_method]
    is_partial |= not is_method and _is_read_unseen(cls, name)
    called = "()" if is_method else ""
    return [
        replace(each, place=each.place + called)
        for each in found
        if not _only_describes(each.function)
    ], is_partial


def _modules_reading(name: str, cls: Class, is_method: bool) -> tuple[list[Module], bool]:
    """Where many read the name, as `.timeout`, only those that name the class.

    Also says whether one of the others tests the value.
    """
    read = rf"\.{name}\b(?!\s*=[^=])|getattr\([^()]*[\"']{name}[\"']"
    texts = words.files_matching(name, read, cls.module)
    if not is_method and len(texts) <= _FEW_MODULES:
        return words.modules_of(texts, cls.context.world), False
    named = re.compile(
        rf"\b(?:{'|'.join(each.name for each in hierarchy.readable(cls))})\b".encode()
    )
    tested = re.compile(rf"\.{name}(?<!\bself\.{name})\s+(?:or|is|if)\b".encode())
    paths = [path for path, text in texts.items() if named.search(text)]
    is_partial = any(tested.search(text) for path, text in texts.items() if path not in paths)
    return words.modules_of(paths, cls.context.world), is_partial and not is_method


def _only_describes(method: Function) -> bool:
    name, cls = method.node.name, method.receiver
    others = callees.methods_of(cls) if cls and name in _DESCRIBING else []
    callers = (
        each for each in others if each.context.module.source.spells(f"self.{name}(", each.node)
    )
    return name in _DESCRIBING and all(each.node.name in _DESCRIBING for each in callers)


def _is_read_unseen(cls: Class, name: str) -> bool:
    """Under a computed name, with the whole object, by position or by a pattern."""
    methods = (each for each in callees.methods_of(cls) if not _only_describes(each))
    for method in methods:
        source = method.context.module.source
        if any(source.spells(word, method.node) for word in _WHOLE_READS):
            return True
        if source.spells("getattr(", method.node) and _may_read_by_name(method.node, name):
            return True
    by_name = rf"attrgetter\([^)]*[\"']{name}[\"']"
    is_matched = cls.module.source.matches(rf"case {cls.name}\(")
    return (
        is_matched
        or hierarchy.kind_of(cls) == "namedtuple"
        or bool(words.files_matching(name, by_name, cls.module))
    )


def _may_read_by_name(method: bindings.FunctionNode, name: str) -> bool:
    own = bindings.positional_names(method)[:1]
    for node in ast.walk(method):
        match node:
            case ast.Call(ast.Name("getattr"), [ast.Name(owner), key, *_]) if owner in own:
                if not (isinstance(key, ast.Constant) or _is_other_name(key, method, name)):
                    return True
    return False


def _is_other_name(key: ast.expr, method: bindings.FunctionNode, name: str) -> bool:
    """As `each` is in `for each in ["role", "goal"]`."""
    loops = [
        each.iter
        for each in ast.walk(method)
        if isinstance(each, ast.For | ast.comprehension)
        and ast.unparse(each.target) == ast.unparse(key)
    ]
    listed = (each for loop in loops for each in getattr(loop, "elts", [loop]))
    return bool(loops) and all(isinstance(e, ast.Constant) and e.value != name for e in listed)


def of_constant(name: str, home: Module, world: World) -> list[Read]:
    """The functions that read a module's constant."""
    modules = words.modules_of(words.files_matching(name, rf"\b{name}\b", home), world)
    return [
        Read(function, place, True)
        for module in dict.fromkeys([home, *modules])
        for function in words.functions(module, name, world)
        for place in [*_places(function, name), *([] if binders(function, name) else [name])]
    ]


def _places(function: Function, name: str) -> list[str]:
    found = []
    for node in function.context.module.source.walk_to([name], function.node):
        match node:
            case ast.Attribute(attr=attr, ctx=ast.Load()) if attr == name:
                found.append(str(place_of(node)))
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(attr), *_]) if attr == name:
                found.append(str(place_of(ast.Attribute(owner, name))))
    return list(dict.fromkeys(found))


def _reads(function: Function, name: str, cls: Class) -> Iterator[Read]:
    related = {each.name for each in hierarchy.readable(cls)}
    annotations = {arg.arg: arg.annotation for arg, _ in bindings.parameters(function.node)}
    for place in _places(function, name):
        if handover.attribute_in(function, place):
            if function.receiver and _is_subclass(function.receiver, cls):
                yield Read(function, place, False)
        elif annotation := annotations.get(place.rpartition(".")[0]):
            named = set(re.findall(r"\w+", ast.unparse(annotation)))
            if named & related or named & {"Any", "object"}:
                yield Read(function, place, bool(named & related))
        else:
            yield Read(function, place, False)


def _is_subclass(other: Class, cls: Class) -> bool:
    with suppress(*NO_VALUE):
        return other != cls and cls in hierarchy.lineage(other)
    return True
