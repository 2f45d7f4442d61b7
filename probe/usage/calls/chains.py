"""What a LangChain runnable is made of."""

import ast

from probe.python.index import Scope
from probe.usage.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import Display, External, Function, Unknown, Value, Values, union

_UNTOLD = (Unknown("its steps cannot be told"),)


def parts(reader: Evaluator, step: Value) -> list[Values] | None:
    """For one that may run several steps, each once: what each of them may be."""
    match step:
        case Display(ast.BinOp(left, ast.BitOr(), right), at):
            return [reader.value(left, at), reader.value(right, at)]
        case Display(ast.Dict(_, values), at):
            added = [_UNTOLD] if reader.heap.additions(step) else []
            return [*(reader.value(each, at) for each in values), *added]
        case External(name, _, call) if call:
            given = (*call.given.args, *(each.value for each in call.given.keywords))
            if lists("sequences", name):
                return [reader.value(each, call.at) for each in given]
            if step.last_name in ("pipe", "assign"):
                return [_receiver(reader, step), *(reader.value(each, call.at) for each in given)]
            if lists("fallback_steps", step.last_name):
                listed = reader.calls.argument(call, "fallbacks", 0)
                return [_receiver(reader, step), *_written_items(reader, listed)]
    return None


def is_pipe(value: Value) -> bool:
    node = value.node if isinstance(value, Display) else None
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)


def wrapped(reader: Evaluator, step: External) -> Values:
    """The one step that it runs with other settings, or again."""
    if step.call and lists("step_wrappers", step.last_name):
        return reader.calls.argument(step.call, "runnable", 0)
    if step.call and step.last_name == "LLMChain":
        return reader.calls.argument(step.call, "llm", None)
    is_same = lists("same_step", step.last_name) or lists("retried_steps", step.last_name)
    return _receiver(reader, step) if is_same else ()


def functions(reader: Evaluator, steps: Values) -> list[Scope]:
    """The project's functions among its steps, at any depth."""
    found = list(steps)
    for step in found:
        inner = parts(reader, step) or [wrapped(reader, step) if isinstance(step, External) else ()]
        found += (each for each in union(inner) if each not in found)
    return [each.scope for each in found if isinstance(each, Function)]


def _receiver(reader: Evaluator, step: External) -> Values:
    """`llm` for `llm.with_retry()`."""
    if step.call and isinstance(method := step.call.given.func, ast.Attribute):
        return reader.value(method.value, step.call.at)
    return _UNTOLD


def _written_items(reader: Evaluator, lists_given: Values) -> list[Values]:
    match lists_given:
        case [Display(ast.List(items) | ast.Tuple(items), at) as listed]:
            if not reader.heap.additions(listed):
                return [reader.value(each, at) for each in items]
    return [_UNTOLD]
