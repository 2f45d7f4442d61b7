"""Finds the defaults that look like bounds, in a worker. It proposes; the locator reads."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from probe.discovery import definitions, vocabulary
from probe.discovery.definitions import Definition
from probe.discovery.exports import NO_ANSWER, Exports, private_parts
from probe.discovery.results import Candidate, Findings
from probe.fetch.wheel import Wheel
from probe.locate.engine.values import Dictionary, Items
from probe.locate.engine.world import Module, World
from probe.locate.queries import symbols
from probe.locate.syntax.outcomes import NotScalar, Unresolved
from probe.locate.syntax.source import SourceCache
from probe.model.facts import Fact, Symbol
from probe.model.readings import Reading
from probe.read import dependencies
from probe.read.jobs import Need, WheelFile
from probe.read.locating import locate, open_wheels

_NOT_THE_PRODUCT = frozenset({"tests", "test", "examples", "_vendor", "vendored"})
_RUNS_A_LOOP = frozenset({"agent", "runner", "executor", "run", "loop", "graph", "team"})
_DESCRIBES = frozenset({"result", "state", "event", "error", "exception", "definition"})


def read_alone(files: Sequence[WheelFile], facts: Sequence[Fact]) -> list[Reading]:
    wheels, sources = open_wheels(files)
    return [_alone(fact, wheels, sources) for fact in facts]


def _alone(fact: Fact, wheels: list[Wheel], sources: SourceCache) -> Reading:
    """Takes the steps that `probe get` takes, but stops where that would download."""
    searched: list[str] = []
    while isinstance(outcome := locate(fact, wheels, sources, searched, with_evidence=False), Need):
        if requirement := dependencies.candidate(outcome, [wheels[0].package]):
            reason = f"it leads into {requirement.name}, which only `probe get` fetches"
            return Reading(id=fact.id, status="unresolved", reason=reason)
        searched.append(outcome.module)
    return replace(outcome, via=None)


def candidates(files: Sequence[WheelFile]) -> Findings:
    wheels, sources = open_wheels(files)
    world = World(wheels, sources)

    def read(symbol: Symbol) -> Reading:
        return _alone(Fact.of_symbol(str(symbol)), wheels, sources)

    modules, sites, skipped = [], [], []
    for module in _modules(world):
        try:
            if vocabulary.HINT.search(module.source.text.lower()):
                found = dict.fromkeys(definitions.written(module.source.tree.body))
                sites += [(module, each) for each in found]
            modules.append(module)
        except Unresolved as error:
            skipped.append(error.reason)
        except RecursionError:
            skipped.append(f"{module.path} is too deeply nested")
    exports = Exports(world, modules)
    scored: dict[str, tuple[int, Candidate]] = {}
    for module, site in sites:
        symbol, reading = _named(module, site, exports, read)
        guess = vocabulary.guess(site.name)
        if guess and _may_bound(symbol, reading, world):
            candidate = Candidate(
                symbol=str(symbol),
                status=reading.status,
                value=reading.value,
                file=reading.file,
                line=reading.line,
                tracked=False,
                bounds=guess[0],
                expression=reading.expression,
                env=reading.env,
                effective=reading.effective,
                replaced_by=reading.replaced_by,
                sentinel=reading.sentinel,
                reason=reading.reason,
            )
            scored[str(symbol)] = guess[1] + _prominence(symbol, site, reading), candidate
    return Findings(_ranked(list(scored.values())), tuple(skipped))


def _modules(world: World) -> Iterator[Module]:
    for path in sorted(world.trees[0].paths):
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        is_module = path.endswith(".py") and all(part.isidentifier() for part in parts)
        if is_module and not _NOT_THE_PRODUCT.intersection(parts):
            module = world.find(".".join(parts))
            if module and module.path == path:
                yield module


def _named(
    module: Module, site: Definition, exports: Exports, read: Callable[[Symbol], Reading]
) -> tuple[Symbol, Reading]:
    own = (*module.name.split("."), site.path[0])
    head = exports.best(own)
    reading = read(site.under(head))
    # Users know a default of an internal base by the class that they construct.
    if len(head) > 2 and reading.status == "found":
        for heir in exports.heirs(own):
            inherited = read(site.under(heir))
            if (inherited.file, inherited.line) == (reading.file, reading.line) and (
                inherited.status == "found"
            ):
                return site.under(heir), inherited
    return site.under(head), reading


def _may_bound(symbol: Symbol, reading: Reading, world: World) -> bool:
    if reading.status != "found":
        return reading.status == "unresolved" and not _is_collection(symbol, world)
    return not isinstance(reading.value, str | bool)


def _is_collection(symbol: Symbol, world: World) -> bool:
    try:
        value = symbols.default(symbol, World(world.trees, world.sources)).value
    except NO_ANSWER as error:
        return isinstance(error, NotScalar)
    return isinstance(value, Dictionary | Items)


def _prominence(symbol: Symbol, site: Definition, reading: Reading) -> int:
    is_constant = len(site.path) == 1 and not site.parameter
    depth = len(symbol.path) - len(site.path)
    number = reading.effective.value if reading.effective else reading.value
    score = -5 * min(depth - 1, 3) + (0 if number else -18)
    if private_parts((*site.path, site.name)):
        score -= 45
    elif private_parts(symbol.path[1:]):
        # A constant in a private module is often what a public entry point falls back on.
        score -= 5 if is_constant else 35
    owner = set(vocabulary.words(" ".join(site.path if site.parameter else site.path[:-1])))
    return score + 8 * bool(owner & _RUNS_A_LOOP) - 20 * bool(owner & _DESCRIBES)


def _ranked(scored: list[tuple[int, Candidate]]) -> tuple[Candidate, ...]:
    """One default that many signatures repeat must not crowd out the others."""
    seen: Counter[tuple[object, ...]] = Counter()
    final = []
    for score, each in sorted(scored, key=lambda p: (-p[0], len(p[1].symbol), p[1].symbol)):
        symbol = Symbol.parse(each.symbol)
        key = (
            symbol.parameter or symbol.path[-1],
            each.value,
            each.effective and each.effective.value,
        )
        final.append((score - 14 * min(seen[key], 4), each))
        seen[key] += 1
    return tuple(each for _, each in sorted(final, key=lambda pair: -pair[0]))
