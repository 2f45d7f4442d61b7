"""One file of a project: its text, and on first use its statements and scopes."""

from __future__ import annotations

import ast
import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from probe import limits
from probe.errors import InputError
from probe.files import read_text
from probe.python import source
from probe.usage.project import notebooks
from probe.usage.project.syntax import FunctionDef, blocks, head_of, last_name

_PLAIN = {ast.Expr, ast.Return, ast.Raise, ast.Pass, ast.Break, ast.Continue, ast.Assert}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPOUND = (
    ast.If,
    ast.Try,
    ast.For,
    ast.With,
    ast.While,
    ast.AsyncFor,
    ast.AsyncWith,
    ast.Match,
    ast.TryStar,
)
_IN_A_WORD = re.compile(r"\w")
_CODING = re.compile(rb"(?:[^\n]*\n)??[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_NOT_IN_WORDS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) == "_")}


@dataclass(eq=False)
class Namespace:
    """A module, class or function, with the names that it binds."""

    node: ast.Module | ast.ClassDef | FunctionDef
    code: CodeFile
    made: Stmt | None
    """The statement that defines it."""
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    outer: set[str] = field(default_factory=set)
    """The names that it declares `global` or `nonlocal`."""
    statements: list[Stmt] = field(default_factory=list)

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "")

    @property
    def parent(self) -> Namespace | None:
        return self.made.scope if self.made else None

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, FunctionDef)

    @property
    def owner(self) -> Namespace | None:
        """The class of a method."""
        return self.parent if self.parent and self.parent.is_class else None

    @cached_property
    def parameters(self) -> dict[str, tuple[ast.arg, ast.expr | None]]:
        """Each with its default. `*args` and `**kwargs` are left out."""
        if not isinstance(self.node, FunctionDef):
            return {}
        args = self.node.args
        ordered = [*args.posonlyargs, *args.args]
        defaults = [*[None] * (len(ordered) - len(args.defaults)), *args.defaults]
        pairs = zip([*ordered, *args.kwonlyargs], [*defaults, *args.kw_defaults], strict=True)
        return {arg.arg: (arg, default) for arg, default in pairs}

    @cached_property
    def marks(self) -> set[str]:
        """The last names of its decorators."""
        return {last_name(each) for each in getattr(self.node, "decorator_list", ())}

    @property
    def receiver(self) -> str | None:
        """What a method calls its `self` or `cls`."""
        is_bound = self.is_function and self.owner and "staticmethod" not in self.marks
        return next(iter(self.parameters), None) if is_bound else None


@dataclass(eq=False)
class Stmt:
    node: ast.stmt
    scope: Namespace
    parent: Stmt | None
    """The compound statement around it, in the same scope."""
    block: list[ast.stmt]
    inner: Namespace | None = None
    """What a `def` or a `class` defines."""

    @property
    def around(self) -> Iterator[Stmt]:
        """Itself, and then the statements that hold it."""
        statement: Stmt | None = self
        while statement:
            yield statement
            statement = statement.parent

    @cached_property
    def head(self) -> list[ast.AST]:
        """Its own nodes, without those of its blocks. Inner ones come after outer ones."""
        return head_of(self.node)

    @cached_property
    def inner_variables(self) -> list[ast.AST]:
        """Its lambdas' parameters and its comprehensions, which a look at the text rules out."""
        body = getattr(self.node, "body", None)
        last = body[0].lineno if body else self.node.end_lineno
        text = " ".join(self.scope.code.lines[self.node.lineno - 1 : last])
        if "lambda" not in text and text.count("for") <= isinstance(self.node, ast.For):
            return []
        return [each for each in self.head if isinstance(each, ast.arg | ast.comprehension)]

    @cached_property
    def calls(self) -> list[ast.Call]:
        """In the order in which they are made."""
        made = (node for node in self.head if isinstance(node, ast.Call))
        return sorted(made, key=lambda call: (call.end_lineno, call.end_col_offset))


@dataclass(frozen=True, eq=False)
class Binding:
    statement: Stmt
    value: ast.expr | ast.alias | None
    """None where it is not one expression's value, as for `n += 1`."""
    steps: tuple[int | None, ...] = ()
    """The way from the value to the target: a position, or None for any item."""


class CodeFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.problems: list[str] = []
        self.statements: dict[ast.stmt, Stmt] = {}
        self.stores: dict[str, list[tuple[ast.Attribute, Binding]]] = {}
        """The assignments to attributes, by name."""
        self.stars: list[Stmt] = []
        self._places: list[tuple[int, int]] = []
        self._starts: list[int] = []
        self._ordered: list[Stmt] = []

    @cached_property
    def text(self) -> str:
        path = Path(self.path)
        is_notebook = path.suffix.lower() == ".ipynb"
        try:
            most = limits.NOTEBOOK_BYTES if is_notebook else limits.MEMBER_BYTES
            if not path.is_file():
                raise InputError("is not a plain file")
            if path.stat().st_size > most:
                raise InputError(f"is larger than {most // limits.MIB} MiB")
            return self._joined(notebooks.cells(read_text(path))) if is_notebook else _read(path)
        except (InputError, OSError) as error:
            self.problems.append(str(error).removeprefix(f"{path}: "))
            return ""

    @cached_property
    def words(self) -> set[str]:
        return set(self.text.translate(_NOT_IN_WORDS).split())

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        parsed = parse(self.text)
        if isinstance(parsed, str):
            self.problems.append(f"cannot be parsed: {parsed}")
            return ast.Module([], [])
        return parsed

    @property
    def is_readable(self) -> bool:
        """Whether any of it could be parsed. Asking fills `problems`."""
        return bool(self.tree.body) or not self.problems

    @cached_property
    def module(self) -> Namespace:
        module = Namespace(self.tree, self, None)
        self._index(self.tree.body, module, None)
        return module

    def place(self, line: int) -> tuple[int, int | None]:
        """The line in the file as it is saved, and the cell of a notebook."""
        return self._places[line - 1] if self._places else (line, None)

    def spelling(self, word: str) -> list[Stmt]:
        """The innermost statements in whose lines the word stands."""
        text, at, found = self.text, -1, []
        while (at := text.find(word, at + 1)) >= 0:
            beside = text[max(at - 1, 0) : at] + text[at + len(word) : at + len(word) + 1]
            if not _IN_A_WORD.search(beside):
                found.append(at)
        return self.holding(found)

    def holding(self, places: Iterable[int]) -> list[Stmt]:
        """The innermost statements at these places of the text. Without any, nothing is parsed."""
        found: dict[Stmt, None] = {}
        counted, line = 0, 1
        for at in places:
            if self.module.statements:
                line, counted = line + self.text.count("\n", counted, at), at
                last = bisect_right(self._starts, line) - 1
                first = bisect_right(self._starts, self._starts[max(last, 0)] - 1)
                found |= dict.fromkeys(self._ordered[first : last + 1])
        return list(found)

    def _joined(self, cells: list[notebooks.Cell]) -> str:
        lines = []
        for cell in cells:
            tried = (cell.lines, notebooks.as_python(cell.lines))
            texts = (textwrap.dedent("\n".join(each)) for each in tried)
            problem = None
            for text in texts:
                if not isinstance(problem := parse(text), str):
                    lines += text.split("\n")
                    self._places += [(place, cell.number) for place in cell.places]
                    break
            else:
                self.problems.append(f"cell {cell.number} cannot be parsed: {problem}")
        return "\n".join(lines)

    def _index(self, block: list[ast.stmt], scope: Namespace, parent: Stmt | None) -> None:
        for node in block:
            statement = self.statements[node] = Stmt(node, scope, parent, block)
            scope.statements.append(statement)
            self._starts.append(node.lineno)
            self._ordered.append(statement)
            if type(node) in _PLAIN:
                continue
            self._bind_all(statement)
            if isinstance(node, _DEFINITIONS):
                self._starts[-1] = min(each.lineno for each in (node, *node.decorator_list))
                statement.inner = Namespace(node, self, statement)
                self._index(node.body, statement.inner, None)
            elif isinstance(node, _COMPOUND):
                for inner in blocks(node):
                    self._index(inner, scope, statement)

    def _bind_all(self, statement: Stmt) -> None:
        match statement.node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._bind(target, Binding(statement, value))
            case ast.AnnAssign(target, _, value):
                self._bind(target, Binding(statement, value))
            case ast.AugAssign(target):
                self._bind(target, Binding(statement, None))
            case ast.For(target, items) | ast.AsyncFor(target, items):
                self._bind(target, Binding(statement, items, (None,)))
            case ast.With(items) | ast.AsyncWith(items):
                for item in items:
                    self._bind(item.optional_vars, Binding(statement, item.context_expr))
            case ast.Import(names) | ast.ImportFrom(_, names):
                self._bind_imports(names, statement)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self._bind(ast.Name(name), Binding(statement, None))
            case ast.Global(declared) | ast.Nonlocal(declared):
                statement.scope.outer.update(declared)
            case ast.If() | ast.While() if ":=" in self.text:
                for node in (each for each in statement.head if isinstance(each, ast.NamedExpr)):
                    self._bind(node.target, Binding(statement, node.value))

    def _bind_imports(self, names: list[ast.alias], statement: Stmt) -> None:
        for alias in names:
            name = alias.asname or alias.name.partition(".")[0]
            self._bind(ast.Name(name), Binding(statement, alias))
            if name == "*":
                self.stars.append(statement)

    def _bind(self, target: ast.expr | None, binding: Binding) -> None:
        match target:
            case ast.Name(name):
                scope = binding.statement.scope
                if name in scope.outer:
                    while scope.parent and (name in scope.outer or name not in scope.bindings):
                        scope = scope.parent
                scope.bindings.setdefault(name, []).append(binding)
            case ast.Attribute(_, name):
                self.stores.setdefault(name, []).append((target, binding))
            case ast.Tuple(parts) | ast.List(parts):
                is_plain = not any(isinstance(part, ast.Starred) for part in parts)
                for at, part in enumerate(parts):
                    value = binding.value if is_plain else None
                    inner = part.value if isinstance(part, ast.Starred) else part
                    self._bind(inner, Binding(binding.statement, value, (*binding.steps, at)))


def parse(text: str) -> ast.Module | str:
    try:
        return source.parse(text)
    except source.Unreadable as error:
        return str(error).removeprefix("cannot be parsed: ")


def _read(path: Path) -> str:
    """As Python would, where a comment names the encoding, and else as any saved text."""
    data = path.read_bytes()
    named = _CODING.match(data[:400])
    try:
        text = data.decode(named[1].decode() if named else "utf-8-sig")
    except (ValueError, LookupError):
        return read_text(path)
    if "\0" in text:
        return read_text(path)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
