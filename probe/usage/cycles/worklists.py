"""A loop that works through a list to which it also adds."""

import ast

from probe.python.conditions import conditions
from probe.python.index import Statement
from probe.python.stores import stores
from probe.python.syntax import Loop, evaluated
from probe.usage.cycles.names import names_in, statement_names, variable_name
from probe.usage.cycles.slicing import Slices

_RESTRAINTS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn)


def additions(slices: Slices, name: str) -> list[Statement]:
    made = (each for one in slices.statements for each in stores(one.scope).get(one, ()))
    adding = (each for each in made if each.kind in ("add", "extend"))
    return [each.statement for each in adding if variable_name(each.holder) == name]


def is_refilled(slices: Slices, name: str) -> bool:
    """Whether the model decides what is added, with no count and no record of what was seen."""
    for statement in additions(slices, name):
        tests = _tests_before(slices, statement)
        inputs = statement_names(statement).union(*map(names_in, tests)) - {name}
        is_from_model = statement in slices.calling_model or inputs & slices.from_model
        if is_from_model and not is_restrained(slices, statement):
            return True
    return False


def is_restrained(slices: Slices, addition: Statement) -> bool:
    """Whether a test such as `tries < 3` or `url not in seen` guards it. Not `"more" in reply`."""
    tests = _tests_before(slices, addition)
    parts = (*addition.nodes, *(each for test in tests for each in evaluated(test)))
    for part in (each for each in parts if isinstance(each, ast.Compare)):
        is_word = isinstance(part.left, ast.Constant) and isinstance(part.left.value, str)
        if isinstance(part.ops[0], _RESTRAINTS) and not is_word:
            return True
    return False


def _tests_before(slices: Slices, addition: Statement) -> list[ast.expr]:
    """Its path conditions within the cycle, but for the test of the loop that is the cycle."""
    first = slices.statements[0]
    is_loop = isinstance(first.node, Loop) and set(slices.statements) <= {first, *first.within()}
    inside = slices.statements[1:] if is_loop else slices.statements
    return [test for at, test, _ in conditions(addition) if at in inside]
