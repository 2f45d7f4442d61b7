"""A fact's `scan` table."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar, get_args

from packaging.utils import canonicalize_name

from probe.catalog.tables import (
    ConfigFileTable,
    CostTable,
    CrewTable,
    DetourTable,
    FlowTable,
    GraphTable,
    LifterTable,
    Mistake,
    ScanTable,
    SlotTable,
    StoppersTable,
    checked,
    choice,
    specifier,
    under,
)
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

T = TypeVar("T")
R = TypeVar("R")

_PLACE = re.compile(r"(\w+)\.(\w+)(?:@(\d{1,2}))?((?:\.\w+)*)")
_CALL = re.compile(r"[A-Za-z_]\w*(\.[\w*]+(\(\))?)*\.(?!\*$)[\w*]+")
_WITH_NAMES = re.compile(r"(.+)\((\w+(?:, *\w+)*)\)")


def parse_use(item: object) -> Use:
    table = checked(ScanTable, item)
    calls = ("made", *(["run"] if table.run_by else []), *table.keeps)
    slot = partial(_slot, calls=calls)
    with under("site"):
        site = choice("site", table.site, ("made", "run"))
        if site == "run" and not table.run_by:
            raise Mistake('is "run", but no run_by names the methods')
    if not table.set_in:
        raise Mistake('lacks the key "set_in", such as set_in = "made.max_steps"')
    return Use(
        made_by=_each("made_by", _call, table.made_by),
        types=_each("types", _call, table.types),
        run_by=_each("run_by", _method, table.run_by),
        site=site,
        keeps=_each("keeps", _method, table.keeps),
        set_in=_each("set_in", slot, table.set_in),
        misplaced=_each("misplaced", slot, table.misplaced),
        misplaced_on=_each("misplaced_on", _keyword, table.misplaced_on),
        lifted_by=_each("lifted_by", _lifter, table.lifted_by),
        unset_by=_each("unset_by", _special, table.unset_by),
        write=table.write,
        detours=_each("detours", partial(_detour, scan=table), table.detours),
        stoppers=_one("stoppers", _stoppers, table.stoppers),
        graph=_one("graph", _graph, table.graph),
        flow=_one("flow", _flow, table.flow),
        cost=_each("cost", _cost, [table.cost or {}])[0],
        budgets=tuple(
            zip(_each("budgets", slot, table.budgets), table.budgets.values(), strict=True)
        ),
        config_file=_one("config_file", _config_file, table.config_file),
        unlimited_in=_one("unlimited_in", specifier, table.unlimited_in),
        served_by=table.served_by,
        passes_on=table.passes_on,
        inherits=_each("inherits", _whether, [table.inherits])[0],
        capped_by=_each("capped_by", _cap, table.capped_by),
    )


def _each(key: str, parse: Callable[[T], R], items: Iterable[T]) -> tuple[R, ...]:
    with under(key):
        return tuple(map(parse, items))


def _one(key: str, parse: Callable[[T], R], item: T | None) -> R | None:
    with under(key):
        return None if item is None else parse(item)


def _call(text: str) -> str:
    if not _CALL.fullmatch(text):
        raise Mistake(f'"{text}" is not a call such as "pkg.*.Agent" or "pkg.Builder().build"')
    return text


def _method(text: str) -> str:
    if not text.isidentifier():
        raise Mistake(f'"{text}" is not the bare name of a method, such as "run"')
    return text


def _among(what: str, known: Iterable[str], text: str) -> str:
    if text not in known:
        raise Mistake(unknown(what, text, tuple(known)))
    return text


def _keyword(text: str) -> tuple[str, str]:
    found = _WITH_NAMES.fullmatch(text)
    if not found or "," in found[2]:
        raise Mistake(f'"{text}" is not a call with a keyword, such as "pkg.Team(max_steps)"')
    return _call(found[1]), found[2]


def _slot(item: object, calls: tuple[str, ...] = ("made",)) -> Slot:
    table = checked(SlotTable, {"place": item} if isinstance(item, str) else item)
    if not (found := _PLACE.fullmatch(table.place)):
        examples = '"made.max_steps" or "run.config@1.limit"'
        raise Mistake(f'"{table.place}" is not a place such as {examples}')
    if found[1] == "run" and "run" not in calls:
        raise Mistake(f'"{table.place}" is in the run call, but no run_by names the methods')
    return Slot(
        call=_among("call", calls, found[1]),
        argument=found[2],
        position=None if found[3] is None else int(found[3]),
        keys=tuple(found[4].split(".")[1:]),
        releases=specifier(table.releases),
        unset_by=None if table.unset_by is None else _each("unset_by", _special, table.unset_by),
    )


def _whether(item: object) -> bool | str:
    if not isinstance(item, bool | str):
        raise Mistake('takes true, false or a version specifier such as "<2"')
    return item if isinstance(item, bool) else specifier(item) or False


def _cap(item: object) -> Slot:
    slot = _slot(item)
    if len(slot.keys) != 2:
        raise Mistake('takes an argument, a class and its keyword: "made.hooks.Budget.calls"')
    return slot


def _argument(text: str) -> Slot:
    if not _PLACE.fullmatch(f"made.{text}"):
        raise Mistake(f'"{text}" is not an argument such as "limit" or "limit@0"')
    return _slot(f"made.{text}")


def _special(item: object) -> Special:
    known: dict[str, Special] = {each.lower(): each for each in get_args(Special)}
    return known[choice("value", str(item), tuple(known))]


def _lifter(item: object) -> Lifter:
    table = checked(LifterTable, item if isinstance(item, dict) else {"value": item})
    return Lifter(_special(table.value), specifier(table.releases))


def _detour(item: object, scan: ScanTable) -> Detour:
    table = checked(DetourTable, item)
    package, _, fact = table.default.rpartition(".")
    if not (package and fact):
        raise Mistake(f'"{table.default}" is not PACKAGE.FACT', "default")
    if len(table.unless) > 1:
        raise Mistake("takes one keyword", "unless")
    return Detour(
        methods=_each(
            "methods", partial(_among, "method", [*scan.run_by, PIPE, FACTORY]), table.methods
        ),
        package=canonicalize_name(package),
        fact=fact,
        unread=_each("unread", partial(_among, "call", ["made", "run", *scan.keeps]), table.unread),
        releases=specifier(table.releases),
        unless=tuple(table.unless.items()),
    )


def _stoppers(item: object) -> Stoppers:
    table = checked(StoppersTable, item)
    counting = _each("counting", _counter, table.counting.values())
    (slot,) = _each("place", _slot, [table.place])
    return Stoppers(slot, dict(zip(table.counting, counting, strict=True)), tuple(table.others))


def _counter(pair: list[str]) -> tuple[Slot, str]:
    if len(pair) != 2:
        raise Mistake('takes an argument and a unit for each class: ["limit@0", "message"]')
    return _argument(pair[0]), pair[1]


def _graph(item: object) -> GraphShape:
    table = checked(GraphTable, item)
    nodes = _signature("nodes", table.nodes, 2)
    edges = _signature("edges", table.edges, 2)
    branches = _signature("branches", table.branches, 3)
    sequence = _signature("sequence", table.sequence, 1) if table.sequence else None
    entry = _signature("entry", table.entry, 1) if table.entry else None
    routed = _signature("entry_branches", table.entry_branches, 2) if table.entry_branches else None
    if len(table.tries) not in (0, 2):
        raise Mistake('takes an argument and a fact: ["attempts@0", "retry_attempts"]', "tries")
    jumps = _each("jumps", _argument, table.jumps.values())
    return GraphShape(
        nodes=nodes[0],
        edges=edges[0],
        branches=branches[0],
        sequence=sequence[0] if sequence else None,
        entry=entry[0] if entry else None,
        entry_branches=routed[0] if routed else None,
        parameters=dict(filter(None, [nodes, edges, branches, sequence, entry, routed])),
        builds=table.builds,
        others=_each("others", _method, table.others),
        terminals=tuple(table.terminals),
        jumps=dict(zip(table.jumps, jumps, strict=True)),
        routers={name: tuple(ends) for name, ends in table.routers.items()},
        wrappers=tuple(table.wrappers),
        tools=tuple(table.tools),
        outward=table.outward,
        tasks=tuple(table.tasks),
        update=table.update,
        state=table.state,
        input=table.input,
        states=table.states,
        merges=tuple(table.merges),
        removals=tuple(table.removals),
        retry_in=tuple(table.retry_in),
        tries=(_each("tries", _argument, table.tries[:1])[0], table.tries[1])
        if table.tries
        else None,
        defer=table.defer,
        pauses=tuple(table.pauses),
        given=_one("given", _argument, table.given),
    )


def _flow(item: object) -> FlowShape:
    return FlowShape(**vars(checked(FlowTable, item)))


def _cost(item: object) -> CostRule:
    table = checked(CostTable, item)
    tools, agents = _each("tools", _held, table.tools), _each("agents", _held, table.agents)
    if type(table.tries) is not int or table.tries < 1:
        raise Mistake("must be a whole number, and at least 1", "tries")
    words: dict[Role, Iterable[str]] = {
        "hook": table.hooks,
        "once": table.once,
        "tool": (each.argument for each in tools),
        "agent": (each.argument for each in agents),
    }
    repeats = _each("repeats", _with_default, table.repeats.values())
    return CostRule(
        tools=tools,
        agents=agents,
        roles={word: role for role, own in words.items() for word in own},
        uncounted=tuple(table.uncounted),
        tries=table.tries,
        reruns=table.reruns,
        shared=table.shared,
        repeats=dict(zip(table.repeats, repeats, strict=True)),
        counted_as=table.counted_as,
        crew=_one("crew", _crew, table.crew),
    )


def _held(text: str) -> Slot:
    """`tools`, of any call; or with the position that one function has for it: `make.tools@1`."""
    text = text if "." in text else f"made.{text}"
    return _slot(text, (text.partition(".")[0],))


def _with_default(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(\w+)=(\d{1,9})", text)):
        raise Mistake(f'"{text}" is not a keyword with its default, such as "attempts=3"')
    return found[1], int(found[2])


def _crew(item: object) -> Crew:
    table = checked(CrewTable, item)
    made_by, run_by = _each("made_by", _call, table.made_by), _each("run_by", _method, table.run_by)
    return Crew(**{**vars(table), "made_by": made_by, "run_by": run_by})


def _signature(key: str, text: str, count: int) -> tuple[str, tuple[str, ...]]:
    found = _WITH_NAMES.fullmatch(text)
    names = tuple(re.findall(r"\w+", found[2])) if found else ()
    if not (found and found[1].isidentifier() and len(names) == count):
        example = f"add({', '.join('abc'[:count])})"
        raise Mistake(f'"{text}" is not a method with its parameters, such as "{example}"', key)
    return found[1], names


def _config_file(item: object) -> ConfigFile:
    table = checked(ConfigFileTable, item)
    return ConfigFile(table.decorator, table.attribute, table.default)
