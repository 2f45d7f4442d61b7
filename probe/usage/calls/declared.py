"""Matches calls with the dotted names that a project gives in `model-calls` and `waits`."""

import os
from collections.abc import Iterator

from probe.python.index import Scope
from probe.usage.calls.call_site import CallSite
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import Function, Instance, LibraryMethod, Module


def is_called(reader: Evaluator, site: CallSite, name: str) -> bool:
    """`sdk.Client.ask` names `sdk.Client().ask`, and a method names its overrides too."""
    name = name.replace("()", "")
    if any(name == each.replace("()", "") for each in site.names):
        return True
    return any(_fits(name, *each) for each in _definitions(reader, site))


def _definitions(reader: Evaluator, site: CallSite) -> Iterator[tuple[Scope, list[str]]]:
    """What it may run: each function, or a class with the name of its method."""
    for run in filter(None, (reader.calls.activation(*each) for each in site.invocations)):
        yield run.function.scope, []
        yield from _as_method(reader, run.function)
    for callee, _ in site.invocations:
        if isinstance(callee, LibraryMethod) and isinstance(callee.receiver, Instance):
            order = reader.classes.mro(callee.receiver.scope)
            yield from ((cls, [callee.method.last_name]) for cls in order)


def _as_method(reader: Evaluator, function: Function) -> Iterator[tuple[Scope, list[str]]]:
    owners = (function.scope.owner, function.receiver and function.receiver.scope)
    for cls in (each for owner in owners if owner for each in reader.classes.mro(owner)):
        yield cls, [function.scope.name]


def _fits(name: str, definition: Scope, member: list[str]) -> bool:
    """The module may be a package above the file, since that may pass the name on."""
    inner, scope = member, definition
    while scope.parent:
        inner, scope = [scope.name, *inner], scope.parent
    parts = name.split(".")
    module = os.sep.join(["", *parts[: -len(inner)], ""])
    return parts[-len(inner) :] == inner and module in Module.of(scope.file).stem + os.sep
