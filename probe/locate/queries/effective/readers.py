"""The functions of a package that read an attribute or a constant."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.guards.callees import context_at
from probe.locate.engine.outcomes import NO_VALUE, Unresolved
from probe.locate.engine.values import Class, Function
from probe.locate.engine.world import Module, World
from probe.locate.queries.effective.code import Code, methods, nodes_near, text
from probe.python.index import Scope

_FEW_MODULES = 10
_WHOLE_READS = ("vars(self)", "asdict(self", "self.model_dump(", "self.dict(", "**self.__dict__")
# By convention these copy, compare or write out an object, and bound nothing.
_DESCRIBING = {
    "__repr__", "__str__", "__eq__", "__hash__", "__reduce__", "__getstate__", "__copy__",
    "__deepcopy__", "copy", "to_dict", "as_dict", "to_json", "model_dump", "save",
}  # fmt: skip


@dataclass(frozen=True)
class Read:
    function: Function
    place: str
    is_sure: bool = True
    """False where the object may be of some other class."""


def of_constant(name: str, home: Module, world: World) -> list[Read]:
    reads = _reads(name, [home.path, *_files(name, home, world)], world)
    return [e for e in reads if e.place != name or not e.function.scope.home(name).parent]


def of_attribute(cls: Class, name: str, *, is_method: bool) -> tuple[list[Read], bool]:
    """The reads, and whether some that may matter were passed over.

    Methods have common names, so only their sure callers count.
    """
    owners, world, place = hierarchy.readable(cls), cls.world, f"self.{name}"
    own = [each for each in methods(cls) if not _only_describes(each)]
    found = [Read(each, place) for each in own if place in _places(each, name)]
    files = {} if name.startswith("_") else _files(name, cls.module, world)
    is_partial = any(f'attrgetter("{name}"'.encode() in each for each in files.values())
    files = {path: data for path, data in files.items() if _may_read(data, name.encode())}
    paths = list(files)
    if is_method or len(files) > _FEW_MODULES:
        # Where many read the name, as `.timeout`, only those that name the class are parsed.
        paths = [path for path in files if any(e.name.encode() in files[path] for e in owners)]
        is_partial |= any(_tests(files[path], name) for path in files if path not in paths)
    for read in _reads(name, [*(each.module.path for each in owners), *paths], world):
        is_sure = "." in read.place and _is_of(cls, read)
        if (is_sure or (is_sure is None and not is_method)) and not _only_describes(read.function):
            found.append(Read(read.function, read.place, bool(is_sure)))
    is_partial |= any(_reads_unseen(each.scope, name) for each in own)
    # These read it by position.
    is_partial |= hierarchy.kind_of(cls) == "namedtuple"
    is_partial |= cls.module.file.mentions(f"case {cls.name}(")
    return found, is_partial and not is_method


def _files(name: str, home: Module, world: World) -> dict[str, bytes]:
    found = world.mentioning(name, home)
    if unread := [each.path for each in found if each.content is None and "/." not in each.path]:
        raise Unresolved(f"{unread[0]} cannot be read")
    return {each.path: each.content or b"" for each in found}


def _may_read(data: bytes, name: bytes) -> bool:
    """Told from the text, since most files that hold the name only store it or pass it on."""
    after = (part[:3] for part in data.split(b"." + name)[1:])
    is_loaded = any(not (e[:1].isalnum() or e.startswith((b"_", b" = "))) for e in after)
    calls = (part.partition(b")")[0].replace(b"'", b'"') for part in data.split(b"getattr(")[1:])
    return is_loaded or any(b'"%s"' % name in each for each in calls)


def _tests(data: bytes, name: str) -> bool:
    tests = (f".{name} {word} ".encode() for word in ("or", "is", "if"))
    return any(data.count(each) > data.count(b"self" + each) for each in tests)


def _reads(name: str, paths: list[str], world: World) -> Iterator[Read]:
    for module in filter(None, map(world.module_at, dict.fromkeys(paths))):
        scopes = (_outermost(each.scope) for each in module.scope.file.mentioning(name))
        for scope in filter(None, dict.fromkeys(scopes)):
            if function := context_at(scope.body[0], module, world).function:
                yield from (Read(function, place) for place in _places(function, name))


def _outermost(scope: Scope | None) -> Scope | None:
    """An inner function is followed from the one that defines it."""
    return scope and (_outermost(scope.parent) or (scope if scope.is_function else None))


def _places(function: Function, name: str) -> list[str]:
    found: list[ast.AST] = []
    for node in nodes_near(function.scope, name):
        match node:
            case ast.Attribute(_, read, ast.Load()) | ast.Name(read, ast.Load()) if read == name:
                found.append(node)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(read), *_]) if read == name:
                found.append(ast.Attribute(owner, name))
    return list(dict.fromkeys(map(Code(function.entered(None).end).place, found))) if found else []


def _is_of(cls: Class, read: Read) -> bool | None:
    """Whether the object that is read is one of the class. A subclass's may be."""
    function, holder = read.function, read.place.rpartition(".")[0]
    if function.receiver and holder == "self":
        with suppress(*NO_VALUE):
            return None if cls in hierarchy.readable(function.receiver)[1:] else False
        return None
    parameter = function.scope.parameters.get(holder)
    if not (parameter and parameter.node.annotation):
        return None
    written = ast.unparse(parameter.node.annotation)
    named = set("".join(e if e.isalnum() or e == "_" else " " for e in written).split())
    if named & {each.name for each in hierarchy.readable(cls)}:
        return True
    return None if named & {"Any", "object"} else False


def _only_describes(method: Function) -> bool:
    name, cls = method.scope.name, method.receiver
    others = methods(cls) if cls and name in _DESCRIBING else []
    callers = (each.scope.name for each in others if f"self.{name}(" in text(each.scope))
    return name in _DESCRIBING and all(each in _DESCRIBING for each in callers)


def _reads_unseen(method: Scope, name: str) -> bool:
    """With the whole object, or under a computed name."""
    for node in nodes_near(method, "getattr"):
        match node:
            case ast.Call(ast.Name("getattr"), [ast.Name(method.receiver), key, *_]):
                if not (isinstance(key, ast.Constant) or _is_other_name(key, method, name)):
                    return True
    return any(each in text(method) for each in _WHOLE_READS)


def _is_other_name(key: ast.expr, method: Scope, name: str) -> bool:
    """As `each` is in `for each in ["role", "goal"]`."""
    loops = (e for e in ast.walk(method.node) if isinstance(e, ast.For | ast.comprehension))
    sources = [each.iter for each in loops if ast.unparse(each.target) == ast.unparse(key)]
    listed = (e for s in sources for e in (s.elts if isinstance(s, ast.List | ast.Tuple) else [s]))
    return bool(sources) and all(isinstance(e, ast.Constant) and e.value != name for e in listed)
