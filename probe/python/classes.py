"""A class's method resolution order, its members and its fields."""

import ast
from collections.abc import Iterable, Sequence
from typing import TypeVar

from probe.python import flow
from probe.python.index import Binding, Scope, per_scope

_Class = TypeVar("_Class")


def linearise(orders: Sequence[Sequence[_Class]]) -> list[_Class] | None:
    """C3, from the order of each base. None where Python would refuse the class."""
    chains = [*map(list, orders), [each[0] for each in orders]]
    merged: list[_Class] = []
    while chains := [chain for chain in chains if chain]:
        free = [chain[0] for chain in chains if all(chain[0] not in e[1:] for e in chains)]
        if not free:
            return None
        merged.append(free[0])
        chains = [chain[1:] if chain[0] == free[0] else chain for chain in chains]
    return merged


def member(mro: Iterable[Scope], name: str) -> list[Binding]:
    """The bindings that a look-up may find, from the first class that surely has the name."""
    found: list[Binding] = []
    for owner in mro:
        bindings = owner.bindings.get(name, [])
        is_plain = len(bindings) == 1 and not bindings[0].statement.parent
        left = bindings if is_plain else flow.Definitions(bindings).reaching(None)
        kept = [each for each in left if each and each.kind != "delete"]
        found += kept
        if len(kept) == len(left):
            break
    return found


@per_scope
def annotations(cls: Scope) -> dict[str, ast.AnnAssign]:
    """What a dataclass or a model makes its fields of, in order."""
    found = (each.node for each in cls.body if isinstance(each.node, ast.AnnAssign))
    return {each.target.id: each for each in found if isinstance(each.target, ast.Name)}
