"""Where a module writes a default under a name that suggests a bound."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from probe.discovery.vocabulary import guess
from probe.model.facts import Symbol
from probe.python import syntax
from probe.python.index import File, Scope, Statement

_WRAPPERS = {"None", "Optional", "Union", "Final"}


@dataclass(frozen=True)
class Definition:
    """A default, by its path inside its module. It holds no syntax, so that files can be let go."""

    path: tuple[str, ...]
    parameter: str | None = None
    key: str | None = None
    """For a dictionary's entry. The path is then that of the function or class around it."""
    rules: tuple[str, ...] = ()
    """The ways in which the entry is written."""
    context: str = field(default="", compare=False)
    """Its own code, comment and documentation, which may name a unit."""

    @property
    def name(self) -> str:
        return self.key or self.parameter or self.path[-1]

    @property
    def owner(self) -> tuple[str, ...]:
        return self.path if self.key or self.parameter else self.path[:-1]

    def under(self, head: tuple[str, ...]) -> Symbol:
        """The symbol, given a full name for the first part of the path."""
        return Symbol((*head, *self.path[1:]), self.parameter)


def written(scope: Scope, owner: tuple[str, ...] = ()) -> Iterator[Definition]:
    """In a module or a class."""
    docstring = _docstring(scope.body) if owner else ""
    for at, statement in enumerate(scope.statements):
        node = statement.node
        if isinstance(node, syntax.Definition) and (inner := statement.defined):
            path = (*owner, inner.name)
            yield from (
                written(inner, path) if inner.is_class else _in_function(inner, owner, docstring)
            )
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for name in filter(guess, _declared(node, is_in_class=bool(owner))):
                below = _docstring(scope.statements[at + 1 : at + 2])
                said = (_code(node, scope.file), below, _described(name, docstring))
                yield Definition((*owner, name), context="\n".join(said))


def _declared(node: ast.Assign | ast.AnnAssign, *, is_in_class: bool) -> list[str]:
    if isinstance(node, ast.Assign):
        return [each.id for each in node.targets if isinstance(each, ast.Name)]
    # An `Annotated` field may carry its default in the annotation.
    has_default = node.value or (is_in_class and "default" in ast.unparse(node))
    is_number = isinstance(node.target, ast.Name) and not _is_no_number(node.annotation)
    return [syntax.last_name(node.target)] if has_default and is_number else []


def _in_function(function: Scope, owner: tuple[str, ...], of_class: str) -> Iterator[Definition]:
    is_constructor, file = bool(owner) and function.name == "__init__", function.file
    path = owner if is_constructor else (*owner, function.name)
    for name, parameter in function.parameters.items():
        default = parameter.default
        if default is not None and guess(name) and not _is_no_number(parameter.node.annotation):
            docstring = _docstring(function.body) + (f"\n\n{of_class}" if is_constructor else "")
            # A line may hold other parameters, whose units are their own.
            comment = file.lines[default.lineno - 1].partition("#")[2]
            said = (file.excerpt(default), comment, _described(name, docstring))
            yield Definition(path, name, context="\n".join(said))
    named = {name for name, each in function.parameters.items() if "*" not in each.kind}
    for statement in function.statements if is_constructor else ():
        for binding in statement.bindings:
            match binding.target, statement.node:
                case ast.Attribute(
                    ast.Name("self"), name
                ), ast.Assign() | ast.AnnAssign() as node if binding.value and guess(name):
                    used = {e.id for e in ast.walk(binding.value) if isinstance(e, ast.Name)}
                    if used.isdisjoint(named):
                        yield Definition((*owner, name), context=_code(node, file))


def _is_no_number(annotation: ast.expr | None) -> bool:
    """`budget_period: str | None = None` bounds nothing, although its default could."""
    if annotation is None:
        return False
    names = set(re.findall(r"\w+", ast.unparse(annotation))) - _WRAPPERS
    return bool(names) and names <= {"str", "bool", "datetime"}


def _docstring(block: list[Statement]) -> str:
    match block:
        case [Statement(ast.Expr(ast.Constant(str(text)))), *_]:
            return text
    return ""


def _code(statement: ast.stmt, file: File) -> str:
    """Its lines, with a comment that stands alone just above."""
    above = file.lines[statement.lineno - 2] if statement.lineno > 1 else ""
    rows = file.lines[statement.lineno - 1 : statement.end_lineno]
    return "\n".join([above, *rows] if above.lstrip().startswith("#") else rows)


def _described(name: str, docstring: str) -> str:
    """The docstring's line that starts with the name, and those that are indented under it."""
    if name not in docstring:
        return ""
    found = re.search(rf"(?m)^( *)(?::param )?{re.escape(name)} ?[:(].*(?:\n\1 +.*)*", docstring)
    return found[0] if found else ""
