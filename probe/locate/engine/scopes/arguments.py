"""What a function's parameter holds in one call."""

from dataclasses import replace

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import tables
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.values import Deferred, Dictionary, Frame, Function, Items, Passed, Value


def given(name: str, frame: Frame) -> Deferred | Passed | None:
    """Its argument, or else its default. None if it is required, and the user's to give."""
    function, passed = frame.code, frame.passed
    assert isinstance(function, Function)
    parameters = function.scope.parameters
    parameter = parameters[name]
    if passed is None or name == function.scope.receiver:
        raise Unresolved(f"it depends on the argument {name}", function.site)
    if parameter.kind == "**":
        rest = {key: each for key, each in passed.named.items() if key not in parameters}
        return replace(passed, named=rest, taken=frozenset(parameters))
    if parameter.kind == "*":
        return passed
    if name in passed.named:
        return passed.named[name]
    if parameter.kind == "positional" and _unpacks(passed):
        raise Unresolved(f"{name} may be passed by position", function.site)
    if found := tables.only(tables.in_keywords(passed, name, frame.end)):
        return found
    if (default := parameter.default) is None:
        return None
    return Deferred(default, function.context.written(parameter.node.lineno, default))


def value(name: str, frame: Frame) -> Value:
    function = frame.code
    assert isinstance(function, Function)
    if name == function.scope.receiver and function.receiver and function.takes_class:
        return function.receiver
    found = given(name, frame)
    if isinstance(found, Deferred):
        return evaluate.force(found)
    if found is None or found.unknown:
        raise Unresolved(f"it depends on the argument {name}", function.site)
    if function.scope.parameters[name].kind == "*":
        if _unpacks(found):
            raise Unresolved(f"it unpacks arguments into {name}", function.site)
        return Items(found.surplus, function.site, "tuple")
    merged = Dictionary({}, function.site)
    for mapping in found.mappings:
        entries = evaluate.entries(evaluate.force(mapping), mapping.context)
        merged.entries.update({key: e for key, e in entries.items() if key not in found.taken})
    merged.entries.update({key: e for key, e in found.named.items() if isinstance(e, Deferred)})
    return merged


def _unpacks(passed: Passed) -> bool:
    """Whether anything may be passed with `*`."""
    return not all(tables.is_empty(evaluate.force(each)) for each in passed.starred)
