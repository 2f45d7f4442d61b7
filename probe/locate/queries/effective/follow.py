"""Follows a default from function to function, and concludes what replaces it."""

import ast
from contextlib import suppress
from dataclasses import dataclass

from probe import limits
from probe.locate.engine.classes import fields, hierarchy, parameters
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.scopes.bodies import DefaultCall
from probe.locate.engine.values import Class, Function, Known
from probe.locate.engine.world import World
from probe.locate.queries.effective import callees, fingerprint, handover, readers
from probe.locate.queries.effective.given import Given
from probe.locate.queries.effective.handover import Start
from probe.locate.queries.effective.options import (
    NO_VALUE,
    TEXT,
    Carried,
    Option,
    Options,
    Places,
    Scope,
)
from probe.locate.queries.effective.tally import Tally, numbers_in
from probe.locate.queries.effective.unset import Attributes, Unset
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import OverBudget
from probe.model.readings import same_value

_ITSELF: Carried = {None: True}
_AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")


@dataclass(frozen=True)
class Replacement:
    """Every use gets this value."""

    value: Known
    text: str


@dataclass(frozen=True)
class Doubt:
    """Some use may get something else than the default."""

    text: str
    fingerprint: str
    is_seen: bool
    """Whether it comes of replacements that were seen, and of no code that is not followed."""


def replacement(
    name: str, default: Default, world: World, *, is_parameter: bool
) -> Replacement | Doubt | None:
    """None when every use gets the default as it is. Without evidence, the first doubt ends it."""
    follower = _Follower(default.function, default.owner, world.wants_evidence)
    try:
        follower.start(name, default, is_parameter, world)
    except (*NO_VALUE, OverBudget, _TooFar):
        return follower.conclusion(world, is_whole=False)
    return follower.conclusion(world, is_whole=True)


class _TooFar(Exception):
    pass


class _Follower:
    def __init__(self, first: Function | None, owner: Class | None, with_evidence: bool) -> None:
        self._with_evidence = with_evidence
        self._first, self._owner = first, owner
        self._tally = Tally()
        self._given: dict[object, Given | None] = {}
        self._active: list[ast.AST] = []
        self._done: set[object] = set()
        self._traces = 0
        self._is_partial = False

    def start(self, name: str, default: Default, is_parameter: bool, world: World) -> None:
        unset = (Option("unset", fixed=default.value),)
        if function := default.function:
            self._start_in(function, name, unset)
        elif cls := default.owner:
            declared = fields.for_parameter(cls, name) if is_parameter else None
            self._start_with(cls, declared.name if declared else name, unset)
        elif isinstance(default.value, Known) and not is_parameter:
            for read in readers.of_constant(name, default.value.site.module, world):
                self._follow_read(read, _ITSELF, unset)
        if default.function and default.function.node.name == "__init__" and default.owner:
            for method in callees.methods_of(default.owner):
                if method.node.name == "__new__" and name in bindings.positional_names(method.node):
                    self._start_in(method, name, unset)

    def _start_in(self, function: Function, name: str, unset: Options) -> None:
        is_constructor = function.node.name == "__init__"
        spec = function.node.args
        if spec.kwarg and all(arg.arg != name for arg, _ in bindings.parameters(function.node)):
            start, places = Start({spec.kwarg.arg: {name: True}}, is_constructor), {}
        else:
            start, places = Start({name: _ITSELF}, is_constructor), {name: unset}
        trace = self.trace(Scope(DefaultCall(function), True), start, places)
        assert trace
        for held, options in trace.results:
            self._tally.see(held, options, None)
        if function.receiver and is_constructor:
            self.made(function.receiver, trace.attributes, is_generated=False)
        elif function.receiver:
            self.stored(function.receiver, trace.attributes)

    def _start_with(self, cls: Class, name: str, unset: Options) -> None:
        """For a field or an attribute, which a constructor may store again."""
        attributes: Attributes = {name: (_ITSELF, unset)}
        made = None
        # As everywhere, a base that cannot be read is taken to leave a default alone.
        with suppress(*NO_VALUE):
            made = parameters.constructor(cls)
        if isinstance(made, Function):
            place = handover.own(made, name)
            taken = [
                arg.arg for arg, _ in bindings.parameters(made.node) if arg.arg == name.lstrip("_")
            ]
            start = Start(dict.fromkeys([place, *taken], _ITSELF), True)
            trace = self.trace(Scope(DefaultCall(made), True), start, {place: unset})
            attributes |= trace.attributes if trace else {}
        self.made(cls, attributes, is_generated=not isinstance(made, Function))

    def given(self, function: Function, start: Start) -> Given | None:
        """None for a function that is calling itself."""
        key = (function.node, function.receiver, repr(start))
        if key not in self._given:
            self._traces += 1
            if self._traces > limits.FUNCTIONS_FOLLOWED:
                raise _TooFar
            self._given[key] = None
            trace = Given(function, start, self.given)
            trace.complete()
            self._given[key] = trace
        return self._given[key]

    def trace(self, scope: Scope, start: Start, places: Places) -> Unset | None:
        function = scope.call.function
        self._stop_if_in_doubt()
        given = self.given(function, start)
        if given is None or len(self._active) > limits.CALLS_DEEP:
            return None
        trace = Unset(scope, given, self._tally, self)
        trace.is_first = function == self._first
        # What a function does with the value when it calls itself, it has done already.
        if function.node not in self._active:
            function.context.world.spend()
            self._active.append(function.node)
            try:
                trace.complete(places)
            finally:
                self._active.pop()
        return trace

    def _stop_if_in_doubt(self) -> None:
        if not self._with_evidence and (self._tally.unknown or self._tally.lost):
            raise _TooFar

    def made(self, cls: Class, attributes: Attributes, *, is_generated: bool) -> None:
        """A constructor has left these in an instance."""
        runs_hooks = is_generated or hierarchy.kind_of(cls) != "plain"
        for hook in filter(_runs_after_init, callees.methods_of(cls)) if runs_hooks else ():
            start = Start(
                {handover.own(hook, name): held for name, (held, _) in attributes.items()}, True
            )
            places = {
                handover.own(hook, name): options for name, (_, options) in attributes.items()
            }
            for name in attributes.keys() & bindings.positional_names(hook.node):  # An InitVar.
                start.places[name], places[name] = attributes.pop(name)
                del start.places[handover.own(hook, name)]
            trace = self.trace(self._scope(hook), start, places) if start.places else None
            attributes = attributes | (trace.attributes if trace else {})
        self.stored(cls, attributes)

    def stored(self, cls: Class, attributes: Attributes) -> None:
        for name, (held, options) in attributes.items():
            if descriptor := callees.descriptor(cls, name):
                self._tally.unknown.append(descriptor)
            elif not self._tally.settles(held, options):
                self._read(cls, name, held, options, is_method=False)

    def _read(
        self, cls: Class, name: str, held: Carried, options: Options, *, is_method: bool
    ) -> None:
        """Follows an attribute, or a method's result, into every function that reads it."""
        key = (
            cls,
            name,
            repr(held),
            frozenset((each.kind, each.key, each.is_none) for each in options),
        )
        if key in self._done:
            return
        self._done.add(key)
        self._stop_if_in_doubt()
        was_sure, counted = self._tally.is_sure, len(self._tally) + len(self._tally.unused)
        reads, is_partial = readers.of(cls, name, is_method=is_method)
        self._is_partial |= is_partial
        for read in reads:
            if not _sets_up(read.function, cls):
                self._tally.is_sure = was_sure and read.is_sure
                self._follow_read(read, held, options)
        self._tally.is_sure = was_sure
        # With no use in the package, the attribute itself is what a user gets.
        is_unused = counted == len(self._tally) + len(self._tally.unused)
        if is_unused and not (is_method or any(_sets_up(each.function, cls) for each in reads)):
            self._tally.see(held, options, None)

    def _follow_read(self, read: readers.Read, held: Carried, options: Options) -> None:
        function, places = read.function, {read.place: options}
        trace = self.trace(self._scope(function), Start({read.place: held}), places)
        if trace is None:
            raise _TooFar
        cls = function.receiver
        for name, (kept, left) in trace.attributes.items():
            if cls and left != places.get(handover.own(function, name)):
                self.stored(cls, {name: (kept, left)})
        for kept, returned in trace.results:
            if cls is None:
                self._tally.see(kept, returned, None)
            elif _is_for_other_code(function, cls, kept, returned):
                self._tally.see(dict.fromkeys(kept, False), returned, None)
            # A dict or a tuple that a method returns only describes the object, until it is read.
            elif None not in kept or not self._tally.settles(kept, returned):
                self._read(
                    cls, function.node.name, kept, returned, is_method=not _is_property(function)
                )

    def _scope(self, method: Function) -> Scope:
        """A private method's arguments come from the package, and not from the user."""
        is_private = method.node.name.startswith("_")
        call = handover.with_unknown_arguments(method) if is_private else DefaultCall(method)
        return Scope(call, method.receiver == self._owner)

    def conclusion(self, world: World, *, is_whole: bool) -> Replacement | Doubt | None:
        tally = self._tally
        for held, options in () if tally.values or tally.unknown else tally.unused:
            tally.see(held, options, None)
        values = [value for _, value in tally.values]
        agreed = all(same_value(each.value, values[0].value) for each in values)
        if is_whole and not (tally.unknown or tally.lost):
            if tally.has_sure_value and agreed and not tally.unreplaced:
                return Replacement(values[0].with_env(*tally.variables), _text(tally.values[0][0]))
            if not (values or self._is_partial):
                nones = [each for each in tally.unreplaced if isinstance(each, Known)]
                is_none = nones and len(nones) == len(tally.unreplaced)
                return Replacement(nones[0], "None") if is_none else None
        seen = [*(option for option, _ in tally.values), *tally.unknown]
        lost = [f"what {_text(each, is_lost=True)} makes of it" for each in tally.lost]
        text = [*map(_text, seen), *lost, "other code of the package"][0]
        replacements = [*seen, *tally.context] if seen else []
        evidence = fingerprint.of(replacements, tally.lost, world) if self._with_evidence else ""
        return Doubt(text, evidence, bool(seen and not lost))


def _text(option: Option, *, is_lost: bool = False) -> str:
    node = option.node
    assert node
    text = (
        f"{ast.unparse(node.func)}()"
        if is_lost and isinstance(node, ast.Call)
        else ast.unparse(node)
    )
    return (
        text
        if len(text) <= limits.EXPRESSION_LENGTH
        else f"{text[: limits.EXPRESSION_LENGTH - 3]}..."
    )


def _is_for_other_code(method: Function, cls: Class, kept: Carried, returned: Options) -> bool:
    """A dict with a real limit in it, unlike `{"limit": self.limit or 0}`, that nothing reads."""
    entries = (each for each in returned if each.key in kept and each.key != TEXT)
    return (
        None not in kept
        and any(number > 0 for number in numbers_in(entries))
        and not readers.of(cls, method.node.name, is_method=not _is_property(method))[0]
    )


def _runs_after_init(method: Function) -> bool:
    is_validator = "model_validator" in map(bindings.last_name, method.node.decorator_list)
    takes_instance = bindings.positional_names(method.node)[:1] == ["self"]
    return method.node.name in _AFTER_INIT or (is_validator and takes_instance)


def _sets_up(function: Function, cls: Class) -> bool:
    """These have been traced in their order, before the attribute was what it now is."""
    return function.receiver == cls and (
        function.node.name == "__init__" or _runs_after_init(function)
    )


def _is_property(function: Function) -> bool:
    return any(
        bindings.last_name(each).endswith("property") for each in function.node.decorator_list
    )
