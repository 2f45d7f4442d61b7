"""Where a module writes a default under a name that suggests a bound."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from probe.discovery.vocabulary import guess
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import FunctionNode
from probe.model.facts import Symbol


@dataclass(frozen=True)
class Definition:
    """A default, by its path inside its module."""

    path: tuple[str, ...]
    parameter: str | None = None

    @property
    def name(self) -> str:
        return self.parameter or self.path[-1]

    def under(self, head: tuple[str, ...]) -> Symbol:
        """The symbol, given a full name for the first part of the path."""
        return Symbol((*head, *self.path[1:]), self.parameter)


def written(block: list[ast.stmt], owner: tuple[str, ...] = ()) -> Iterator[Definition]:
    for statement in bindings.statements(block):
        if isinstance(statement, ast.ClassDef):
            yield from written(statement.body, (*owner, statement.name))
        elif isinstance(statement, FunctionNode):
            yield from _in_function(statement, owner)
        else:
            targets, value = bindings.assigned(statement)
            for target in targets:
                if not (isinstance(target, ast.Name) and guess(target.id)):
                    continue
                # An `Annotated` field may carry its default in the annotation.
                if value is not None or (owner and "default" in ast.unparse(statement)):
                    yield Definition((*owner, target.id))


def _in_function(node: FunctionNode, owner: tuple[str, ...]) -> Iterator[Definition]:
    is_constructor = bool(owner) and node.name == "__init__"
    path = owner if is_constructor else (*owner, node.name)
    parameters = list(bindings.parameters(node))
    for argument, default in parameters:
        if default is not None and guess(argument.arg):
            yield Definition(path, argument.arg)
    if not is_constructor:
        return
    passed = {argument.arg for argument, _ in parameters}
    for statement in bindings.statements(node.body):
        targets, value = bindings.assigned(statement)
        used = (
            {each.id for each in ast.walk(value) if isinstance(each, ast.Name)} if value else None
        )
        if used is None or used & passed:
            continue
        for target in targets:
            match target:
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if guess(name):
                    yield Definition((*owner, name))
