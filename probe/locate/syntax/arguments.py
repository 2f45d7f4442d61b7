"""Which parameter each argument of a call goes to."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Bound:
    named: dict[str, ast.expr]
    """By the parameter's name. A keyword is here whether or not the callee declares it."""
    surplus: list[ast.expr]
    """The positional arguments for which there is no name."""
    unpacked: list[ast.expr]
    """What is passed with `*` or `**`. Positions are counted as if these were empty."""
    starred: Sequence[ast.expr] = ()
    """Those of them that are passed with one `*`."""


def bind(call: ast.Call, names: Sequence[str] = ()) -> Bound:
    """`names` are the parameters that the caller can fill by position, so without `self`.

    `f(1, *rest, c=3)` with the names `a` and `b` has `a` and `c` named, and `rest` unpacked.
    """
    positional = [arg for arg in call.args if not isinstance(arg, ast.Starred)]
    positional = positional[1:] if _passes_self(call) else positional
    keywords = {given.arg: given.value for given in call.keywords if given.arg}
    starred = [arg.value for arg in call.args if isinstance(arg, ast.Starred)]
    unpacked = [*starred, *(given.value for given in call.keywords if given.arg is None)]
    named = dict(zip(names, positional, strict=False))
    return Bound(named | keywords, positional[len(names) :], unpacked, starred)


def _passes_self(call: ast.Call) -> bool:
    """`Base.__init__(self, ...)`, unlike `super().__init__(...)`."""
    match call.func:
        case ast.Attribute(value=owner, attr="__init__"):
            return not isinstance(owner, ast.Call)
    return False
