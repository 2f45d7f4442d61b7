"""How many requests one model call makes. The count is never too low, and None if not known."""

import ast
from collections.abc import Iterable, Iterator

from probe.python.syntax import dotted_name, keyword, last_name
from probe.usage.calls import chains
from probe.usage.calls.call_site import STANDARD_METHODS, CallSite
from probe.usage.calls.libraries import is_standard, lists, package_of, without_settings
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    Activation,
    At,
    Call,
    Display,
    External,
    Function,
    Instance,
    LibraryMethod,
    Unknown,
    Value,
    Values,
    constants,
    present,
    union,
)

Count = int | None

_SENDERS = ("post", "urlopen", "request", "send", "stream")
_LANGCHAIN_ATTEMPTS = 3
_INSTRUCTOR_RETRIES = 3
_GENAI_REMOTE_CALLS = 10
# A reply that dspy cannot parse is asked for again with a schema, and then as plain JSON.
_DSPY_ATTEMPTS = 3


def is_one_request(node: ast.Call, names: list[str]) -> bool:
    """Whether it is spelt as a request, and not as the run of an agent or of a chain."""
    plain = [without_settings(each) for each in (dotted_name(node.func), *names)]
    models = (each.rpartition(".")[0] for each in plain)
    is_request = lists("requests", *plain) or lists("functions", *plain)
    return is_request or last_name(node) in _SENDERS[:-1] or lists("chat_models", *models)


def requests(reader: Evaluator, site: CallSite) -> Count:
    """An SDK's own HTTP retries are left out. For a `batch`, it is the count of one item."""
    if site.is_declared or site.doubt:
        return None if site.doubt else 1
    invocations = reader.calls.invocations(site.node, At(site.statement))
    call = invocations[0][1]
    if site.is_guessed:
        is_spelt = lists("requests", dotted_name(call.given.func), *site.names)
        is_one = is_spelt or site.is_posted
        return _of_request(reader, External(dotted_name(call.given.func)), call) if is_one else None
    func = call.given.func
    is_langchain = any(each.startswith(("langchain", "|")) for each in site.names)
    if is_langchain and isinstance(func, ast.Attribute) and lists("step_runs", func.attr):
        return _Steps(reader).of(reader.value(func.value, call.at))
    outside = (each for each in invocations if not reader.calls.activation(*each))
    return _largest(_of_callee(reader, *each) for each in outside)


def _of_callee(reader: Evaluator, callee: Value, call: Call) -> Count:
    named = callee.method if isinstance(callee, LibraryMethod) else callee
    if not isinstance(named, External):
        # One that is not resolved is taken for what it is spelt as, or for what the others are.
        named = External(dotted_name(call.given.func))
        if isinstance(callee, Unknown) and callee.is_open:
            return 0
    name = without_settings(named.name)
    if lists("predictors", name):
        return _DSPY_ATTEMPTS
    is_plain = lists("requests", name) or lists("functions", name) or lists("chat_models", name)
    return _of_request(reader, named, call) if is_plain or _is_instructor(named, call) else None


def _of_request(reader: Evaluator, callee: External, call: Call) -> Count:
    calls = [call, *_makers(callee)]
    keywords = (each.arg or "" for one in calls for each in one.given.keywords)
    if lists("repeaters", *keywords):
        return None
    if _is_instructor(callee, call):
        retries = _number(_setting(reader, calls, "max_retries"), _INSTRUCTOR_RETRIES)
        return None if retries is None else retries + 1
    if callee.last_name.startswith(("generate_content", "send_message")):
        return _of_genai(reader, _setting(reader, calls, "config"))
    return 1


def _is_instructor(callee: External, call: Call) -> bool:
    is_create = callee.name.startswith("instructor.") and callee.last_name.startswith("create")
    return is_create or keyword(call.given, "response_model") is not None


def _of_genai(reader: Evaluator, configs: Values) -> Count:
    """It runs the Python functions among its tools itself, and then asks again."""

    def entry(owners: Iterable[Value], key: str) -> Values:
        told = (each for each in owners if each not in (MISSING, NONE))
        return union(reader.heap.item(each, key) for each in told)

    listed = (each for each in entry(configs, "tools") if each not in (MISSING, NONE))
    tools = union(map(reader.heap.items, listed))
    declared = (e for e in tools if isinstance(e, External) and ".types." in e.name)
    if all(isinstance(each, Display) for each in set(tools).difference(declared)):
        return 1
    automatic = entry(configs, "automatic_function_calling")
    if constants(entry(automatic, "disable")) == [True] and MISSING not in automatic:
        return 1
    most = (*entry(automatic, "maximum_remote_calls"), *(e for e in automatic if e is MISSING))
    limit = _number(most, _GENAI_REMOTE_CALLS)
    # Some releases send the last results too.
    return None if limit is None else limit + 1


def _makers(value: External | None) -> Iterator[Call]:
    """The calls on the way to it, the last first."""
    while value:
        yield from [value.call] if value.call else ()
        value = value.parent


def _setting(reader: Evaluator, calls: list[Call], name: str) -> Values:
    found: Values = (MISSING,)
    for call in calls:
        found = present(found, reader.calls.argument(call, name, None))
    return found


def _number(values: Values, default: int) -> Count:
    given = tuple(each for each in values if each is not MISSING)
    numbers = constants(given) if given else []
    if numbers is None or not all(isinstance(each, int) for each in numbers):
        return None
    return max([0, *numbers, *([default] if len(given) < len(values) or not given else [])])


class _Steps:
    """The requests of one run of a LangChain runnable."""

    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._open: set[Value] = set()

    def of(self, values: Values) -> Count:
        # An annotation says what the values are that could not be followed.
        is_typed = any(isinstance(e, External) and not any(_makers(e)) for e in values)
        told = [e for e in values if not (isinstance(e, Unknown) and (is_typed or e.is_open))]
        return _largest(self._of_step(each) for each in told if each != NONE)

    def _of_step(self, step: Value) -> Count:
        if step in self._open:
            return None
        self._open.add(step)
        try:
            if (parts := chains.parts(self._reader, step)) is not None:
                return _total(map(self.of, parts))
            if isinstance(step, Function):
                return 0 if self._is_plain(step) else None
            if isinstance(step, Instance):
                bases = [each.called() for each in self._reader.classes.libraries(step.scope)]
                return self.of(tuple(bases[:1]))
            return self._of_object(step) if isinstance(step, External) else None
        finally:
            self._open.remove(step)

    def _of_object(self, step: External) -> Count:
        if lists("chat_models", step.name) or lists("free_steps", step.name):
            return int(lists("chat_models", step.name))
        if not (step.call and (inner := chains.wrapped(self._reader, step))):
            return None
        count, argument = self.of(inner), self._reader.calls.argument
        if step.last_name == "with_retry":
            tries = _number(argument(step.call, "stop_after_attempt", None), _LANGCHAIN_ATTEMPTS)
            return None if count is None or tries is None else count * max(tries, 1)
        return count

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


def _largest(counts: Iterable[Count]) -> Count:
    found = list(counts)
    return None if None in found or not found else max(each or 0 for each in found)


def _total(counts: Iterable[Count]) -> Count:
    found = list(counts)
    return None if None in found else sum(each or 0 for each in found)
