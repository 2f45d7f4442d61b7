"""The few functions of Python's own whose results matter: numbers, paths, options, data files."""

from __future__ import annotations

import ast
import math
import operator
import os
import re
import sys
from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING, Any

from probe import limits
from probe.python.index import File
from probe.python.syntax import keyword, last_name, spelling
from probe.usage.libraries import lists
from probe.usage.project import by_name, data_files
from probe.usage.project.answers import Pending
from probe.usage.project.reflection import LOADED, NAMED
from probe.usage.project.values import (
    MISSING,
    NO_ARGUMENTS,
    NONE,
    At,
    Call,
    Constant,
    Display,
    External,
    Generator,
    Unknown,
    Value,
    Values,
    constants,
    present,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

_NAMED = {"math.inf": math.inf, "numpy.inf": math.inf, "sys.maxsize": sys.maxsize}
OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: lambda base, power: base**power if abs(power) <= 32 > abs(base) / 1e6 else math.nan,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
}
_PURE: dict[str, Callable[..., Any]] = {
    "int": int,
    "float": float,
    "str": str,
    "bool": bool,
    "abs": abs,
    "min": min,
    "max": max,
    "round": round,
    "math.ceil": math.ceil,
    "os.path.join": os.path.join,
    "os.path.dirname": os.path.dirname,
    "os.path.abspath": str,
    "pathlib.Path": os.path.join,
}
_SAME = {"asyncio.run", "list", "tuple"}
# Each gives what behaves as its first argument does.
_WRAPPERS = {
    "asyncio.wait_for", "asyncio.shield", "functools.cache", "functools.lru_cache()",
    "functools.wraps()", "asgiref.sync.sync_to_async", "asgiref.sync.async_to_sync",
}  # fmt: skip
_LOADS_MODULE = {"importlib.util.module_from_spec", "runpy.run_path", "runpy.run_module"}
_TAKES = re.compile(r"(collections|queue|asyncio)\.\w*(deque|Queue|[dD]ict)\(\)\.(get|pop)\w*")
_LOADERS = {"yaml.safe_load", "yaml.load", "json.load", "tomllib.load"}
_ENVIRONMENT = {"os.getenv", "os.environ.get"}
_ENVIRON = External("os.environ")
_OPTIONS = {"typer.Option", "typer.Argument"}
_MOST_COMBINATIONS = 16


def compute(function: Callable[..., Any], operands: list[Values]) -> Values:
    """A function of constants. What is not one makes the result unknown as well."""
    known = [[each for each in group if isinstance(each, Constant)] for group in operands]
    rest = [each for group in operands for each in group if not isinstance(each, Constant)]
    untold = Unknown("it is computed at run time")
    found: list[Value] = [each.derived if isinstance(each, Unknown) else untold for each in rest]
    if math.prod(map(len, known)) > _MOST_COMBINATIONS:
        return (untold,)
    for chosen in product(*known):
        given = [each.value for each in chosen]
        is_repeat = function is operator.mul and any(isinstance(each, str) for each in given)
        if function is operator.truediv and all(isinstance(each, str) for each in given):
            function = os.path.join
        try:
            value = math.nan if is_repeat else function(*given)
        except (ArithmeticError, TypeError, ValueError):
            value = math.nan
        env = next((each.env for each in chosen if each.env), None)
        written = chosen[0].written if chosen else None
        is_huge = isinstance(value, int) and value.bit_length() > limits.INTEGER_BITS
        is_odd = value != value or isinstance(value, complex) or is_huge
        found.append(untold if is_odd else Constant(value, env, written))
    return union([found])


def operate(op: ast.operator, left: Values, right: Values) -> Values:
    """`n + 1`, where n depends on that very sum, is n's other values moved on by any amount."""
    found = compute(OPERATORS[type(op)], [left, right])
    amounts = constants(right) if isinstance(op, ast.Add | ast.Sub) else None
    if not (amounts and all(type(each) in (int, float) and each > 0 for each in amounts)):
        return found
    drift = 1 if isinstance(op, ast.Add) else -1
    untold = (each for each in left if not isinstance(each, Constant))
    if not all(
        isinstance(e, Pending) or (isinstance(e, Unknown) and e.drift == drift) for e in untold
    ):
        return found
    return union(
        [(e if isinstance(e, Constant) else Unknown("it is a counter", drift=drift) for e in found)]
    )


def result(reader: Evaluator, name: str, call: Call) -> Values | None:
    """None for a function that is not one of these."""
    args, at, argument = call.given.args, call.at, reader.calls.argument
    if name in _OPTIONS:
        return _option(argument(call, "default", 0), "an option of the command")
    if _TAKES.fullmatch(name):
        return (Unknown("it is taken out of a container"),)
    if not args:
        return None
    if name in _PURE and not call.given.keywords:
        return compute(_PURE[name], [reader.value(each, at) for each in args])
    if name in ("copy.copy", "copy.deepcopy"):
        # A dict's copy is an object of its own, so that a store into one leaves the other as it is.
        values = reader.value(args[0], at)
        return (Display(call.given, at),) if any(map(reader.heap.is_table, values)) else values
    if name in _SAME or name == "typing.cast":
        return reader.value(args[-1], at)
    if name in _WRAPPERS:
        return reader.value(args[0], at)
    if lists("injectors", name):
        made = Call(call.node, at, NO_ARGUMENTS, is_open=True)
        results = union(reader.result(each, made) for each in reader.value(args[0], at))
        return union(reader.heap.items(e) if isinstance(e, Generator) else (e,) for e in results)
    if lists("sessions", name) and isinstance(key := spelling(args[0]), str) and key:
        kept = reader.project.search(key, at.scope.file) if reader.local is not reader else ()
        return (Unknown("it is kept in the session"), *by_name.entries(reader, key, kept))
    if name == "functools.partial":
        return reader.calls.partials(call)
    if name in _ENVIRONMENT:
        variable = (constants(reader.value(args[0], at)) or ["a variable"])[0]
        fallback = present(argument(call, "default", 1), [NONE])
        # The program may set the variable itself.
        stored = reader.heap.mutations.stored(_ENVIRON, variable, lambda: (MISSING,), at)
        return tuple(data_files.overridden(e, str(variable)) for e in present(stored, fallback))
    if name in _LOADERS and reader.by_type is not reader:
        return union(_loaded(reader, each, at) for each in reader.value(args[0], at))
    return _looked_up(reader, name, args, at)


def _looked_up(reader: Evaluator, name: str, args: list[ast.expr], at: At) -> Values | None:
    """What is picked by its name, or out of a list."""
    default = (
        each for one in args[2 if name == "getattr" else 1 :] for each in reader.value(one, at)
    )
    if name == "getattr" and args[1:]:
        return union([reader.reflection.attribute(args[0], args[1], at), default])
    if name in ("next", "random.choice"):
        return union([*map(reader.heap.items, reader.value(args[0], at)), default])
    if name in ("importlib.import_module", "__import__"):
        return reader.reflection.module(args[0], at)
    if name == "inspect.getmembers":
        return reader.reflection.members(args[0], at)
    if name == "eval":
        return (NAMED,)
    return (LOADED,) if name in _LOADS_MODULE else None


def _loaded(reader: Evaluator, opened: Value, at: At) -> Values:
    if isinstance(opened, External) and opened.name == "open()" and opened.call:
        paths = reader.calls.argument(opened.call, "file", 0)
        return tuple(data_files.load(each, at.scope.file) for each in paths)
    return (Unknown("it is in a file that is chosen at run time"),)


def _option(default: Values, what: str) -> Values:
    return (Unknown(f"it is {what}", is_open=True), *present(default, [NONE]))


def member(reader: Evaluator, owner: External, name: str) -> Values:
    """`math.inf`; or `args.max_steps`, from the `add_argument` in the file that parsed it."""
    if (constant := _NAMED.get(f"{owner.name}.{name}")) is not None:
        return (Constant(constant),)
    if lists("handed_back", f"{owner.name}.{name}"):
        given = reader.project.search(name) if reader.local is not reader else ()
        return (Unknown(f"it is the run's {name}"), *by_name.keywords(reader, name, given))
    if not (owner.call and owner.name.endswith(".parse_args()")):
        return ()
    home = owner.call.at.scope.file
    # As `set_defaults(func=run)` names the function of a subcommand.
    preset = by_name.keywords(reader, name, reader.project.search("set_defaults", home))
    return union([_argument(reader, home, name), preset])


def _argument(reader: Evaluator, home: File, name: str) -> Values:
    for statement in reader.project.mentioning("add_argument", home):
        for node in (each for each in statement.calls if last_name(each) == "add_argument"):
            flags = [str(each.value) for each in node.args if isinstance(each, ast.Constant)]
            if name in (flag.lstrip("-").replace("-", "_") for flag in flags):
                call = Call.of(node, At(statement))
                default, action = (
                    reader.calls.argument(call, e, None) for e in ("default", "action")
                )
                if default == (MISSING,) and action == (Constant("store_true"),):
                    default = (Constant(False),)
                if flags[0].startswith("-") and not keyword(node, "required"):
                    return _option(default, f"the option {flags[-1]}")
    return (Unknown(f"{name} comes from the command line"),)
