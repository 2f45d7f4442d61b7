"""One file's scopes, statements and bindings. A scope is indexed on first use."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Literal, TypeVar, cast

from probe.python import syntax
from probe.python.source import Source
from probe.python.syntax import Clause, Comprehension, Definition, FunctionDef, Position

STAR = "*"
"""The name that `from module import *` is indexed under."""

Selectors = tuple[int | None, ...]
"""The indices from a value to the part that a target gets, with None for any item.

In `for _, b in pairs`, those of `b` are `(None, 1)`.
"""
Kind = Literal["assign", "augment", "with", "import", "define", "delete", "other"]
_Fact = TypeVar("_Fact")
_SCOPES = Definition | ast.Lambda


class File(Source):
    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data)
        self.parts: list[object] = []
        """Its scopes, statements and flow graphs so far, whose reference cycles `close` breaks."""
        self._mentioning: dict[str, list[Statement]] = {}

    def close(self) -> None:
        """Breaks its reference cycles, far faster than the collector. It is then unusable."""
        for part in (*self.parts, self):
            vars(part).clear()

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.tree, self, None)

    def mentioning(self, word: str) -> list[Statement]:
        """The statements, at any depth, that have the word on a line of their head."""
        if word not in self._mentioning:
            lines = dict.fromkeys(self.lines_with(word))
            found = (each for line in lines for each in self.scope.on_line(line))
            self._mentioning[word] = list(dict.fromkeys(found))
        return self._mentioning[word]

    @cached_property
    def walrus_lines(self) -> list[int]:
        """Where it may have a `:=`. Elsewhere, indexing need not look inside expressions."""
        lines = self.lines if ":=" in self.text else ()
        return [number for number, line in enumerate(lines, 1) if ":=" in line]

    @cached_property
    def declaring(self) -> dict[str, list[Scope]]:
        """By name, the scopes that declare it `global` or `nonlocal`."""
        found: dict[str, list[Scope]] = {}
        for each in (*self.mentioning("global"), *self.mentioning("nonlocal")):
            for name in each.node.names if isinstance(each.node, ast.Global | ast.Nonlocal) else ():
                found.setdefault(name, []).append(each.scope)
        return found


@dataclass(eq=False, slots=True)
class Binding:
    """What gives a value to a name, or to an attribute or item."""

    statement: Statement
    target: ast.expr
    kind: Kind
    value: ast.expr | None = None
    """For `n += 1`, it is `n + 1`."""
    selectors: Selectors = ()
    alias: ast.alias | None = None
    """For an import."""
    after: Position | None = None
    """Where it takes effect within its own statement, as `:=` does."""
    is_conditional: bool = False
    """Whether its statement can run without it: `a or (b := 1)`."""


@dataclass(frozen=True)
class Parameter:
    node: ast.arg
    kind: Literal["positional", "keyword", "*", "**"]
    default: ast.expr | None = None


@dataclass(eq=False)
class Statement:
    """A statement's head, without its blocks. An `except` or a `case` is one too."""

    node: Clause
    scope: Scope
    parent: Statement | None
    """The compound statement around it, in the same scope."""
    field: str
    """The parent's block that holds it, such as `orelse`."""

    def __post_init__(self) -> None:
        self.blocks: dict[str, list[Statement]] = {}
        self.bindings: list[Binding] = []

    @property
    def line(self) -> int:
        return (
            syntax.start(self.node)[0]
            if isinstance(self.node, ast.match_case)
            else self.node.lineno
        )

    @property
    def around(self) -> Iterator[Statement]:
        """Itself, and then the statements that hold it."""
        statement: Statement | None = self
        while statement:
            yield statement
            statement = statement.parent

    def within(self, *fields: str) -> Iterator[Statement]:
        """The statements of these blocks, or of all, at any depth."""
        for name in fields or self.blocks:
            for each in self.blocks[name]:
                yield each
                yield from each.within()

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return syntax.evaluated(self.node)

    @cached_property
    def calls(self) -> list[ast.Call]:
        """In the order in which they are made."""
        calls = [each for each in self.nodes if type(each) is ast.Call]
        return sorted(calls, key=syntax.end) if len(calls) > 1 else calls

    @cached_property
    def comprehensions(self) -> list[Comprehension]:
        return [each for each in self.nodes if isinstance(each, Comprehension)]

    @cached_property
    def scopes(self) -> dict[ast.AST, Scope]:
        """What it defines: a class or function, and its lambdas."""
        made = (each for each in self.nodes if isinstance(each, _SCOPES))
        return {each: Scope(each, self.scope.file, self) for each in made}

    @property
    def defined(self) -> Scope | None:
        return self.scopes[self.node] if isinstance(self.node, Definition) else None

    def in_comprehension(self, use: ast.Name) -> Binding | None:
        """The comprehension's variable that a name means here, which hides any other."""
        for whole in reversed(self.comprehensions):
            if syntax.start(whole) <= syntax.start(use) < syntax.end(whole):
                for clause in reversed(whole.generators):
                    is_source = (
                        syntax.start(clause.iter) <= syntax.start(use) < syntax.end(clause.iter)
                    )
                    for each in _unpack(self, clause.target, "assign", clause.iter, (None,)):
                        if syntax.dotted_name(each.target) == use.id and not is_source:
                            return each
        return None


class Scope:
    """A module, class, function or lambda."""

    def __init__(
        self, node: ast.Module | Definition | ast.Lambda, file: File, definition: Statement | None
    ) -> None:
        self.node, self.file, self.definition = node, file, definition
        self.parent = definition.scope if definition else None
        self.name = node.name if isinstance(node, Definition) else "lambda" if definition else ""
        self.line = 1 if isinstance(node, ast.Module) else node.lineno
        self.is_class = isinstance(node, ast.ClassDef)
        self.is_function = isinstance(node, FunctionDef | ast.Lambda)
        self.facts: dict[object, object] = {}
        file.parts.append(self)

    @property
    def owner(self) -> Scope | None:
        """The class of a method."""
        is_method = self.parent and self.parent.is_class and isinstance(self.node, FunctionDef)
        return self.parent if is_method else None

    @cached_property
    def decorators(self) -> set[str]:
        """The last name of each: `cache` for `@functools.cache`."""
        written = self.node.decorator_list if isinstance(self.node, Definition) else []
        return set(map(syntax.last_name, written))

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        if not isinstance(self.node, FunctionDef | ast.Lambda):
            return {}
        spec = self.node.args
        ordered = [*spec.posonlyargs, *spec.args]
        defaults = [*[None] * (len(ordered) - len(spec.defaults)), *spec.defaults]
        found = [Parameter(e, "positional", d) for e, d in zip(ordered, defaults, strict=True)]
        named = zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
        found += [Parameter(each, "keyword", default) for each, default in named]
        found += [Parameter(spec.vararg, "*")] if spec.vararg else []
        found += [Parameter(spec.kwarg, "**")] if spec.kwarg else []
        return {each.node.arg: each for each in found}

    @cached_property
    def receiver(self) -> str | None:
        """What a method calls its `self` or `cls`."""
        first = next(iter(self.parameters.values()), None)
        is_bound = self.owner and "staticmethod" not in self.decorators
        return first.node.arg if is_bound and first and first.kind == "positional" else None

    @cached_property
    def body(self) -> list[Statement]:
        if isinstance(self.node, ast.Lambda):
            returned = ast.copy_location(ast.Return(self.node.body), self.node.body)
            return self._index([returned], None, "body")
        return self._index([*self.node.body], None, "body")

    def _index(self, block: list[Clause], parent: Statement | None, field: str) -> list[Statement]:
        found = [Statement(each, self, parent, field) for each in block]
        self.file.parts += found
        walrus_lines = self.file.walrus_lines
        for statement in found:
            inline = _walrus_bindings(statement, walrus_lines) if walrus_lines else ()
            statement.bindings = [*inline, *_bindings(statement)]
            for name, inner in syntax.blocks(statement.node).items():
                statement.blocks[name] = self._index(inner, statement, name) if inner else []
        return found

    @cached_property
    def statements(self) -> list[Statement]:
        """In source order, without those of inner scopes."""
        return [each for top in self.body for each in (top, *top.within())]

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        """Its bindings of plain names, in source order. `home` says which scope owns each name."""
        found: dict[str, list[Binding]] = {}
        for binding in (each for statement in self.statements for each in statement.bindings):
            if isinstance(binding.target, ast.Name):
                found.setdefault(binding.target.id, []).append(binding)
        return found

    @cached_property
    def _declared(self) -> dict[str, ast.Global | ast.Nonlocal]:
        nodes = (e.node for e in self.statements if isinstance(e.node, ast.Global | ast.Nonlocal))
        return {name: each for each in nodes for name in each.names}

    def home(self, name: str) -> Scope:
        """The scope that a name used here resolves to, by Python's rules. By default the module."""
        scope = self
        while scope.parent:
            if scope is self or not scope.is_class:
                if isinstance(declared := scope._declared.get(name), ast.Global):
                    return self.file.scope
                if not declared and (name in scope.bindings or name in scope.parameters):
                    break
            scope = scope.parent
        return scope

    def rebindings(self, name: str) -> list[Binding]:
        """The bindings of its variable that inner scopes make through `global` or `nonlocal`."""
        declaring = self.file.declaring.get(name, ())
        inner = (each for each in declaring if each is not self and each.home(name) is self)
        return [binding for each in inner for binding in each.bindings.get(name, ())]

    def nested(self) -> Iterator[Scope]:
        """Itself, and every scope inside it."""
        yield self
        for statement in self.statements:
            for inner in statement.scopes.values():
                yield from inner.nested()

    @cached_property
    def _starts(self) -> list[Position]:
        return [syntax.start(each.node) for each in self.statements]

    def statement_at(self, position: Position) -> Statement:
        """The last of this scope's own statements that starts at or before the position."""
        return self.statements[max(bisect_right(self._starts, position) - 1, 0)]

    def on_line(self, line: int) -> Iterator[Statement]:
        """The statements that may have a part on the line, those of inner scopes too."""
        first, last = bisect_left(self._starts, (line, 0)), bisect_left(self._starts, (line + 1, 0))
        for statement in self.statements[first and first - 1 : last]:
            if syntax.end(statement.node)[0] >= line:
                yield statement
                for inner in statement.scopes.values():
                    # Most names stand in signatures, for which the body need not be indexed.
                    node = inner.node
                    if not isinstance(node, Definition) or syntax.start(node.body[0])[0] <= line:
                        yield from inner.on_line(line)


def per_scope(compute: Callable[[Scope], _Fact]) -> Callable[[Scope], _Fact]:
    """Caches a function of a scope in the scope itself, so that it is freed with the file."""

    @wraps(compute)
    def cached(scope: Scope) -> _Fact:
        if compute not in scope.facts:
            scope.facts[compute] = compute(scope)
        return cast(_Fact, scope.facts[compute])

    return cached


def _bindings(statement: Statement) -> Iterator[Binding]:
    match node := statement.node:
        case ast.Assign(targets, value):
            for target in targets:
                yield from _unpack(statement, target, "assign", value)
        case ast.AnnAssign(target, _, value) if value:
            yield Binding(statement, target, "assign", value)
        case ast.AugAssign(target, operator, value):
            whole = ast.copy_location(ast.BinOp(target, operator, value), node)
            yield Binding(statement, target, "augment", whole)
        case ast.For(target, items) | ast.AsyncFor(target, items):
            yield from _unpack(statement, target, "assign", items, (None,))
        case ast.With(items) | ast.AsyncWith(items):
            for item in items:
                if item.optional_vars:
                    made = _unpack(statement, item.optional_vars, "with", item.context_expr)
                    yield from (replace(each, after=syntax.end(each.target)) for each in made)
        case ast.Delete(targets):
            for target in targets:
                yield from _unpack(statement, target, "delete", None)
        case _:
            yield from _bindings_by_name(statement)


def _bindings_by_name(statement: Statement) -> Iterator[Binding]:
    match node := statement.node:
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            for alias in aliases:
                name = alias.asname or alias.name.partition(".")[0]
                yield Binding(statement, _name(name, node), "import", alias=alias)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield Binding(statement, _name(name, node), "define")
        case ast.ExceptHandler(_, str(caught)):
            yield Binding(statement, _name(caught, node), "other")
        case ast.match_case(pattern):
            yield from _captures(statement, pattern)


def _captures(statement: Statement, pattern: ast.pattern) -> Iterator[Binding]:
    for part in ast.walk(pattern):
        match part:
            case (
                ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                target, after = _name(name, part), syntax.end(pattern)
                yield Binding(statement, target, "other", after=after, is_conditional=True)


def _walrus_bindings(statement: Statement, lines: list[int]) -> Iterator[Binding]:
    first, last = syntax.start(statement.node)[0], syntax.end(statement.node)[0]
    for node in statement.nodes if bisect_left(lines, first) < bisect_right(lines, last) else ():
        if type(node) is ast.NamedExpr:
            choices = (
                e for e in statement.nodes if isinstance(e, ast.BoolOp | ast.IfExp | Comprehension)
            )
            is_conditional = any(node in syntax.evaluated(each) for each in choices)
            yield Binding(
                statement,
                node.target,
                "assign",
                node.value,
                after=syntax.end(node),
                is_conditional=is_conditional,
            )


def _unpack(
    statement: Statement,
    target: ast.expr,
    kind: Kind,
    value: ast.expr | None,
    selectors: Selectors = (),
) -> Iterator[Binding]:
    """A binding for each leaf of a target. `a, b = x, y` pairs up, and `a, *b` has no values."""
    if not isinstance(target, ast.Tuple | ast.List):
        yield Binding(statement, target, kind, value, selectors)
        return
    is_starred = any(isinstance(each, ast.Starred) for each in target.elts)
    for at, part in enumerate(target.elts):
        inner = part.value if isinstance(part, ast.Starred) else part
        if is_starred:
            yield from _unpack(statement, inner, "other", None)
        elif (
            not selectors
            and isinstance(value, ast.Tuple)
            and _has_fixed_size(value, len(target.elts))
        ):
            yield from _unpack(statement, inner, kind, value.elts[at])
        else:
            yield from _unpack(statement, inner, kind, value, (*selectors, at))


def _has_fixed_size(value: ast.Tuple, size: int) -> bool:
    return len(value.elts) == size and not any(isinstance(e, ast.Starred) for e in value.elts)


def _name(name: str, place: ast.AST) -> ast.Name:
    return ast.copy_location(ast.Name(name, ast.Store()), place)


@per_scope
def is_generator(function: Scope) -> bool:
    nodes = (each for statement in function.statements for each in statement.nodes)
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes)
