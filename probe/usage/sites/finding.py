"""Which calls are sites."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from probe import limits
from probe.model.facts import Fact, Target
from probe.model.uses import PIPE, Use
from probe.python.index import Scope, Statement
from probe.python.syntax import dotted_name, last_name
from probe.usage.project.calls import Invocation
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    Call,
    Class,
    Constant,
    Display,
    External,
    Function,
    Instance,
    LibraryMethod,
    Unknown,
    Value,
)
from probe.usage.sites.holdings import Holder
from probe.usage.sites.patterns import called_name, is_imported, is_made_by
from probe.usage.sites.routes import FoundSite, Route, read

# These take the same config as a graph does, and have no loop that it would bound.
_NO_LOOP = re.compile(r"(?i)llm|model|chain|tool|prompt|retriever")

Invocations = Iterable[list[Invocation]]
"""For each call, what it may invoke."""


class SiteFinder:
    def __init__(self, reader: Evaluator, targets: Iterable[Target]) -> None:
        self._finders = [
            _FactFinder(reader, target, fact, fact.use)
            for target in targets
            for fact in target.facts
            if fact.use and is_imported(reader.project, fact.use)
        ]
        self.uses = [each.use for each in self._finders]
        self.holder = Holder(reader, self.as_site)

    def is_run(self, callee: Value, call: Call) -> bool:
        return any(any(e.routes(callee, call)) or e.crew(callee) for e in self._finders)

    def runs(self, invocations: list[Invocation]) -> list[FoundSite]:
        """A call as a run of each kind of agent that it may be of, wherever their sites are."""
        found = (each.as_run(invocations) for each in self._finders if invocations)
        return list(filter(None, found))

    def crews(self, invocations: list[Invocation]) -> list[tuple[Use, External]]:
        """The objects that it runs, which have no limit but their members'."""
        found = ((e.use, e.crew(callee)) for e in self._finders for callee, _ in invocations)
        return [(use, crew) for use, crew in found if crew]

    def as_site(self, value: Value) -> FoundSite | None:
        """An object as a site, for a run that no call of the project's makes."""
        return next(filter(None, (each.of_object(value) for each in self._finders)), None)

    def untold(self, use: Use, statement: Statement, run: ast.Call) -> FoundSite:
        """A run of which nothing can be followed."""
        finder = next(each for each in self._finders if each.use is use)
        return replace(finder.site(statement, run, []), is_open=True)

    def started(self, invocations: list[Invocation]) -> list[Scope]:
        held = [(site.use, e) for site in self.runs(invocations) for e in site.known_routes]
        held += ((use, Route(crew)) for use, crew in self.crews(invocations))
        return list(dict.fromkeys(e for each in held for e in self.holder.functions(*each)))

    def graphs(self, calls: Invocations) -> list[FoundSite]:
        """Where each graph is made, whether or not it is seen to be run."""
        finders = [each for each in self._finders if each.use.graph or each.use.flow]
        return [site for each in calls for one in finders if each and (site := one.as_made(each))]

    def shares_budget(self, invocations: list[Invocation]) -> bool:
        """Whether it is a run that counts against the limit of the run around it."""
        runs = self.runs(invocations)
        return bool(runs) and all(each.shares_budget for each in runs)

    def sites(self, calls: Invocations) -> list[FoundSite]:
        """One for each call that is one."""
        # A `partial` that is seen to be called is a site there, and not where it is made.
        calls = list(filter(None, calls))
        used = {call.earlier.node for each in calls for _, call in each if call.earlier}
        calls = [e for e in calls if not (e[0][1].is_open and e[0][1].node in used)]
        found = [site for finder in self._finders for site in finder.sites(calls)]
        by_call: dict[ast.Call, list[FoundSite]] = {}
        for site in found:
            by_call.setdefault(site.call, []).append(site)
        return [_as_one(each) for each in by_call.values()]


def _as_one(sites: list[FoundSite]) -> FoundSite:
    """The call that made an object tells more than an annotation, which several kinds share."""
    typed = [each for each in sites if any(route.made for route in each.routes)]
    made = [each for each in typed if any(route.maker for route in each.routes)]
    first, *others = made or typed[:1] or sites[-1:]
    first.rivals = others
    return first


class _FactFinder:
    def __init__(self, reader: Evaluator, target: Target, fact: Fact, use: Use) -> None:
        self._reader, self._target, self._fact, self.use = reader, target, fact, use
        self._chained = use.graph.methods if use.graph else ()

    def site(self, statement: Statement, node: ast.Call, routes: list[Route]) -> FoundSite:
        return FoundSite(self._target, self._fact, self.use, statement, node, routes)

    def sites(self, calls: list[list[Invocation]]) -> Iterator[FoundSite]:
        runs = list(filter(None, map(self._run, calls))) if self.use.run_by else []
        if self.use.site == "run":
            yield from runs
            return
        by_maker: dict[ast.Call | None, list[Route]] = {}
        for route in (each for run in runs for each in run.routes):
            by_maker.setdefault(route.maker, []).append(route)
        for invocations in calls:
            if made := next(filter(None, (self._made(*each) for each in invocations)), None):
                call = invocations[0][1]
                # As any call of its function makes it, since the site is one line for all of them.
                own = [replace(each, made=made.made) for each in by_maker.get(call.node, ())]
                yield self.site(call.at.statement, call.node, own or [made])

    def as_run(self, invocations: list[Invocation]) -> FoundSite | None:
        return self._run(invocations) if self.use.run_by else self.as_made(invocations)

    def as_made(self, invocations: list[Invocation]) -> FoundSite | None:
        routes = list(filter(None, (self._made(*each) for each in invocations)))
        call = invocations[0][1]
        return self.site(call.at.statement, call.node, routes) if routes else None

    def of_object(self, value: Value) -> FoundSite | None:
        route = next(self._routes(value, External(""), ""), None)
        if not (route and route.made and route.made.call):
            return None
        call = route.made.call
        return self.site(call.at.statement, call.node, [replace(route, run=None, path=None)])

    def crew(self, callee: Value) -> External | None:
        crew = self.use.cost.crew
        if (
            crew
            and isinstance(callee, External)
            and callee.last_name in crew.run_by
            and not callee.call
        ):
            return (
                callee.parent if callee.parent and is_made_by(callee.parent, crew.made_by) else None
            )
        return None

    def _made(self, callee: Value, call: Call) -> Route | None:
        """For a call that hands arguments to the framework's constructor.

        That is `super().__init__(...)` where a subclass has one, and else the subclass's call.
        """
        match callee:
            case External() if is_made_by(callee.called(), self.use.made_by, self._chained):
                return Route(callee.called(call))
            case LibraryMethod(method, Instance(scope)) if method.last_name == "__init__":
                return self._of_subclass(Instance(scope), call)
            case Class(scope) if not self._reader.classes.method(Instance(scope), "__init__"):
                return self._of_subclass(Instance(scope, call), call)
        return None

    def _of_subclass(self, heir: Instance, call: Call | None) -> Route | None:
        bases = (each.called(call) for each in self._reader.classes.libraries(heir.scope))
        return next((Route(e, heir=heir) for e in bases if is_made_by(e, self.use.made_by)), None)

    def _run(self, invocations: list[Invocation]) -> FoundSite | None:
        routes = [route for each in invocations for route in self.routes(*each)]
        untold = [call for callee, call in invocations if isinstance(callee, Unknown)]
        if not routes and len(untold) == len(invocations):
            routes = list(self._by_named_limit(untold[0]))
        if not routes:
            return None
        call = invocations[0][1]
        return replace(self.site(call.at.statement, call.node, routes), is_open=bool(untold))

    def routes(self, callee: Value, call: Call) -> Iterator[Route]:
        """The ways in which calling this value runs the fact's object."""
        run_by = self.use.run_by
        if "__call__" in run_by:
            yield from self._routes(callee, External("__call__", None, call), "__call__")
        match callee:
            case External(_, External() as receiver, None) | LibraryMethod(_, receiver):
                name = (callee if isinstance(callee, External) else callee.method).last_name
                if name in run_by:
                    yield from self._routes(receiver, External(name, None, call), name)

    def _routes(self, value: Value, run: External, path: str) -> Iterator[Route]:
        if isinstance(value, Instance) and not self._reader.classes.method(value, run.name):
            if route := self._of_subclass(value, self._construction(value)):
                yield replace(route, run=run, path=path)
        elif isinstance(value, Display):
            for part in self._piped(value, set()):
                yield from self._routes(part, run, PIPE)
        elif isinstance(value, External):
            made, kept = self._unwrapped(value)
            # A builder is often the annotation of what it builds, and is not itself run.
            patterns = self.use.made_by if made.call else (*self.use.made_by, *self.use.types)
            if is_made_by(made, patterns, self._chained):
                yield Route(made, kept, run, path)

    def _construction(self, heir: Instance) -> Call | None:
        """The call that reaches the library's constructor, through any of the project's."""
        call, calls = heir.call, self._reader.calls
        own = self._reader.classes.method(heir, "__init__")
        run = Activation(Function(own, heir), call) if own and call else None
        while run and run.depth < limits.SCAN_NESTING:
            above = [e for up in calls.to_bases(run) for e in calls.invocations(up.node, up.at)]
            if len(above) != 1:
                return None
            call, run = above[0][1], calls.activation(*above[0])
        return call

    def _piped(self, value: Value, seen: set[ast.expr]) -> Iterator[Value]:
        """The parts of `a | b | c`. In a loop, `a = a | b` is a part of itself."""
        if not isinstance(value, Display):
            yield value
        elif isinstance(value.node, ast.BinOp) and value.node not in seen and self.use.has_pipes:
            seen.add(value.node)
            for side in (value.node.left, value.node.right):
                for each in self._reader.value(side, value.at):
                    yield from self._piped(each, seen)

    def _unwrapped(self, value: External) -> tuple[External, tuple[External, ...]]:
        """The object in `make().with_config(...)`, and the calls that configure it."""
        kept = []
        while called_name(value) in self.use.keeps and value.parent and value.parent.parent:
            kept.append(value)
            value = value.parent.parent
        return value, tuple(kept)

    def _by_named_limit(self, call: Call) -> Iterator[Route]:
        """A run of something that can't be told, which is handed this limit by its name."""
        name, use, method = self._fact.name, self.use, last_name(call.given.func)
        if use.site != "run" or method not in use.run_by or name not in call.at.scope.file.words:
            return
        slots = [e for e in (*use.set_in, *use.misplaced) if e.call == "run" and e.name == name]
        run = External(method, None, call)
        if any(each.keys for each in slots) and not _NO_LOOP.search(dotted_name(call.given.func)):
            written = (each for slot in slots for each in read(self._reader, run, slot))
            if any(isinstance(each, Constant) for each in written):
                yield Route(None, (), run, method)
