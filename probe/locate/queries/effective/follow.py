"""Follows a default into attributes and their readers, and concludes what replaces it."""

import ast
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from probe import limits
from probe.locate.engine.classes import construction, hierarchy, parameters
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.outcomes import NO_VALUE, OverBudget
from probe.locate.engine.values import Class, Function, Known
from probe.locate.engine.world import World
from probe.locate.queries.effective import fingerprint, readers
from probe.locate.queries.effective.code import Code, is_property, methods
from probe.locate.queries.effective.frames import Frame, Frames, Start
from probe.locate.queries.effective.options import (
    GIVEN,
    MISSING,
    Expression,
    Given,
    Unset,
    carries,
    has_table,
    leaves,
    number,
    table,
)
from probe.locate.queries.effective.tally import Pair, Tally
from probe.locate.queries.effective.uses import Comparison
from probe.model.readings import same_value
from probe.python import classes

Pairs = dict[str, Pair]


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
    follower = _Follower(default.owner, world)
    try:
        follower.start(name, default, is_parameter)
    except (*NO_VALUE, OverBudget, RecursionError):
        follower.frames.is_whole = False
    with closing(follower.frames):
        return follower.conclusion()


class _Follower:
    def __init__(self, owner: Class | None, world: World) -> None:
        self._owner, self._world = owner, world
        self.frames, self._tally = Frames(), Tally()
        self._comparison = Comparison(self._tally, self._left_by)
        self._done: set[tuple[Class, str, Pair, bool]] = set()
        self._is_partial = False

    def start(self, name: str, default: Default, is_parameter: bool) -> None:
        pair, cls = Pair(GIVEN, (Unset(default.value),)), default.owner
        if function := default.function:
            self._start_in(function, name, pair)
            is_made = cls and function.scope.name == "__init__"
            for maker in hierarchy.methods(cls, "__new__") if cls and is_made else ():
                if name in maker.scope.parameters:
                    self._start_in(maker, name, pair)
        elif cls:
            self._start_with(cls, name, pair, is_parameter)
        elif isinstance(default.value, Known) and not is_parameter:
            for read in readers.of_constant(name, default.value.site.module, self._world):
                self._follow_read(read, pair)

    def _start_in(self, function: Function, name: str, pair: Pair) -> None:
        places, is_made = {name: pair}, function.scope.name == "__init__"
        if (bag := function.node.args.kwarg) and name not in function.scope.parameters:
            code = Code(function.entered(None).end)
            origin = Expression(code, code.node(bag.arg), None, is_opaque=True)
            places = {bag.arg: Pair((table([(name, GIVEN)], origin),), (table((), origin),))}
        given, unset = self._compare(function, places, is_setting_up=is_made, is_public=True)
        if given.returns_value:
            self._tally.use(Pair(given.returned, unset.returned))
        self._left_by(given, unset, is_made)

    def _start_with(self, cls: Class, name: str, pair: Pair, is_parameter: bool) -> None:
        """For a field or an attribute, which a constructor may store again."""
        made = None
        # As everywhere, a base that cannot be read is taken to leave a default alone.
        with suppress(*NO_VALUE):
            made = parameters.constructor(cls)
        if is_parameter and isinstance(made, Class):
            # attrs drops a field's underscore. Any other alias is not followed.
            declared = {
                e for each in hierarchy.readable(cls) for e in classes.annotations(each.scope)
            }
            name = name if name in declared else f"_{name}"
            self._is_partial |= name not in declared
        places = {f"self.{name}": pair}
        if isinstance(made, Function):
            taken = made.scope.parameters.keys() & {name.lstrip("_")}
            passed = places | dict.fromkeys(taken, Pair(GIVEN, MISSING))
            places |= _attributes(*self._compare(made, passed, is_setting_up=True, is_public=True))
        self._made(cls, places)

    def _compare(
        self, function: Function, places: Pairs, *, is_setting_up: bool, is_public: bool = False
    ) -> tuple[Frame, Frame]:
        """A public function's other arguments come from the user, and so have their defaults."""
        if not self._world.wants_evidence and (self._tally.unknown or self._tally.lost):
            raise OverBudget("one doubt is enough")
        start = Start(function, function.receiver, (), is_setting_up=is_setting_up)
        given = self.frames[replace(start, places=tuple((p, e.given) for p, e in places.items()))]
        if is_public or not function.scope.name.startswith("_"):
            start = replace(start, arguments=None)
        start = replace(start, given=given, is_default_instance=function.receiver == self._owner)
        unset = self.frames[replace(start, places=tuple((p, e.unset) for p, e in places.items()))]
        self._comparison.frames(given, unset)
        return given, unset

    def _left_by(self, given: Frame, unset: Frame, is_made: bool) -> None:
        cls, attributes = given.code.receiver, _attributes(given, unset)
        if cls and is_made:
            self._made(cls, attributes)
        elif cls:
            changed = (e for e in attributes if e in given.defined or e in unset.defined)
            self._stored(cls, {place: attributes[place] for place in changed})

    def _made(self, cls: Class, attributes: Pairs) -> None:
        """A constructor has left these in an instance."""
        for hook in filter(_runs_after_init, methods(cls)):
            # An InitVar is handed to the hook, and is no attribute.
            passed = {
                e: attributes.pop(f"self.{e}")
                for e in hook.scope.parameters
                if f"self.{e}" in attributes
            }
            attributes |= _attributes(*self._compare(hook, attributes | passed, is_setting_up=True))
        self._stored(cls, attributes)

    def _stored(self, cls: Class, attributes: Pairs) -> None:
        for place, pair in attributes.items():
            name = place.removeprefix("self.")
            if descriptor := _descriptor(cls, name):
                self._tally.unknown.append(descriptor)
            elif (left := self._tally.settle(pair)) and not self._read(cls, name, left, False):
                # With no use in the package, the attribute itself is what a user gets.
                self._tally.use(left)

    def _read(self, cls: Class, name: str, pair: Pair, is_method: bool) -> bool:
        """Follows an attribute, or a method's result, into its readers. False if it has none."""
        was_sure = self._tally.is_sure
        if (cls, name, pair, was_sure) in self._done:
            return True
        self._done.add((cls, name, pair, was_sure))
        reads, is_partial = readers.of_attribute(cls, name, is_method=is_method)
        # What was made of the value, such as a deadline, is no option that other code may look up.
        self._is_partial |= is_partial and Given() in leaves(pair.given)
        for read in reads:
            # These were followed in their order, before the attribute was what it now is.
            is_early = read.function.scope.name == "__init__" or _runs_after_init(read.function)
            if is_method or not (is_early and read.is_sure and read.place == f"self.{name}"):
                self._tally.is_sure = was_sure and read.is_sure
                self._follow_read(replace(read, place=read.place + "()" * is_method), pair)
        self._tally.is_sure = was_sure
        return bool(reads)

    def _follow_read(self, read: readers.Read, pair: Pair) -> None:
        given, unset = self._compare(read.function, {read.place: pair}, is_setting_up=False)
        self._left_by(given, unset, False)
        if not given.returns_value:
            return
        result, cls, method = Pair(given.returned, unset.returned), given.code.receiver, given.scope
        is_method = not is_property(method)
        if cls is None:
            self._tally.use(result)
        elif not has_table(result.given):
            if left := self._tally.settle(result):
                self._read(cls, method.name, left, is_method)
        # A dict that a method returns only describes the object, until it is read. But one with
        # a real limit in it, unlike `{"limit": self.limit or 0}`, may be for other code.
        elif not self._read(cls, method.name, result, is_method):
            entries = (e for part in result.parts() for e in part.unset)
            self._tally.unknown += [
                e for e in entries if isinstance(e, Expression) and (number(e) or 0) > 0
            ]

    def conclusion(self) -> Replacement | Doubt | None:
        tally = self._tally
        for pair in () if tally.values or tally.unknown or tally.unreplaced else tally.unused:
            tally.use(pair)
        values = [value for _, value in tally.values]
        if self.frames.is_whole and not (tally.unknown or tally.lost):
            is_agreed = all(same_value(each.value, values[0].value) for each in values)
            if tally.has_sure_value and is_agreed and not tally.unreplaced:
                value = values[0].with_env(*self.frames.variables)
                return Replacement(value, _text(tally.values[0][0].node))
            if not (values or self._is_partial):
                nones = [each for each in tally.unreplaced if isinstance(each, Known)]
                is_none = nones and len(nones) == len(tally.unreplaced)
                return Replacement(nones[0], "None") if is_none else None
        seen = [*(each for each, _ in tally.values), *tally.unknown]
        lost = [f"what {_taker(each.node)} makes of it" for each in tally.lost]
        text = [*(_text(each.node) for each in seen), *lost, "other code of the package"][0]
        evidence = ""
        if self._world.wants_evidence:
            context = [e for e in tally.context if seen and number(e) is not None]
            unread = (
                () if self.frames.is_whole else [each.code for each in self.frames.made.values()]
            )
            evidence = fingerprint.of([*seen, *context], tally.lost, unread, self._world)
        return Doubt(text, evidence, bool(seen and not lost))


def _attributes(given: Frame, unset: Frame) -> Pairs:
    left = {place: held for place, held in given.left().items() if carries(held)}
    return {place: Pair(held, unset.read(place, None)) for place, held in left.items()}


def _descriptor(cls: Class, name: str) -> Expression | None:
    """`limit = Setting(30)` in a class body, where that class has a `__get__`."""
    for owner in hierarchy.readable(cls):
        for binding in owner.scope.bindings.get(name, ()):
            code, made = Code(owner.body), binding.value
            kind = code.value(made.func, binding.statement) if type(made) is ast.Call else None
            if made and isinstance(kind, Class) and hierarchy.defines(kind, "__get__"):
                return Expression(code, made, binding.statement, is_opaque=True)
    return None


def _runs_after_init(method: Function) -> bool:
    is_validator = "model_validator" in method.scope.decorators and not method.takes_class
    return method.scope.name in construction.AFTER_INIT or is_validator


def _taker(node: ast.expr) -> str:
    return f"{_text(node.func)}()" if isinstance(node, ast.Call) else _text(node)


def _text(node: ast.expr) -> str:
    text = ast.unparse(node)
    is_long = len(text) > limits.EXPRESSION_LENGTH
    return f"{text[: limits.EXPRESSION_LENGTH - 3]}..." if is_long else text
