"""The jobs of a crew, and the members that may do each."""

import ast

from probe.model.uses import Use
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    Activation,
    Display,
    External,
    Function,
    Instance,
    Values,
    present,
    union,
)
from probe.usage.sizes import Sizes


def members(reader: Evaluator, use: Use, crew: External) -> list[Values] | None:
    """For each job. None where the jobs can't all be seen."""
    rule = use.cost.crew
    assert rule
    jobs, everyone = (_listed(reader, crew, each) for each in (rule.jobs, rule.members))
    if jobs is None or not all(isinstance(each, External) for job in jobs for each in job):
        return None
    anyone = union(everyone or [])
    named = (
        union(reader.heap.setting(e, rule.member, None) for e in job if isinstance(e, External))
        for job in jobs
    )
    return [present(each, anyone) if each else (MISSING,) for each in named]


def _listed(reader: Evaluator, crew: External, name: str) -> list[Values] | None:
    """`tasks=[a, b]`; or `tasks=self.tasks`, which a class fills from its `@task` methods."""
    match reader.heap.setting(crew, name, None):
        case (Display(ast.List(parts) | ast.Tuple(parts), at) as listed,):
            size = Sizes(reader).of_value(listed, at)
            is_whole = size is not None and size.number == len(parts)
            return [reader.value(each, at) for each in parts] if is_whole else None
    owner = crew.call.at.scope.owner if crew.call else None
    if not (owner and owner.decorators):
        return None
    methods = (each.defined for each in owner.body if each.defined)
    marked = (each for each in methods if name.removesuffix("s") in each.decorators)
    return [reader.returned(Activation(Function(e, Instance(owner)), None)) for e in marked] or None
