"""What an expression may stand for. It has several values where the code leaves a choice."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from probe.python.calls import positional
from probe.python.index import File, Scope, Statement


class At(NamedTuple):
    """Where an expression is read."""

    statement: Statement
    run: Activation | None = None
    """None stands for any call of the function."""

    @property
    def scope(self) -> Scope:
        return self.statement.scope


@dataclass(frozen=True)
class Call:
    """The arguments that a callee gets, which a thread or a `partial` may have handed on."""

    node: ast.Call
    """As it is written, as in `to_thread(f, x)`."""
    at: At
    given: ast.Call = field(compare=False)
    """As it comes to be made: `f(x)`."""
    earlier: Call | None = None
    """The `partial`, whose arguments come first."""
    is_open: bool = False
    """Whether it is a `partial` to which its callers may add."""

    def __hash__(self) -> int:
        return hash((self.node, self.at.run))

    @classmethod
    def of(cls, node: ast.Call, at: At) -> Call:
        return cls(node, at, node)


@dataclass(frozen=True)
class Activation:
    """One call of a function, which settles its parameters."""

    function: Function
    call: Call | None
    item: tuple[Statement, Values] | None = None
    """One pass of a `for` in it, by the item that it has drawn."""
    is_any: bool = False
    """Whether it settles only that, and stands for any call."""

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """It is in the key of every answer within it, and reaches through all the calls above."""
        return hash((self.function, self.call))

    @property
    def any_pass(self) -> Activation | None:
        """For a value that is stored, since that may have been done on an earlier pass."""
        return None if self.is_any else replace(self, item=None) if self.item else self

    @property
    def positional(self) -> list[str]:
        """The parameters that its call can fill by position."""
        return positional(self.function.scope, is_bound=bool(self.function.receiver))

    @cached_property
    def depth(self) -> int:
        """How many calls it takes to say which one this is."""
        receiver = self.function.receiver
        calls = (self.call, receiver.call if isinstance(receiver, Instance) else None)
        outer = (self.function.closure, *(each.at.run for each in calls if each))
        return 1 + max((each.depth for each in outer if each), default=0)


@dataclass(frozen=True)
class Constant:
    value: Any
    env: str | None = None
    """The variable that overrides it."""
    written: tuple[str, int] | None = field(default=None, compare=False)
    """Its file and line."""


@dataclass(frozen=True)
class Unknown:
    why: str
    is_open: bool = False
    """Whether it is only that a caller outside the project may pass something else."""
    drift: int = 0
    """1 for a variable's other values after any number of increments, and -1 for decrements."""

    @property
    def derived(self) -> Unknown:
        """What is made from it is unknown for the same reason."""
        return Unknown(self.why, self.is_open)


@dataclass(frozen=True)
class External:
    """Something of a library, by the way to it: `sdk.Client().chat`."""

    name: str
    parent: External | None = None
    call: Call | None = None
    """For the result of a call: that call. One known from an annotation has none."""

    def __hash__(self) -> int:
        return hash((self.name, self.call))

    def member(self, name: str) -> External:
        return External(f"{self.name}.{name}", self)

    def called(self, call: Call | None = None) -> External:
        return External(f"{self.name}()", self, call)

    @property
    def last_name(self) -> str:
        return self.name.removesuffix("()").rpartition(".")[2]


@dataclass(frozen=True)
class Module:
    """A module or package of the project."""

    stem: str
    name: str
    """As it was imported, since a library may have that name too."""

    @classmethod
    def of(cls, file: File) -> Module:
        return cls(file.path.removesuffix(".py").removesuffix(f"{os.sep}__init__"), "")


@dataclass(frozen=True)
class Function:
    scope: Scope
    receiver: Instance | Class | None = None
    closure: Activation | None = None


@dataclass(frozen=True)
class Class:
    scope: Scope
    is_any: bool = False
    """Whether it stands for its subclasses too, as an item of `Tool.__subclasses__()` does."""


@dataclass(frozen=True)
class Instance:
    scope: Scope
    call: Call | None = None
    """None stands for any instance, those of subclasses too."""
    after: Scope | None = None
    """For `super()`: the class after which methods are looked for."""


@dataclass(frozen=True)
class LibraryMethod:
    """Of an object of the project's that has it from a library's class, or of a pipe: `a | b`."""

    method: External
    receiver: Instance | Display


@dataclass(frozen=True)
class Partial:
    function: Value
    call: Call


@dataclass(frozen=True)
class Display:
    """A dict, list or `a | b` as it is written, whose parts are read when asked for."""

    node: ast.expr
    at: At


@dataclass(frozen=True)
class Collection:
    """A list or dict that is known by its annotation."""

    items: Values
    is_mapping: bool


@dataclass(frozen=True)
class Generator:
    """What a call of a generator function gives."""

    scope: Scope
    run: Activation | None


@dataclass(frozen=True)
class Pair:
    """An item of `table.items()` or of `enumerate(items)`."""

    parts: tuple[Values, Values]


@dataclass(frozen=True)
class Rest:
    """`*args` or `**kwargs`, as the call that filled it."""

    run: Activation
    is_mapping: bool


@dataclass(frozen=True, eq=False)
class Loaded:
    """A part of a data file."""

    content: Any
    file: str


@dataclass(frozen=True)
class Missing:
    """A key or an argument that is not there."""


MISSING = Missing()
NONE = Constant(None)
NO_ARGUMENTS = ast.Call(ast.Name("factory"), [], [])
"""As a library calls a factory that it was handed."""
Value = (
    Constant | Unknown | External | Module | Function | Class | Instance | LibraryMethod | Partial
    | Display | Collection | Generator | Pair | Rest | Loaded | Missing
)  # fmt: skip
Values = tuple[Value, ...]


def union(groups: Iterable[Iterable[Value]]) -> Values:
    found = tuple(chain.from_iterable(groups))
    return found if len(found) < 2 else tuple(dict.fromkeys(found))


def present(values: Values, otherwise: Iterable[Value]) -> Values:
    """With other values in place of a missing one. They are read only if they are needed."""
    if MISSING not in values:
        return values
    return union([(each for each in values if each is not MISSING), otherwise])


def unbound(callee: Value) -> Value:
    """A library's method without the project's object that has it. Any other is itself."""
    return callee.method if isinstance(callee, LibraryMethod) else callee


def chain_of(value: Value | None) -> list[External]:
    """The calls on the way to a library's object, the last first: `A().b()`, and then `A()`."""
    found, step = [], value if isinstance(value, External) else None
    while step:
        found += [step] if step.call else []
        step = step.parent
    return found


def is_any(owner: Instance | Class) -> bool:
    """Whether it may be of a subclass."""
    return owner.is_any if isinstance(owner, Class) else not owner.call


def is_told(values: Values) -> bool:
    return bool(values) and not any(isinstance(each, Unknown) for each in values)


def is_open(values: Values) -> bool:
    return any(isinstance(each, Unknown) and each.is_open for each in values)


def assumptions(values: Values, name: str) -> set[str]:
    """What must hold for the constants among a setting's values to be all of them."""
    unset = {f"{each.env} is not set" for each in values if isinstance(each, Constant) and each.env}
    return unset | {f"{name} keeps its default"} if is_open(values) else unset


def constants(values: Values) -> list[Any] | None:
    """The values if each is known, taking a default for what no caller changes."""
    settled = [each for each in values if not (isinstance(each, Unknown) and each.is_open)]
    found = [each.value for each in settled if isinstance(each, Constant)]
    return found if found and len(found) == len(settled) else None
