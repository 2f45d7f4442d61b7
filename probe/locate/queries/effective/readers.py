"""The functions of a package that read an attribute or a constant."""

import ast
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from probe.errors import WheelError
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.sources import SourceTree
from probe.locate.engine.values import Class
from probe.locate.queries.effective.code import NO_VALUE, Code, mentioning, methods, mro
from probe.python import syntax
from probe.python.index import Scope, per_scope

_FEW_MODULES = 10
_FILES_KEPT = 4000
_WHOLE_READS = ("vars(self)", "asdict(self", "self.model_dump(", "self.dict(", "**self.__dict__")
# By convention these copy, compare or write out an object, and bound nothing.
_DESCRIBING = {
    "__repr__", "__str__", "__eq__", "__hash__", "__reduce__", "__getstate__", "__copy__",
    "__deepcopy__", "copy", "to_dict", "as_dict", "to_json", "model_dump", "save",
}  # fmt: skip


@dataclass(frozen=True)
class Read:
    code: Code
    place: str
    is_sure: bool = True
    """False where the object may be of some other class."""


@dataclass(frozen=True)
class _Stamped:
    """Equal for a file that two releases share, which is then unpacked once."""

    path: str
    stamp: Hashable
    tree: SourceTree = field(compare=False)


@lru_cache(maxsize=_FILES_KEPT)
def _content(file: _Stamped) -> bytes:
    try:
        return file.tree.read(file.path)
    except WheelError as error:
        raise Unresolved(str(error)) from error


def content(tree: SourceTree, path: str) -> bytes:
    return _content(_Stamped(path, tree.stamp(path), tree))


@lru_cache(maxsize=2)
def _package(tree: SourceTree, top: str) -> dict[str, bytes]:
    paths = (each for each in tree.paths if each.endswith(".py") and each.startswith(f"{top}/"))
    return {path: content(tree, path) for path in sorted(paths)}


def _holding(text: str, home: Code) -> dict[str, bytes]:
    files, wanted = _package(home.module.tree, home.module.name.partition(".")[0]), text.encode()
    return {path: data for path, data in files.items() if wanted in data}


def count(text: str, home: Code) -> int:
    """How often it stands in the package."""
    return sum(data.count(text.encode()) for data in _holding(text, home).values())


def is_property(method: Scope) -> bool:
    return any(each.endswith("property") for each in method.decorators)


def of_constant(name: str, home: Code) -> list[Read]:
    reads = _reads(name, [home, *_modules(_holding(name, home), home)])
    return [e for e in reads if e.place != name or not e.code.scope.home(name).parent]


def of_attribute(cls: Class, name: str, *, is_method: bool) -> tuple[list[Read], bool]:
    """The reads, and whether some that may matter were passed over.

    Methods have common names, so only their sure callers count.
    """
    owners = mro(cls)
    own = [each for each in methods(owners) if not _only_describes(each)]
    found = [Read(e, f"self.{name}") for e in own if f"self.{name}" in _places(e, name)]
    files = {} if name.startswith("_") else _holding(name, owners[0])
    files = {path: data for path, data in files.items() if _may_read(data, name.encode())}
    is_partial = not is_method and any(_is_read_unseen(each, name) for each in own)
    if is_method or len(files) > _FEW_MODULES:
        # Where many read the name, as `.timeout`, only those that name the class are parsed.
        named = {p: d for p, d in files.items() if any(e.scope.name.encode() in d for e in owners)}
        passed = (data for path, data in files.items() if path not in named)
        is_partial |= not is_method and any(_tests(data, name) for data in passed)
        files = named
    for read in _reads(name, [*owners, *_modules(files, owners[0])]):
        is_sure = "." in read.place and _is_of(cls, read)
        if is_sure is not False and (is_sure or not is_method) and not _only_describes(read.code):
            found.append(Read(read.code, read.place, bool(is_sure)))
    by_position = any("NamedTuple" in map(syntax.last_name, _bases(e.scope)) for e in owners)
    is_matched = count(f"case {cls.name}(", owners[0]) or count(f'attrgetter("{name}"', owners[0])
    return found, is_partial or (not is_method and bool(by_position or is_matched))


def _bases(cls: Scope) -> list[ast.expr]:
    return cls.node.bases if isinstance(cls.node, ast.ClassDef) else []


def _may_read(data: bytes, name: bytes) -> bool:
    """Told from the text, since most files that hold the name only store it or pass it on."""
    after = (part[:3] for part in data.split(b"." + name)[1:])
    is_loaded = any(not (e[:1].isalnum() or e.startswith((b"_", b" = "))) for e in after)
    calls = (part.partition(b")")[0].replace(b"'", b'"') for part in data.split(b"getattr(")[1:])
    return is_loaded or any(b'"%s"' % name in each for each in calls)


def _tests(data: bytes, name: str) -> bool:
    tests = (f".{name} {word} ".encode() for word in ("or", "is", "if"))
    return any(data.count(each) > data.count(b"self" + each) for each in tests)


def _modules(paths: dict[str, bytes], home: Code) -> list[Code]:
    names = (path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in paths)
    return [Code.of_module(each, home.world) for each in map(home.world.find, names) if each]


def _reads(name: str, homes: list[Code]) -> Iterator[Read]:
    for home in {each.scope.file: each for each in homes}.values():
        functions = (_outermost(each.scope) for each in home.scope.file.mentioning(name))
        for function in map(home.inside, filter(None, dict.fromkeys(functions))):
            yield from (Read(function, place) for place in _places(function, name))


def _outermost(scope: Scope | None) -> Scope | None:
    """An inner function is followed from the one that defines it."""
    return scope and (_outermost(scope.parent) or (scope if scope.is_function else None))


def _nodes(function: Scope, word: str) -> Iterator[ast.AST]:
    for statement in mentioning(function, word):
        yield from statement.nodes
        for inner in statement.scopes.values():
            yield from _nodes(inner, word)


def _places(function: Code, name: str) -> list[str]:
    found = []
    for node in _nodes(function.scope, name):
        match node:
            case ast.Attribute(_, read, ast.Load()) | ast.Name(read, ast.Load()) if read == name:
                found.append(function.place(node))
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(read), *_]) if read == name:
                found.append(function.place(ast.Attribute(owner, name)))
    return list(dict.fromkeys(found))


def _is_of(cls: Class, read: Read) -> bool | None:
    """Whether the object that is read is one of the class. A subclass's may be."""
    code = read.code
    if code.receiver and code.own_attribute(read.place):
        with suppress(*NO_VALUE):
            return None if cls.scope in [each.scope for each in mro(code.receiver)[1:]] else False
        return None
    parameter = code.scope.parameters.get(read.place.rpartition(".")[0])
    if not (parameter and parameter.node.annotation):
        return None
    written = ast.unparse(parameter.node.annotation)
    named = set("".join(e if e.isalnum() or e == "_" else " " for e in written).split())
    if named & {each.scope.name for each in mro(cls)}:
        return True
    return None if named & {"Any", "object"} else False


def _only_describes(method: Code) -> bool:
    name, cls = method.scope.name, method.receiver
    others = methods(mro(cls)) if cls and name in _DESCRIBING else []
    callers = (each.scope.name for each in others if f"self.{name}(" in _text(each.scope))
    return name in _DESCRIBING and all(each in _DESCRIBING for each in callers)


@per_scope
def _text(function: Scope) -> str:
    return "\n".join(function.file.lines[function.line - 1 : syntax.end(function.body[-1].node)[0]])


def _is_read_unseen(method: Code, name: str) -> bool:
    """With the whole object, or under a computed name."""
    nodes = list(_nodes(method.scope, "getattr"))
    for node in nodes:
        match node:
            case ast.Call(ast.Name("getattr"), [ast.Name(method.self_name), key, *_]):
                if not (isinstance(key, ast.Constant) or _is_other_name(key, method.scope, name)):
                    return True
    return any(each in _text(method.scope) for each in _WHOLE_READS)


def _is_other_name(key: ast.expr, method: Scope, name: str) -> bool:
    """As `each` is in `for each in ["role", "goal"]`."""
    loops = (e for e in ast.walk(method.node) if isinstance(e, ast.For | ast.comprehension))
    sources = [each.iter for each in loops if ast.unparse(each.target) == ast.unparse(key)]
    listed = (e for s in sources for e in (s.elts if isinstance(s, ast.List | ast.Tuple) else [s]))
    return bool(sources) and all(isinstance(e, ast.Constant) and e.value != name for e in listed)
