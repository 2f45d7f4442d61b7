"""A loop that works through a list to which it also adds."""

import ast

from probe.python.conditions import conditions
from probe.python.index import Statement
from probe.python.stores import stores
from probe.python.syntax import evaluated
from probe.usage.cycles.effects import name_of, names_in, names_of
from probe.usage.cycles.slicing import Slices

_RESTRAINTS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn)


def additions(slices: Slices, name: str) -> list[Statement]:
    made = (each for one in slices.statements for each in stores(one.scope).get(one, ()))
    adding = (each for each in made if each.kind in ("add", "extend"))
    return [each.statement for each in adding if name_of(each.holder) == name]


def is_refilled(slices: Slices, name: str) -> bool:
    """Whether the model decides what is added, with no count and no record of what was seen."""
    for statement in additions(slices, name):
        tests = [test for at, test, _ in conditions(statement) if at in slices.statements[1:]]
        asked = names_of(statement).union(*map(names_in, tests)) - {name}
        is_models = statement in slices.calling_model or asked & slices.from_model
        if is_models and not is_restrained(slices, statement):
            return True
    return False


def is_restrained(slices: Slices, addition: Statement) -> bool:
    """By `tries < 3` or `url not in seen`. A word that is looked for in a reply is neither."""
    tests = [test for at, test, _ in conditions(addition) if at in slices.statements[1:]]
    parts = (*addition.nodes, *(each for test in tests for each in evaluated(test)))
    for part in (each for each in parts if isinstance(each, ast.Compare)):
        is_word = isinstance(part.left, ast.Constant) and isinstance(part.left.value, str)
        if isinstance(part.ops[0], _RESTRAINTS) and not is_word:
            return True
    return False
