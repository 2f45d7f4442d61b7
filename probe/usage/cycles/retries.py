"""The retry decorators of common libraries, and when each gives up."""

import ast
from dataclasses import dataclass, replace
from math import inf

from probe.python.index import Scope
from probe.python.syntax import FunctionDef, dotted_name, keyword, last_name
from probe.usage.cycles.verdicts import Judgement
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    At,
    Call,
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
_RETRY = Retrier({"tries": None}, {}, "add `tries=5`")
_STAMINA = Retrier({"attempts": 10}, {"timeout": 45}, "give `attempts` a number")
_RETRIERS = {
    "backoff.on_exception": _BACKOFF,
    "backoff.on_predicate": _BACKOFF,
    "retrying.retry": Retrier(
        {"stop_max_attempt_number": None},
        {"stop_max_delay": None, "stop_func": None},
        "add `stop_max_attempt_number=5`",
    ),
    "retry.retry": _RETRY,
    "retry.api.retry": _RETRY,
    "retry.retry_call": _RETRY,
    "retry.api.retry_call": _RETRY,
    "stamina.retry": _STAMINA,
    "stamina.retry_context": _STAMINA,
}
_TENACITY = ("retry", "Retrying", "AsyncRetrying")
_UNTOLD = Judgement("unclear", "its `stop` cannot be followed")
_TRIES_AT = {"retry": 1, "retry_call": 4}
_ADD_STOP = "add `stop=stop_after_attempt(5)`"


def of_function(reader: Evaluator, scope: Scope) -> Judgement | None:
    """None where no retrier decorates it."""
    written = scope.node.decorator_list if isinstance(scope.node, FunctionDef) else ()
    found = [e for one in written if (e := of_decorator(reader, scope, one))]
    if len(found) > 1 and all(each.verdict == "covered" for each in found):
        return replace(found[0], passes=None)
    return _worst(found)


def of_decorator(reader: Evaluator, function: Scope, decorator: ast.expr) -> Judgement | None:
    """tenacity lets other code replace its settings, as `function.retry.stop`."""
    assert function.definition
    if not (found := among(reader, reader.value(decorator, At(function.definition)))):
        return None
    targets = (e.target for _, use in reader.project.uses(function) for e in use.bindings)
    return _UNTOLD if any(dotted_name(e).endswith(".retry.stop") for e in targets) else found


def applied(reader: Evaluator, node: ast.Call, at: At) -> Judgement | None:
    """`retry(...)(f)`, `Retrying()(f)`, `retry_call(f)` and `f.retry_with(...)`, as a call."""
    if not node.args and last_name(node) != "retry_with":
        return None
    if (
        last_name(node) == "retry_with"
        and keyword(node, "stop")
        and isinstance(node.func, ast.Attribute)
    ):
        return _tenacity(reader, reader.calls.argument(Call.of(node, at), "stop", None))
    called = [each for each in reader.by_type.value(node.func, at) if isinstance(each, External)]
    direct = (e.called(Call.of(node, at)) for e in called if e.last_name == "retry_call")
    return among(reader, (*(e for e in called if e.call or e.name == "tenacity.retry"), *direct))


def among(reader: Evaluator, values: Values) -> Judgement | None:
    """Of the worst retrier that a value may be. None if it is none."""
    return _worst([each for value in values if (each := _judge(reader, value))])


def _worst(found: list[Judgement]) -> Judgement | None:
    order = ("uncovered", "unclear", "covered")
    return min(found, key=lambda e: (order.index(e.verdict), -(e.passes or inf)), default=None)


def _judge(reader: Evaluator, value: Value) -> Judgement | None:
    if not isinstance(value, External):
        return None
    name = value.name.removesuffix("()")
    if name.startswith("tenacity.") and name.rpartition(".")[2] in _TENACITY:
        return _tenacity(reader, _option(reader, value, "stop"))
    if retrier := _RETRIERS.get(name):
        return _by_options(reader, value, retrier)
    # As celery's `@app.task(max_retries=None)`.
    if value.last_name.endswith("task") and NONE in _option(reader, value, "max_retries"):
        return Judgement("unclear", "its `max_retries` is None, which may be no limit")
    return None


def _option(reader: Evaluator, made: External, name: str) -> Values:
    if not made.call:
        return (MISSING,)
    position = _TRIES_AT.get(made.last_name) if name == "tries" else None
    return reader.calls.argument(made.call, name, position)


def _by_options(reader: Evaluator, made: External, retrier: Retrier) -> Judgement:
    options = {
        name: present(_option(reader, made, name), [Constant(default)])
        for name, default in (retrier.tries | retrier.times).items()
    }
    if made.last_name == "retry" and Constant("stop_after_attempt") in _option(
        reader, made, "stop"
    ):
        options["stop_max_attempt_number"] = present(
            _option(reader, made, "stop_max_attempt_number"), [Constant(5)]
        )
    for name, values in options.items():
        known = constants(values)
        # A count that is text, as a variable of the environment is, is never reached.
        if known and all(isinstance(each, int | float) and 0 < each < inf for each in known):
            tries = (
                max(known) if name in retrier.tries and all(type(e) is int for e in known) else None
            )
            return Judgement("covered", f"it gives up by `{name}`", passes=tries)
    for name, values in options.items():
        if constants(values) is None:
            if any(isinstance(each, Unknown) and "**" in each.why for each in values):
                return Judgement("unclear", "its options cannot be followed")
            if any(e.name.startswith("os.environ") for e in values if isinstance(e, External)):
                continue
            return Judgement("covered", f"it gives up by `{name}`", limits=(name,))
    lacking = " nor ".join(f"`{name}`" for name in options)
    said = f"a number for neither {lacking}" if len(options) > 1 else f"no number for {lacking}"
    return Judgement("uncovered", f"`@{made.name.removesuffix('()')}` has {said}", retrier.fix)


def _tenacity(reader: Evaluator, stops: Values) -> Judgement:
    return _worst([_stop(reader, each) for each in stops]) or _UNTOLD


def _stop(reader: Evaluator, stop: Value) -> Judgement:
    name = stop.name.rpartition(".")[2] if isinstance(stop, External) else ""
    if stop in (MISSING, NONE) or name == "stop_never":
        return Judgement(
            "uncovered", "tenacity's retry has no `stop`, so it never gives up", _ADD_STOP
        )
    if isinstance(stop, Display) and isinstance(stop.node, ast.BinOp):
        sides, is_any = (stop.node.left, stop.node.right), isinstance(stop.node.op, ast.BitOr)
        return _joined([_tenacity(reader, reader.value(e, stop.at)) for e in sides], is_any=is_any)
    if isinstance(stop, External) and stop.call and name in ("stop_any()", "stop_all()"):
        given = (reader.value(each, stop.call.at) for each in stop.call.given.args)
        return _joined([_tenacity(reader, each) for each in given], is_any=name == "stop_any()")
    if isinstance(stop, External) and stop.call and name == "stop_after_attempt()":
        known = constants(reader.calls.argument(stop.call, "max_attempt_number", 0))
        tries = max(known) if known and all(type(each) is int for each in known) else None
        return Judgement("covered", "it gives up by `stop_after_attempt`", passes=tries)
    if name in ("stop_after_delay()", "stop_before_delay()"):
        return Judgement("covered", f"it gives up by `{name[:-2]}`", limits=("time",))
    return _UNTOLD


def _joined(parts: list[Judgement], *, is_any: bool) -> Judgement:
    """It stops when any of them holds, or when all do."""
    order = ("covered", "unclear", "uncovered")
    ranked = sorted(parts, key=lambda each: (order.index(each.verdict), each.passes or inf))
    return ranked[0 if is_any else -1] if ranked else _UNTOLD
