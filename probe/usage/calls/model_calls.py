"""How many requests one model call makes. The count is never too low."""

import ast
from collections.abc import Iterable

from probe.python.syntax import dotted_name, keyword, last_name
from probe.usage import amounts
from probe.usage.amounts import ONE, ZERO, Amount, Gap, number, product, total
from probe.usage.calls import chains
from probe.usage.calls.call_site import STANDARD_METHODS, CallSite
from probe.usage.libraries import (
    REPEATS,
    Repeat,
    is_standard,
    lists,
    package_of,
    without_settings,
)
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    Activation,
    At,
    Call,
    Constant,
    Display,
    External,
    Function,
    Instance,
    Unknown,
    Value,
    Values,
    chain_of,
    constants,
    present,
    unbound,
    union,
)

UNTOLD = Amount(gap=Gap("unknown", "", None))

_SENDERS = ("post", "urlopen", "request", "send", "stream")


def is_one_request(node: ast.Call, names: list[str]) -> bool:
    """Whether it is spelt as a request, and not as the run of an agent or of a chain."""
    plain = [without_settings(each) for each in (dotted_name(node.func), *names)]
    models = (each.rpartition(".")[0] for each in plain)
    is_request = lists("requests", *plain) or lists("functions", *plain)
    return is_request or last_name(node) in _SENDERS[:-1] or lists("chat_models", *models)


def requests(reader: Evaluator, site: CallSite) -> Amount:
    """An SDK's own HTTP retries are left out. For a `batch`, it is the count of one item."""
    if site.is_declared or site.doubt:
        return UNTOLD if site.doubt else ONE
    invocations = reader.calls.invocations(site.node, At(site.statement))
    call = invocations[0][1]
    if site.is_guessed:
        is_spelt = lists("requests", dotted_name(call.given.func), *site.names)
        if not (is_spelt or site.is_posted):
            return UNTOLD
        return _of_request(reader, External(dotted_name(call.given.func)), call)
    func = call.given.func
    is_runnable = lists("runnables", *site.names)
    if is_runnable and isinstance(func, ast.Attribute) and lists("step_runs", func.attr):
        return _Steps(reader).of(reader.value(func.value, call.at))
    outside = (each for each in invocations if not reader.calls.activation(*each))
    return _largest(_of_callee(reader, *each) for each in outside)


def _of_callee(reader: Evaluator, callee: Value, call: Call) -> Amount:
    named = unbound(callee)
    if not isinstance(named, External):
        # One that is not resolved is taken for what it is spelt as, or for what the others are.
        named = External(dotted_name(call.given.func))
        if isinstance(callee, Unknown) and callee.is_open:
            return ZERO
    name = without_settings(named.name)
    if lists("predictors", name):
        return number(REPEATS["predictors"].default)
    is_plain = lists("requests", name) or lists("functions", name) or lists("chat_models", name)
    return _of_request(reader, named, call) if is_plain or _is_validated(named, call) else UNTOLD


def _of_request(reader: Evaluator, callee: External, call: Call) -> Amount:
    calls = [call, *(each.call for each in chain_of(callee) if each.call)]
    keywords = (each.arg or "" for one in calls for each in one.given.keywords)
    if lists("repeaters", *keywords):
        return UNTOLD
    if _is_validated(callee, call):
        repeat = REPEATS["validated_requests"]
        return total(ONE, _count(_setting(reader, calls, repeat.keyword), repeat))
    if lists("function_callers", callee.last_name):
        return _of_function_caller(reader, _setting(reader, calls, "config"))
    return ONE


def _is_validated(callee: External, call: Call) -> bool:
    is_create = lists("validated_requests", callee.name)
    return is_create or keyword(call.given, "response_model") is not None


def _of_function_caller(reader: Evaluator, configs: Values) -> Amount:
    """It runs the Python functions among its tools itself, and then asks again."""

    def entry(owners: Iterable[Value], key: str) -> Values:
        told = (each for each in owners if each not in (MISSING, NONE))
        return union(reader.heap.item(each, key) for each in told)

    listed = (each for each in entry(configs, "tools") if each not in (MISSING, NONE))
    tools = union(map(reader.heap.items, listed))
    declared = (e for e in tools if isinstance(e, External) and ".types." in e.name)
    if all(isinstance(each, Display) for each in set(tools).difference(declared)):
        return ONE
    automatic = entry(configs, "automatic_function_calling")
    if constants(entry(automatic, "disable")) == [True] and MISSING not in automatic:
        return ONE
    repeat = REPEATS["function_callers"]
    most = (*entry(automatic, repeat.keyword), *(e for e in automatic if e is MISSING))
    # Some releases send the last results too.
    return total(_count(most, repeat), ONE)


def _setting(reader: Evaluator, calls: list[Call], name: str) -> Values:
    found: Values = (MISSING,)
    for call in calls:
        found = present(found, reader.calls.argument(call, name, None))
    return found


def _count(values: Values, repeat: Repeat) -> Amount:
    """A setting that is not known stands under its name. One that is an object may be endless."""
    known = constants(present(values or (MISSING,), [Constant(repeat.default)]))
    if known and all(isinstance(each, int) for each in known):
        return number(max(known))
    is_object = any(isinstance(e, Instance | External) and e.call for e in values)
    return UNTOLD if is_object else amounts.named(repeat.keyword)


class _Steps:
    """The requests of one run of a chain, or of one of its steps."""

    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._open: set[Value] = set()

    def of(self, values: Values) -> Amount:
        # An annotation says what the values are that could not be followed.
        is_typed = any(isinstance(e, External) and not chain_of(e) for e in values)
        told = [e for e in values if not (isinstance(e, Unknown) and (is_typed or e.is_open))]
        return _largest(self._of_step(each) for each in told)

    def _of_step(self, step: Value) -> Amount:
        if isinstance(step, Constant):
            # A setting beside the steps, such as a name.
            return ZERO
        if step in self._open:
            return UNTOLD
        self._open.add(step)
        try:
            if (parts := chains.parts(self._reader, step)) is not None:
                return total(*map(self.of, parts))
            if isinstance(step, Function):
                return ZERO if self._is_plain(step) else UNTOLD
            if isinstance(step, Instance):
                bases = [each.called() for each in self._reader.classes.libraries(step.scope)]
                return self.of(tuple(bases[:1]))
            return self._of_object(step) if isinstance(step, External) else UNTOLD
        finally:
            self._open.remove(step)

    def _of_object(self, step: External) -> Amount:
        if lists("chat_models", step.name) or lists("free_steps", step.name):
            return ONE if lists("chat_models", step.name) else ZERO
        if not (step.call and (inner := chains.wrapped(self._reader, step))):
            return UNTOLD
        if not lists("retried_steps", step.last_name):
            return self.of(inner)
        repeat = REPEATS["retried_steps"]
        tries = _count(self._reader.calls.argument(step.call, repeat.keyword, None), repeat)
        return product(tries or ONE, self.of(inner))

    def _is_plain(self, function: Function) -> bool:
        """Whether it only works on text and data. A runnable that it returns would be run too."""
        for statement in (e for scope in function.scope.nested() for e in scope.statements):
            for call in (e for e in statement.calls if last_name(e) not in STANDARD_METHODS):
                callees = self._reader.value(call.func, At(statement))
                names = [each.name for each in callees if isinstance(each, External)]
                is_free = all(is_standard(each) or lists("modelless", each) for each in names)
                if len(names) < len(callees) or not is_free:
                    return False
        returned = self._reader.returned(Activation(function, None))
        made = (each.name for each in returned if isinstance(each, External))
        is_runnable = any(package_of(each) and not lists("modelless", each) for each in made)
        return not (is_runnable or any(map(chains.is_pipe, returned)))


def _largest(counts: Iterable[Amount]) -> Amount:
    return amounts.largest([*counts] or [UNTOLD])
