"""Which parameter each argument goes to, and summaries of functions over a call graph."""

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from probe.python.index import Scope

_Function = TypeVar("_Function", bound=Hashable)
_Summary = TypeVar("_Summary")


@dataclass(frozen=True)
class Arguments:
    named: dict[str, ast.expr]
    """By the parameter's name. A keyword is here whether or not the callee declares it."""
    surplus: list[ast.expr]
    """The positional arguments for which there is no name, and all that follow a `*`."""
    starred: list[ast.expr]
    """What is passed with `*`. It may fill any positional parameter that is not named."""
    mappings: list[ast.expr]
    """What is passed with `**`."""


def positional(function: Scope, *, is_bound: bool = False) -> list[str]:
    """The parameters that a caller can fill by position. A bound method has its first."""
    names = [name for name, each in function.parameters.items() if each.kind == "positional"]
    return names[is_bound:]


def bind(call: ast.Call, names: Sequence[str] = ()) -> Arguments:
    """`f(1, *rest, c=3)` with the names `a` and `b` has `a` and `c` named, and `rest` starred."""
    starred = [at for at, each in enumerate(call.args) if isinstance(each, ast.Starred)]
    placed = min([len(names), *starred])
    named = dict(zip(names, call.args[:placed], strict=False))
    return Arguments(
        named | {each.arg: each.value for each in call.keywords if each.arg},
        [each for each in call.args[placed:] if not isinstance(each, ast.Starred)],
        [each.value for each in call.args if isinstance(each, ast.Starred)],
        [each.value for each in call.keywords if each.arg is None],
    )


def components(
    roots: Iterable[_Function], successors: Callable[[_Function], Iterable[_Function]]
) -> Iterator[list[_Function]]:
    """The strongly connected components, each after those that it leads to (Tarjan)."""
    lowest: dict[_Function, int] = {}
    done: set[_Function] = set()
    stack: list[_Function] = []
    path: list[tuple[_Function, int, Iterator[_Function]]] = []

    def enter(node: _Function) -> None:
        lowest[node] = len(stack)
        path.append((node, len(stack), iter(successors(node))))
        stack.append(node)

    for root in roots:
        if root not in lowest:
            enter(root)
        while path:
            node, depth, following = path[-1]
            for other in following:
                if other not in lowest:
                    enter(other)
                    break
                if other not in done:
                    lowest[node] = min(lowest[node], lowest[other])
            else:
                path.pop()
                if lowest[node] == depth:
                    component, stack[depth:] = stack[depth:], []
                    done.update(component)
                    yield component
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])


class Summaries(Generic[_Function, _Summary]):
    """What each function may do, itself or through its callees. Each is read once.

    `summarise` is given functions that call one another, and the summaries of all else that they
    call. They share its result, since each may lead to all that the others do.
    """

    def __init__(
        self,
        callees: Callable[[_Function], Iterable[_Function]],
        summarise: Callable[[list[_Function], list[_Summary]], _Summary],
    ) -> None:
        self._callees, self._summarise = callees, summarise
        self._known: dict[_Function, _Summary] = {}

    def __getitem__(self, function: _Function) -> _Summary:
        known = self._known
        if function not in known:
            for group in components([function], self._unknown_callees):
                callees = dict.fromkeys(each for one in group for each in self._callees(one))
                below = [known[each] for each in callees if each in known]
                known |= dict.fromkeys(group, self._summarise(group, below))
        return known[function]

    def _unknown_callees(self, function: _Function) -> Iterator[_Function]:
        return (each for each in self._callees(function) if each not in self._known)
