"""The retry decorators of common libraries, and when each gives up."""

import ast
from dataclasses import dataclass, replace

from probe.python.index import Scope
from probe.python.syntax import FunctionDef
from probe.usage.cycles.verdicts import Judgement
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    At,
    Constant,
    Display,
    External,
    Unknown,
    Value,
    Values,
    constants,
    present,
)


@dataclass(frozen=True)
class Retrier:
    """A library's options, with their defaults."""

    tries: dict[str, int | None]
    times: dict[str, float | None]
    fix: str


_BACKOFF = Retrier({"max_tries": None}, {"max_time": None}, "add `max_tries=5`")
_RETRIERS = {
    "backoff.on_exception": _BACKOFF,
    "backoff.on_predicate": _BACKOFF,
    "retrying.retry": Retrier(
        {"stop_max_attempt_number": None},
        {"stop_max_delay": None, "stop_func": None},
        "add `stop_max_attempt_number=5`",
    ),
    "retry.retry": Retrier({"tries": None}, {}, "add `tries=5`"),
    "stamina.retry": Retrier({"attempts": 10}, {"timeout": 45}, "give `attempts` a number"),
}
_TENACITY = ("retry", "Retrying", "AsyncRetrying")
_ADD_STOP = "add `stop=stop_after_attempt(5)`"


def of_function(reader: Evaluator, scope: Scope) -> Judgement | None:
    """None where no retrier decorates it."""
    if not (isinstance(scope.node, FunctionDef) and scope.definition):
        return None
    values = (
        e for one in scope.node.decorator_list for e in reader.value(one, At(scope.definition))
    )
    found = [each for value in values if (each := judge(reader, value))]
    if len(found) > 1 and all(each.verdict == "covered" for each in found):
        return replace(found[0], passes=None)
    return min(found, key=lambda each: each.verdict == "covered", default=None)


def judge(reader: Evaluator, value: Value) -> Judgement | None:
    """None for what is no retrier."""
    if not isinstance(value, External):
        return None
    name = value.name.removesuffix("()")
    if name.startswith("tenacity.") and name.rpartition(".")[2] in _TENACITY:
        return _tenacity(reader, _option(reader, value, "stop"))
    retrier = _RETRIERS.get(name)
    return _by_options(reader, value, retrier) if retrier else None


def _option(reader: Evaluator, made: External, name: str) -> Values:
    if not made.call:
        return (MISSING,)
    position = 1 if made.name == "retry.retry()" and name == "tries" else None
    return reader.calls.argument(made.call, name, position)


def _by_options(reader: Evaluator, made: External, retrier: Retrier) -> Judgement:
    options = {
        name: present(_option(reader, made, name), [Constant(default)])
        for name, default in (retrier.tries | retrier.times).items()
    }
    for name, values in options.items():
        known = constants(values)
        if known and all(
            each is not None and 0 < each < float("inf")
            for each in known
            if not isinstance(each, str)
        ):
            tries = (
                max(known) if name in retrier.tries and all(type(e) is int for e in known) else None
            )
            return Judgement("covered", f"it gives up by `{name}`", passes=tries)
    for name, values in options.items():
        if constants(values) is None:
            if any(isinstance(each, Unknown) and "**" in each.why for each in values):
                return Judgement("unclear", "its options cannot be followed")
            return Judgement("covered", f"it gives up by `{name}`")
    lacking = " nor ".join(f"`{name}`" for name in options)
    said = f"neither {lacking}" if len(options) > 1 else f"no positive {lacking}"
    return Judgement("uncovered", f"`@{made.name.removesuffix('()')}` has {said}", retrier.fix)


def _tenacity(reader: Evaluator, stops: Values) -> Judgement:
    found = [_stop(reader, each) for each in stops]
    order = ("uncovered", "unclear", "covered")
    return min(found, key=lambda each: (order.index(each.verdict), -(each.passes or float("inf"))))


def _stop(reader: Evaluator, stop: Value) -> Judgement:
    name = stop.name.rpartition(".")[2] if isinstance(stop, External) else ""
    if stop in (MISSING, NONE) or name == "stop_never":
        return Judgement(
            "uncovered", "tenacity's retry has no `stop`, so it never gives up", _ADD_STOP
        )
    if isinstance(stop, Display) and isinstance(stop.node, ast.BinOp):
        sides = [
            _tenacity(reader, reader.value(e, stop.at)) for e in (stop.node.left, stop.node.right)
        ]
        sure = [each for each in sides if each.verdict == "covered"]
        if sure and isinstance(stop.node.op, ast.BitOr):
            return min(sure, key=lambda each: each.passes or float("inf"))
        if len(sure) == 2:
            return Judgement("covered", "it gives up by its `stop`")
    if isinstance(stop, External) and stop.call and name == "stop_after_attempt()":
        known = constants(reader.calls.argument(stop.call, "max_attempt_number", 0))
        tries = max(known) if known and all(type(each) is int for each in known) else None
        return Judgement("covered", "it gives up by `stop_after_attempt`", passes=tries)
    if name in ("stop_after_delay()", "stop_before_delay()", "stop_any()"):
        return Judgement("covered", f"it gives up by `{name[:-2]}`")
    return Judgement("unclear", "its `stop` cannot be followed")
