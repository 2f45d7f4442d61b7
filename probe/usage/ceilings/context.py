"""What a cost may depend on, besides the code itself."""

from dataclasses import dataclass

from probe.python.index import Scope
from probe.usage.cycles.verdicts import Branch
from probe.usage.project.values import (
    Activation,
)


@dataclass(frozen=True)
class Context:
    run: Activation | None = None
    heads: frozenset[Scope] = frozenset()
    """The recursive functions that are being solved for. A call of one costs a symbol."""
    closed: Branch | None = None
    """At the last level of a recursion: the branch that is not taken."""
    is_handed: bool = False
    """Whether an argument is a function that reaches a model."""
    inherited: int | None = None
    """The limit of the enclosing run, for an inner run that is given none."""
    budget: int | None = None
    """The calls that the enclosing run allows, for an inner run that shares them."""
