"""One call, and what is known of it."""

import ast
import logging
import re
from dataclasses import dataclass, field
from pathlib import Path

from probe.python.index import Scope, Statement
from probe.usage.project.calls import Invocation
from probe.usage.project.values import Activation

# Most calls are of these. Unless the project has a method of that name, the receiver plays no part.
_STANDARD_TYPES = (str, bytes, list, dict, set, Path, logging.Logger, re.Match)
# These are as often a thread's, an agent's or a tool's.
_COMMON = {"__init__", "start", "handle", "translate", "expand"}
STANDARD_METHODS = frozenset(name for each in _STANDARD_TYPES for name in dir(each)) - _COMMON


@dataclass(eq=False)
class CallSite:
    statement: Statement
    node: ast.Call
    invocations: list[Invocation] = field(default_factory=list)
    runs: list[Activation] = field(default_factory=list)
    """The project's functions that it may call."""
    callbacks: list[Scope] = field(default_factory=list)
    """Those that it hands to code which calls them."""
    started: list[Scope] = field(default_factory=list)
    """For an agent's run: those that the framework may call meanwhile."""
    namesakes: list[Scope] = field(default_factory=list)
    """For a call that is not resolved: those that it may be. They are no edges.

    A method of its name in this file, or one that it imports, can mark it as a likely model call.
    """
    suspects: list[Scope] = field(default_factory=list)
    """The rest of the namesakes, and what it may run unseen. These can only raise a doubt."""
    listeners: list[Scope] = field(default_factory=list)
    """Of the suspects, those that the caller's class or module is seen to be handed and to keep."""
    names: list[str] = field(default_factory=list)
    """Of the libraries' functions that it may call."""
    is_unresolved: bool = False
    is_model_call: bool = False
    is_guessed: bool = False
    """Whether only its spelling, and not what that resolves to, marks it as a model call."""
    is_posted: bool = False
    """Whether it is plain HTTP to a chat endpoint."""
    is_watched: bool = False
    """Whether it is a run of a watched framework."""
    is_declared: bool = False
    """Whether the project's `model-calls` names it."""
    doubt: str | None = None
    """Why it is taken for a model call, where it is not known to be one."""
    is_unseen: bool = False
    """Whether it is made by the statement as a whole, and not where a value is read."""
    is_indirect: bool = False
    """Whether it calls a parameter. What that does counts for the caller who passed it."""

    @property
    def callees(self) -> list[Scope]:
        return [each.function.scope for each in self.runs] + self.callbacks + self.started
