"""A fact's `scan` table. Most of its tables have the keys of their class in `model.uses`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

from packaging.utils import canonicalize_name

from probe.catalog.tables import Mistake, by_key, checked, choice, each, specifier, table, text
from probe.errors import unknown
from probe.model.uses import (
    FACTORY,
    PIPE,
    ConfigFile,
    CostRule,
    Crew,
    Detour,
    FlowShape,
    GraphShape,
    Lifter,
    Role,
    Slot,
    Special,
    Stoppers,
    Use,
)

_PLACE = re.compile(r"(\w+)\.(\w+)(?:@(\d{1,2}))?((?:\.\w+)*)")
_CALL = re.compile(r"[A-Za-z_]\w*(\.[\w*]+(\(\))?)*\.(?!\*$)[\w*]+")
_WITH_NAMES = re.compile(r"(.+)\((\w+(?:, *\w+)*)\)")
_ADDING = {"nodes": 2, "edges": 2, "branches": 3, "sequence": 1, "entry": 1, "entry_branches": 2}
"""The keys that give a builder's method, each with the number of its parameters."""


def parse_use(item: object) -> Use:
    use = checked(
        Use,
        item,
        made_by=each(_call),
        types=each(_call),
        run_by=each(_method),
        site=lambda site: choice("site", text(site), ("made", "run")),
        keeps=each(_method),
        set_in=each(_slot),
        misplaced=each(_slot),
        misplaced_on=each(_keyword),
        lifted_by=each(lambda one: _lifter(one if isinstance(one, dict) else {"value": one})),
        unset_by=each(_special),
        detours=each(_detour),
        stoppers=_stoppers,
        graph=_graph,
        flow=partial(checked, FlowShape),
        cost=_cost,
        budgets=lambda units: tuple((_slot(at), unit) for at, unit in by_key(text)(units).items()),
        config_file=partial(checked, ConfigFile),
        unlimited_in=specifier,
        inherits=_whether,
        capped_by=each(_cap),
    )
    if use.site == "run" and not use.run_by:
        raise Mistake('is "run", but no run_by names the methods', "site")
    if not use.set_in:
        raise Mistake('lacks the key "set_in", such as set_in = "made.max_steps"')
    _check_calls(use)
    # No `cost` table is an empty one, which still has the default `tools`.
    return replace(use, cost=_cost({})) if use.cost is Use.cost else use


def _check_calls(use: Use) -> None:
    """That each place and detour names a call that the table has."""
    calls = ["made", *(["run"] if use.run_by else []), *use.keeps]
    budgets = [slot for slot, _ in use.budgets]
    for key, slots in (("set_in", use.set_in), ("misplaced", use.misplaced), ("budgets", budgets)):
        for slot in slots:
            if slot.call == "run" and "run" not in calls:
                cause = "is in the run call, but no run_by names the methods"
                raise Mistake(f'"run.{slot.argument}" {cause}', key)
            _among("call", calls, [slot.call], key)
    for detour in use.detours:
        _among("method", [*use.run_by, PIPE, FACTORY], detour.methods, "detours", "methods")
        _among("call", ["made", "run", *use.keeps], detour.unread, "detours", "unread")


def _among(what: str, known: list[str], names: Iterable[str], *keys: str) -> None:
    if wrong := next((name for name in names if name not in known), None):
        raise Mistake(unknown(what, wrong, known), *keys)


def _call(item: object) -> str:
    if not _CALL.fullmatch(call := text(item)):
        raise Mistake(f'"{call}" is not a call such as "pkg.*.Agent" or "pkg.Builder().build"')
    return call


def _method(item: object) -> str:
    if not (name := text(item)).isidentifier():
        raise Mistake(f'"{name}" is not the bare name of a method, such as "run"')
    return name


def _keyword(item: object) -> tuple[str, str]:
    found = _WITH_NAMES.fullmatch(text(item))
    if not found or "," in found[2]:
        raise Mistake(f'"{item}" is not a call with a keyword, such as "pkg.Team(max_steps)"')
    return _call(found[1]), found[2]


def _special(item: object) -> Special:
    known: dict[str, Special] = {word.lower(): word for word in get_args(Special)}
    return known[choice("value", str(item), tuple(known))]


@table(quoted="place", unset_by=each(_special))
def _slot(
    place: str, releases: str | None = None, unset_by: tuple[Special, ...] | None = None
) -> Slot:
    if not (found := _PLACE.fullmatch(place)):
        raise Mistake(f'"{place}" is not a place such as "made.max_steps" or "run.config@1.limit"')
    position = None if found[3] is None else int(found[3])
    return Slot(found[1], found[2], position, tuple(found[4].split(".")[1:]), releases, unset_by)


def _made(item: object) -> Slot:
    """A place in the constructor's call."""
    slot = _slot(item)
    _among("call", ["made"], [slot.call])
    return slot


def _whether(item: object) -> bool | str:
    if not isinstance(item, bool | str):
        raise Mistake('takes true, false or a version specifier such as "<2"')
    return item if isinstance(item, bool) else bool(item) and specifier(item)


def _cap(item: object) -> Slot:
    if len((slot := _made(item)).keys) != 2:
        raise Mistake('takes an argument, a class and its keyword: "made.hooks.Budget.calls"')
    return slot


def _argument(item: object) -> Slot:
    if not _PLACE.fullmatch(place := f"made.{text(item)}"):
        raise Mistake(f'"{item}" is not an argument such as "limit" or "limit@0"')
    return _slot(place)


def _argument_with(item: object, wanted: str) -> tuple[Slot, str]:
    if len(pair := each(text)(item)) != 2:
        raise Mistake(f"takes an argument and {wanted}")
    return _argument(pair[0]), pair[1]


@table()
def _lifter(value: object, releases: str | None = None) -> Lifter:
    return Lifter(_special(value), releases)


@table()
def _detour(
    methods: tuple[str, ...],
    default: str,
    unread: tuple[str, ...] = (),
    unless: Mapping[str, str] = {},
    releases: str | None = None,
) -> Detour:
    package, _, fact = default.rpartition(".")
    if not (package and fact):
        raise Mistake(f'"{default}" is not PACKAGE.FACT', "default")
    if len(unless) > 1:
        raise Mistake("takes one keyword", "unless")
    return Detour(methods, canonicalize_name(package), fact, unread, releases, (*unless.items(),))


@table(
    place=lambda item: _made(text(item)),
    counting=by_key(
        partial(_argument_with, wanted='a unit for each class: ["limit@0", "message"]')
    ),
)
def _stoppers(
    place: Slot, counting: dict[str, tuple[Slot, str]], others: tuple[str, ...] = ()
) -> Stoppers:
    return Stoppers(place, counting, others)


def _graph(item: object) -> GraphShape:
    graph = checked(
        GraphShape,
        item,
        parameters=None,
        others=each(_method),
        jumps=by_key(_argument),
        tries=_tries,
        given=_argument,
    )
    written = {key: _signature(key, one) for key in _ADDING if (one := getattr(graph, key))}
    methods: dict[str, Any] = {key: method for key, (method, _) in written.items()}
    return replace(graph, **methods, parameters=dict(written.values()))


def _tries(item: object) -> tuple[Slot, str] | None:
    return None if item == [] else _argument_with(item, 'a fact: ["attempts@0", "retry_attempts"]')


def _signature(key: str, written: str) -> tuple[str, tuple[str, ...]]:
    found = _WITH_NAMES.fullmatch(written)
    names = tuple(re.findall(r"\w+", found[2])) if found else ()
    if not (found and found[1].isidentifier() and len(names) == _ADDING[key]):
        example = f"add({', '.join('abc'[: _ADDING[key]])})"
        raise Mistake(f'"{written}" is not a method with its parameters, such as "{example}"', key)
    return found[1], names


@dataclass(frozen=True, eq=False, kw_only=True)
class _CostTable(CostRule):
    """It gives no `roles`, but the words of each."""

    tools: tuple[Slot, ...] = (Slot("made", "tools"),)
    hooks: tuple[str, ...] = ()
    once: tuple[str, ...] = ()


def _cost(item: object) -> CostRule:
    cost = checked(
        _CostTable,
        item,
        tools=each(_held),
        agents=each(_held),
        roles=None,
        tries=_at_least_one,
        repeats=by_key(_with_default),
        crew=partial(checked, Crew, made_by=each(_call), run_by=each(_method)),
    )
    words: dict[Role, Iterable[str]] = {
        "hook": cost.hooks,
        "once": cost.once,
        "tool": (slot.argument for slot in cost.tools),
        "agent": (slot.argument for slot in cost.agents),
    }
    return replace(cost, roles={word: role for role, own in words.items() for word in own})


def _held(item: object) -> Slot:
    """`tools`, of any call; or with the position that one function has for it: `make.tools@1`."""
    place = text(item)
    return _slot(place if "." in place else f"made.{place}")


def _at_least_one(item: object) -> int:
    if type(item) is not int or item < 1:
        raise Mistake("must be a whole number, and at least 1")
    return item


def _with_default(item: object) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(\w+)=(\d{1,9})", text(item))):
        raise Mistake(f'"{item}" is not a keyword with its default, such as "attempts=3"')
    return found[1], int(found[2])
