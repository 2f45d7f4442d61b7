"""Follows a default into attributes and their readers, and concludes what replaces it."""

import ast
from dataclasses import dataclass, replace

from probe import limits
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.outcomes import OverBudget
from probe.locate.engine.values import Class, Known
from probe.locate.engine.world import World
from probe.locate.queries.effective import fingerprint, readers
from probe.locate.queries.effective.code import NO_VALUE, Code, constructor, methods, mro
from probe.locate.queries.effective.frames import Frame, Frames, Start
from probe.locate.queries.effective.options import (
    GIVEN,
    MISSING,
    Expression,
    Given,
    Unset,
    carries,
    keys,
    leaves,
    number,
    table,
)
from probe.locate.queries.effective.tally import Pair, Tally
from probe.locate.queries.effective.uses import Comparison
from probe.model.readings import same_value
from probe.python import classes
from probe.python.source import Unreadable

_AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")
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
    except (*NO_VALUE, OverBudget, Unreadable, RecursionError):
        follower.is_whole = False
    return follower.conclusion()


class _Follower:
    def __init__(self, owner: Class | None, world: World) -> None:
        self._owner, self._world = owner, world
        self._frames, self._tally = Frames(), Tally()
        self._comparison = Comparison(self._tally, self._left_by)
        self._done: set[tuple[Class, str, Pair, bool]] = set()
        self.is_whole = True
        self._is_partial = False

    def start(self, name: str, default: Default, is_parameter: bool) -> None:
        pair, cls = Pair(GIVEN, (Unset(default.value),)), default.owner
        if default.function:
            function = Code.of(default.function)
            is_made = function.scope.name == "__init__"
            makers = methods(mro(cls), "__new__") if cls and is_made else ()
            for each in (function, *(e for e in makers if name in e.scope.parameters)):
                self._start_in(each, name, pair)
        elif cls:
            self._start_with(cls, name, pair, is_parameter)
        elif isinstance(default.value, Known) and not is_parameter:
            home = Code.of_module(default.value.site.module, self._world)
            for read in readers.of_constant(name, home):
                self._follow_read(read, pair)

    def _start_in(self, function: Code, name: str, pair: Pair) -> None:
        places, is_made = {name: pair}, function.scope.name == "__init__"
        for bag, parameter in function.scope.parameters.items():
            if parameter.kind == "**" and name not in function.scope.parameters:
                origin = self._origin(function, bag)
                places = {bag: Pair(table([(name, GIVEN)], origin), table((), origin))}
        given, unset = self._compare(function, places, is_setting_up=is_made, is_public=True)
        if given.returns_value:
            self._tally.use(Pair(given.returned, unset.returned))
        self._left_by(given, unset, is_made)

    def _start_with(self, cls: Class, name: str, pair: Pair, is_parameter: bool) -> None:
        """For a field or an attribute, which a constructor may store again."""
        made, declared = constructor(cls), [classes.annotations(e.scope) for e in mro(cls)]
        if is_parameter and made and made.scope.is_class:
            # attrs drops a field's underscore. Any other alias is not followed.
            fields = [e for e in (name, f"_{name}") if any(e in each for each in declared)]
            self._is_partial |= not fields
            name = [*fields, name][0]
        attributes = {f"self.{name}": pair}
        if made and made.scope.is_function:
            taken = {name.lstrip("_"): Pair(GIVEN, MISSING)}
            taken = {key: held for key, held in taken.items() if key in made.scope.parameters}
            attributes |= _attributes(
                *self._compare(made, attributes | taken, is_setting_up=True, is_public=True)
            )
        self._made(cls, attributes)

    def _origin(self, function: Code, name: str) -> Expression:
        frame = self._frames.plain(function)
        return Expression(frame, frame.named(name), None, is_opaque=True)

    def _compare(
        self, code: Code, places: Pairs, *, is_setting_up: bool = False, is_public: bool = False
    ) -> tuple[Frame, Frame]:
        """A public function's other arguments come from the user, and so have their defaults."""
        if not self._world.wants_evidence and (self._tally.unknown or self._tally.lost):
            raise OverBudget("one doubt is enough")
        start = Start(code, is_setting_up=is_setting_up)
        given = self._frames[replace(start, places=tuple((p, e.given) for p, e in places.items()))]
        is_public |= not code.scope.name.startswith("_")
        omitted = [
            (name, table((), self._origin(code, name)) if each.kind == "**" else MISSING)
            for name, each in code.scope.parameters.items()
            if is_public and (each.default or each.kind == "**")
        ]
        held = tuple((place, each.unset) for place, each in places.items())
        is_default = code.receiver == self._owner
        unset = self._frames[Start(code, held, given, tuple(omitted), is_default, is_setting_up)]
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
        for hook in filter(_runs_after_init, methods(mro(cls))):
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
            if descriptor := self._descriptor(cls, name):
                self._tally.unknown.append(descriptor)
            elif (left := self._tally.settle(pair)) and not self._read(cls, name, left, False):
                # With no use in the package, the attribute itself is what a user gets.
                self._tally.use(left)

    def _descriptor(self, cls: Class, name: str) -> Expression | None:
        """`limit = Setting(30)` in a class body, where that class has a `__get__`."""
        for owner in mro(cls):
            for binding in owner.scope.bindings.get(name, ()):
                made = binding.value
                kind = owner.value(made.func, made.lineno) if isinstance(made, ast.Call) else None
                if made and isinstance(kind, Class) and any(methods(mro(kind), "__get__")):
                    return Expression(self._frames.plain(owner), made, binding.statement, True)
        return None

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
            is_early = read.code.scope.name == "__init__" or _runs_after_init(read.code)
            # These were followed in their order, before the attribute was what it now is.
            if not (
                is_early
                and read.code.receiver == cls
                and read.place == f"self.{name}"
                and not is_method
            ):
                self._tally.is_sure = was_sure and read.is_sure
                self._follow_read(replace(read, place=read.place + "()" * is_method), pair)
        self._tally.is_sure = was_sure
        return bool(reads)

    def _follow_read(self, read: readers.Read, pair: Pair) -> None:
        given, unset = self._compare(read.code, {read.place: pair})
        self._left_by(given, unset, False)
        if not given.returns_value:
            return
        result, cls, method = (
            Pair(given.returned, unset.returned),
            read.code.receiver,
            read.code.scope,
        )
        is_method = not readers.is_property(method)
        if cls is None:
            self._tally.use(result)
        elif not keys(result.given):
            if left := self._tally.settle(result):
                self._read(cls, method.name, left, is_method)
        # A dict that a method returns only describes the object, until it is read. But one with
        # a real limit in it, unlike `{"limit": self.limit or 0}`, may be for other code.
        elif not self._read(cls, method.name, result, is_method):
            entries = (e for part, is_text in result.parts() if not is_text for e in part.unset)
            self._tally.unknown += [
                e for e in entries if isinstance(e, Expression) and (number(e) or 0) > 0
            ]

    def conclusion(self) -> Replacement | Doubt | None:
        tally = self._tally
        for pair in (
            () if tally.values or tally.unknown or tally.unreplaced else self._comparison.unused
        ):
            tally.use(pair)
        values = [value for _, value in tally.values]
        if self.is_whole and not (tally.unknown or tally.lost):
            is_agreed = all(same_value(each.value, values[0].value) for each in values)
            if tally.has_sure_value and is_agreed and not tally.unreplaced:
                value = values[0].with_env(*self._frames.variables)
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
            context = [e for e in self._comparison.context if seen and number(e) is not None]
            unread = () if self.is_whole else self._frames.unfollowed
            evidence = fingerprint.of([*seen, *context], tally.lost, unread)
        return Doubt(text, evidence, bool(seen and not lost))


def _attributes(given: Frame, unset: Frame) -> Pairs:
    left = {place: held for place, held in given.left().items() if carries(held)}
    return {place: Pair(held, unset.read(place, None)) for place, held in left.items()}


def _runs_after_init(method: Code) -> bool:
    is_validator = "model_validator" in method.scope.decorators and method.self_name == "self"
    return method.scope.name in _AFTER_INIT or is_validator


def _taker(node: ast.expr) -> str:
    return f"{_text(node.func)}()" if isinstance(node, ast.Call) else _text(node)


def _text(node: ast.expr) -> str:
    text = ast.unparse(node)
    is_long = len(text) > limits.EXPRESSION_LENGTH
    return f"{text[: limits.EXPRESSION_LENGTH - 3]}..." if is_long else text
