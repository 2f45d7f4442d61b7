"""A project's files, and which of them an import or a search leads to."""

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from probe.python.calls import components
from probe.python.index import STAR, Binding, File, Scope, Statement
from probe.usage.project.files import ProjectFile, is_test

_INIT = "__init__.py"
# To search this many takes less than to parse them all for their imports.
_FEW_FILES = 20


class Project:
    def __init__(self, paths: Iterable[str]) -> None:
        self.files = {path: ProjectFile(path) for path in sorted(paths)}
        self._folders: set[str] = set()
        self._named: dict[str, list[str]] = {}
        for path in self.files:
            folder, name = os.path.split(path)
            if name.endswith(".py"):
                stem = folder if name == _INIT else path[:-3]
                self._named.setdefault(os.path.basename(stem), []).append(stem)
            while folder not in self._folders:
                self._folders.add(folder)
                folder = os.path.dirname(folder)
        self._tops = {*self._named, *map(os.path.basename, self._folders)}
        self._search = cache(self._stems)
        self.uses = cache(lambda definition: list(self._uses(definition)))
        self._aliases = cache(lambda file: [e.alias for e in self._imported_names(file) if e.alias])
        self.having, self.functions = cache(self._having), cache(self._functions)
        self.defines = cache(lambda name: any(name in e.may_define for e in self.having(name)))
        self.stores = cache(lambda name: any(name in e.may_store for e in self.having(name)))
        self.mentioning, self.imports = cache(self._mentioning), cache(self._imports)

    @cached_property
    def tests(self) -> set[File]:
        root = os.path.commonpath([os.path.dirname(each) for each in self.files] or [os.sep])
        return {file for path, file in self.files.items() if is_test(path[len(root) :])}

    def _having(self, word: str, home: File | None = None) -> list[ProjectFile]:
        """The files with the word. Tests are no part of the program, and count only for tests."""
        found = self._by_word.get(word, [])
        if home in self.tests:
            return found
        found = [each for each in found if each not in self.tests]
        if home and len(found) > _FEW_FILES:
            return [each for each in found if self.programs[each] is self.programs[home]]
        return found

    @cached_property
    def _by_word(self) -> dict[str, list[ProjectFile]]:
        found = defaultdict(list)
        for file in self.files.values():
            for word in file.words:
                found[word].append(file)
        return found

    @cached_property
    def programs(self) -> dict[File, list[File]]:
        """The files that imports join, in either direction. No object passes between two sets."""
        joined: dict[File, set[File]] = {each: set() for each in self.files.values()}
        for file in joined.keys() - self.tests:
            for other in self.imports(file):
                joined[file].add(other)
                joined[other].add(file)
        return {file: group for group in components(joined, joined.__getitem__) for file in group}

    def _uses(self, definition: Scope) -> Iterator[tuple[str, Statement]]:
        """The statements that may use a function or class, each with the name that it has there."""
        name, home = definition.name, definition.file
        is_local = definition.parent and definition.parent.is_function
        for file in [home] if is_local else self._seeing(definition):
            yield from ((name, each) for each in file.mentioning(f".{name}"))
            aliases = () if definition.owner else self._aliases(file)
            names = {each.asname or name for each in aliases if each.name in (name, STAR)}
            for word in sorted(names | {name} if file is home else names):
                yield from ((word, each) for each in self.mentioning(word, file))

    def _seeing(self, definition: Scope) -> list[ProjectFile]:
        """The files that may use a function or class by its name, told without parsing them.

        Outside a class, it takes an import that names its module, or one that passes it on.
        """
        having = self.having(definition.name, definition.file)
        if definition.owner:
            return [e for e in having if e is definition.file or e.mentions(f".{definition.name}")]
        found = [definition.file]
        for file in found:
            folder, name = os.path.split(file.path)
            module = os.path.basename(folder) if name == _INIT else name.removesuffix(".py")
            inside = folder + os.sep if name == _INIT else file.path
            named = (e for e in self.having(module, file) if e.mentions("import *"))
            for other in (each for each in (*having, *named) if each not in found):
                found += [other] * (module in other.words or other.path.startswith(inside))
        return [each for each in having if each in found]

    def has_word(self, word: str) -> bool:
        return word in self._by_word

    def imports_library(self, package: str) -> bool:
        statements = (
            e for file in self._by_word.get(package, ()) for e in self.mentioning(package, file)
        )
        names = (
            origin(e)[0] or one.alias.name for e in statements for one in e.bindings if one.alias
        )
        return any(each.partition(".")[0] == package for each in names)

    def _mentioning(self, word: str, file: File) -> list[Statement]:
        return file.mentioning(word) if word in file.words else []

    def _functions(self, name: str, home: File | None) -> list[Scope]:
        files = (each for each in self.having(name, home) if name in each.may_define)
        found = (each.defined for file in files for each in self.mentioning(name, file))
        return [each for each in found if each and each.is_function and each.name == name]

    def search(self, word: str, home: File | None = None) -> Iterator[Statement]:
        for file in self.having(word, home):
            yield from self.mentioning(word, file)

    def _imported_names(self, file: File) -> Iterator[Binding]:
        return (each for one in self.mentioning("import", file) for each in one.bindings)

    def _imports(self, file: File) -> set[File]:
        """The project's files that it imports, anywhere in it."""
        found: set[File] = set()
        for binding in self._imported_names(file):
            if alias := binding.alias:
                module, level = origin(binding.statement)
                for name in (module, f"{module}.{alias.name}".strip(".")):
                    found.update(filter(None, map(self.at, self.modules(file, name, level))))
        return found

    def with_imported(self, files: Iterable[File]) -> set[File]:
        """The files, and those that they import at any remove."""
        pending = list(found := set(files))
        for file in pending:
            pending += (fresh := self.imports(file) - found)
            found |= fresh
        return found

    def imported(self, importer: File, name: str, level: int) -> File | None:
        return next(filter(None, map(self.at, self.modules(importer, name, level))), None)

    def at(self, stem: str) -> ProjectFile | None:
        """A module's file, from its path without a suffix."""
        return self.files.get(f"{stem}{os.sep}{_INIT}") or self.files.get(f"{stem}.py")

    def exists(self, stem: str) -> bool:
        return stem in self._folders or f"{stem}.py" in self.files

    def modules(self, importer: File, name: str, level: int = 0) -> list[str]:
        """The project's modules that an import may mean, the likeliest first."""
        if not (level or (name and name.partition(".")[0] in self._tops)):
            return []
        found = self._search(os.path.dirname(importer.path), name, level)
        return found if level else [stem for stem in found if self.at(stem) is not importer]

    def _stems(self, folder: str, name: str, level: int) -> list[str]:
        """Nothing says what is on the path, so each folder above may be, and then any other."""
        parts, above = name.split(".") if name else [], [folder]
        while os.path.dirname(above[-1]) != above[-1]:
            above.append(os.path.dirname(above[-1]))
        if level:
            stems = (os.path.join(each, *parts) for each in above[level - 1 : level])
            return list(filter(self.exists, stems))
        # A package's own folder is on the path only when a file of it is run as a script.
        packages = [each for each in above if os.path.join(each, _INIT) in self.files]
        roots = [each for each in above if each not in packages]
        ending = os.sep + os.sep.join(parts)
        if parts[0] in sys.stdlib_module_names:
            # `import os` is not of an `os.py` that lies somewhere in the project.
            return list(filter(self.exists, (each + ending for each in roots)))
        near = [e + more + ending for e in (*roots, *packages) for more in ("", f"{os.sep}src")]
        far = [
            stem
            for stem in self._named.get(parts[-1], ())
            if stem.endswith(ending)
            and os.path.join(stem.removesuffix(ending), _INIT) not in self.files
        ]
        return list(dict.fromkeys([*filter(self.exists, near), *(far if len(far) == 1 else ())]))


def origin(statement: Statement) -> tuple[str, int]:
    """The module and level of a `from ... import`. Blank for a plain `import`."""
    node = statement.node
    return (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
