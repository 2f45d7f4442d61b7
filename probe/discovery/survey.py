"""One pass over a wheel, a file at a time, which keeps names and no syntax."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from probe.discovery import definitions, entries, vocabulary
from probe.discovery.definitions import Definition
from probe.discovery.exports import ExportIndex
from probe.errors import WheelError
from probe.fetch.wheel import Wheel
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.sources import Sources
from probe.locate.engine.world import COMPILED_SUFFIXES, Module, World
from probe.python import syntax
from probe.python.index import File

_NOT_THE_PRODUCT = frozenset({"tests", "test", "examples", "_vendor", "vendored"})
_NAME = re.compile(r"[A-Za-z_]\w*")


@dataclass
class WheelSurvey:
    sites: list[tuple[str, Definition]] = field(default_factory=list)
    """Each with the name of its module."""
    skipped: list[str] = field(default_factory=list)
    exports: ExportIndex = field(default_factory=ExportIndex)
    has_code: bool = False
    """Whether a file that could be searched defines more than private names, such as a version."""
    imports: Counter[str] = field(default_factory=Counter)
    """How many modules import each name."""
    advertised: Counter[str] = field(default_factory=Counter)
    """How often the package's own description has each name."""
    tested: set[str] = field(default_factory=set)
    """The stems of the bounds that end a loop, or that something is compared with."""


def survey(wheel: Wheel) -> WheelSurvey:
    found = WheelSurvey(advertised=Counter(_NAME.findall(_description(wheel))))
    for path in sorted(wheel.paths):
        try:
            if module := _module(path, wheel):
                _add(module, found)
        except Unresolved as error:
            found.skipped.append(error.reason)
        except RecursionError:
            found.skipped.append(f"{path} is too deeply nested")
    compiled = [path for path in sorted(wheel.paths) if _is_extension(path)]
    found.skipped += [f"{path} is compiled code" for path in compiled]
    return found


def _is_extension(path: str) -> bool:
    return path.endswith(COMPILED_SUFFIXES) and "__pycache__" not in path


def _add(module: Module, found: WheelSurvey) -> None:
    scope, file = module.scope, module.file
    sites = list(dict.fromkeys([*definitions.written(scope), *entries.written(file)]))
    found.sites += [(module.name, each) for each in sites]
    found.tested |= set(map(vocabulary.stem, _tested(file)))
    public = (each for name, made in scope.bindings.items() if name[0] != "_" for each in made)
    found.has_code = found.has_code or bool(sites) or any(each.kind != "import" for each in public)
    imports = (e.node for e in file.mentioning("from") if isinstance(e.node, ast.ImportFrom))
    found.imports.update({alias.name for each in imports for alias in each.names})
    found.exports.add(module)
    file.close()


def _tested(file: File) -> Iterator[str]:
    """The bounds in `while n < limit`, `for _ in range(limit)` and `if n >= limit`."""
    bounds = set(filter(vocabulary.guess, file.words))
    for statement in {each for word in bounds for each in file.mentioning(word)}:
        for node in statement.nodes:
            match node:
                case (
                    ast.While(part)
                    | ast.Call(ast.Name("range"), [*_, part])
                    | ast.Compare(_, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], [*_, part])
                ):
                    yield from bounds.intersection(map(syntax.spelling, ast.walk(part)))


def _module(path: str, wheel: Wheel) -> Module | None:
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    is_module = path.endswith(".py") and all(part.isidentifier() for part in parts)
    if not is_module or _NOT_THE_PRODUCT.intersection(parts):
        return None
    # A cache of its own, as the file is closed after this one use.
    module = World([wheel], Sources()).module_at(path)
    return module if module and module.path == path else None


def _description(wheel: Wheel) -> str:
    for path in wheel.paths:
        if path.endswith(".dist-info/METADATA"):
            with suppress(WheelError):
                return wheel.read(path).decode(errors="replace").partition("\n\n")[2]
    return ""
