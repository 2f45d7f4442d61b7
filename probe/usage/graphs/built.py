"""A graph that is put together by calls on a builder."""

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property

from probe.model.uses import GraphShape
from probe.python.index import File, Scope
from probe.python.syntax import For, last_name
from probe.usage import amounts
from probe.usage.graphs import actions
from probe.usage.graphs.builders import Builders
from probe.usage.graphs.graph import NOWHERE, START, Branch, Graph, Node, NotPlain, Target, Targets
from probe.usage.graphs.targets import END, TargetReader
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    At,
    Call,
    Class,
    Constant,
    Display,
    External,
    Function,
    Instance,
    Unknown,
    Value,
    Values,
    union,
)


class BuiltGraph:
    """Raises NotPlain unless every edge can be seen."""

    def __init__(
        self, reader: Evaluator, shape: GraphShape, built: Call, builder: External
    ) -> None:
        assert builder.call
        self._reader, self._shape, self._built = reader, shape, built
        self._builder, self._made = builder, builder.call
        self._targets = TargetReader(reader, shape)
        line = built.node.func.end_lineno or built.node.lineno
        self._graph = Graph(
            built.at.statement, line, builder.call.node, shape, results=frozenset(shape.jumps)
        )
        self._graph.nodes[START] = Node(START, built.at.statement)

    def read(self, builders: Builders) -> Graph:
        graph, shape = self._graph, self._shape
        calls = list(builders.calls(shape, self._builder))
        for call in sorted(
            calls, key=lambda e: last_name(e.node) not in (shape.nodes, shape.sequence)
        ):
            self._read(call)
        if len(graph.nodes) == 1:
            raise NotPlain
        for call in (
            each for each in calls if last_name(each.node) in (*shape.others, shape.builds)
        ):
            for node in graph.nodes.values():
                node.policies += self._policies(call)
        files = [each.at.scope.file for each in calls]
        files += (e.scope.file for e, _ in self._code if isinstance(e, Function | Instance))
        reachable = sorted(self._reader.project.with_imported(files), key=lambda e: e.path)
        self._read_jumps(reachable)
        graph.may_remove = any(name in each.words for each in reachable for name in shape.removals)
        if not graph.successors(START):
            graph.nodes[START].edges = [[Targets([Target(e)]) for e in graph.nodes if e != START]]
        for keyword in shape.pauses:
            given = self._reader.calls.argument(self._built, keyword, None)
            listed = given[0] if len(given) == 1 and isinstance(given[0], Display) else NONE
            for node in self._nodes((listed,)):
                node.pauses = True
        if own := self._schemas(self._reader.calls.argument(self._made, shape.state, 0)):
            graph.schemas = list(dict.fromkeys([*own, *self._schemas(self._other_states())]))
        return graph

    def _schemas(self, values: Iterable[Value]) -> list[Scope | External]:
        classes, found = self._reader.classes, list[Scope | External]()
        for value in values:
            if isinstance(value, Class):
                found += (*classes.mro(value.scope), *classes.libraries(value.scope))
            elif isinstance(value, External) and value.last_name in self._shape.states:
                found.append(value)
        return found

    def _other_states(self) -> Iterator[Value]:
        """The builder also takes keys from its other arguments, and from its code's annotations."""
        reader, nodes = self._reader, self._graph.nodes.values()
        for given in self._made.given.keywords:
            yield from reader.value(given.value, self._made.at)
        routers = (each for node in nodes for branch in node.branches for each in branch.router)
        for code in (*(each for each, _ in self._code), *routers):
            function = actions.function_of(reader, self._shape, code)
            if function and (scope := function.scope).definition:
                state = actions.state_parameter(scope)
                if state and (annotation := scope.parameters[state].node.annotation):
                    yield from reader.value(annotation, At(scope.definition))

    def _read(self, made: Call) -> None:
        shape, method = self._shape, last_name(made.node)
        if method == shape.nodes:
            self._add_node(self._given(made, 0), self._given(made, 1), made)
        elif method == shape.edges:
            self._add_edge(self._given(made, 0), self._given(made, 1), made)
        elif method == shape.entry:
            self._add_edge((Constant(START),), self._given(made, 0), made)
        elif method == shape.branches:
            self._add_branch(self._given(made, 0), made, 1)
        elif method == shape.entry_branches:
            self._add_branch((Constant(START),), made, 0)
        elif method == shape.sequence:
            self._add_sequence(made)
        elif method not in (*shape.others, shape.builds):
            raise NotPlain

    def _given(self, made: Call, position: int) -> Values:
        name = self._shape.parameters[last_name(made.node)][position]
        return self._reader.calls.argument(made, name, position)

    def _nodes(self, values: Values) -> list[Node]:
        return [self._graph.nodes[e] for e in self._targets.names(values) if e in self._graph.nodes]

    def _add_node(self, first: Values, given: Values, made: Call) -> Values:
        if self._shape.given:
            return self._add_named(first, first, made)
        if given == (MISSING,):
            return self._add_by_own_names(first, made)
        if _is_own_name(made.given):
            return self._add_by_own_names(given, made)
        return self._add_named(first, given, made)

    def _add_by_own_names(self, functions: Values, made: Call) -> Values:
        return union(self._add_named((_name_of(each),), (each,), made) for each in functions)

    def _add_named(self, first: Values, given: Values, made: Call) -> Values:
        argument = self._reader.calls.argument
        deferred = argument(made, self._shape.defer, None) if self._shape.defer else ()
        for name in self._targets.names(first):
            node = self._graph.nodes.setdefault(name, Node(name, made.at.statement))
            node.actions += given
            node.policies += self._policies(made)
            node.is_deferred = deferred == (Constant(True),)
        return first

    def _policies(self, call: Call) -> Values:
        given = union(self._reader.calls.argument(call, e, None) for e in self._shape.retry_in)
        return tuple(each for each in given if each not in (MISSING, NONE))

    def _add_edge(self, starts: Values, ends: Values, made: Call) -> None:
        if self._is_only(END, ends):
            return
        try:
            choices = self._targets.choices(ends)
        except NotPlain:
            # One from the start is on no cycle, whatever its other node is.
            if not self._is_only(START, starts):
                raise
            choices = [Targets([Target(each)]) for each in self._graph.nodes if each != START]
        if len(starts) == len(choices) == 1 and isinstance(starts[0], Display):
            sources = frozenset(self._targets.names(starts))
            self._graph.joins += ((sources, each.node) for each in choices[0])
            return
        around = [each.node for each in made.at.statement.around][1:]
        if choices[1:] and any(isinstance(each, For) for each in around):
            choices.append(NOWHERE.union(*choices))
        is_unsure = (starts[1:] and choices[1:]) or any(isinstance(e, ast.If) for e in around)
        for node in self._nodes(starts):
            node.edges.append([*choices, *[NOWHERE] * bool(is_unsure or self._shape.given)])

    def _is_only(self, terminal: str, values: Values) -> bool:
        plain = all(isinstance(each, Constant | External) for each in values)
        return plain and self._targets.names(values) == [terminal]

    def _add_branch(self, starts: Values, made: Call, first: int) -> None:
        known = self._shape.parameters[last_name(made.node)]
        if made.given.args[len(known) :] or any(e.arg not in known for e in made.given.keywords):
            raise NotPlain
        routers, tables = self._given(made, first), self._given(made, first + 1)
        if any(isinstance(each, Unknown) for each in routers):
            raise NotPlain
        choices = [
            e for router in routers for table in tables for e in self._choices(router, table)
        ]
        labels = self._targets.labels(tables[0]) if len(tables) == 1 else None
        if labels is None and any(map(self._reader.heap.is_table, tables)):
            labels = {}
        for node in self._nodes(starts):
            node.branches.append(Branch(routers, list(dict.fromkeys(choices)), labels))

    def _choices(self, router: Value, table: Value) -> list[Targets]:
        """What it is seen to return. Failing that, each node that is listed for it."""
        targets, labels = self._targets, self._targets.labels(table)
        try:
            if labels is not None or not self._reader.heap.is_table(table):
                return targets.choices(actions.results(self._reader, router), labels)
        except NotPlain:
            pass
        listed = targets.declared(router) if table in (MISSING, NONE) else (table,)
        found = [Targets([Target(each)]) for each in targets.names(listed)]
        if actions.may_list(self._reader, router):
            found.append(NOWHERE.union(*found))
        elif isinstance(router, Function):
            self._graph.assumes.add(f"`{router.scope.name}` names one node at a time")
        for name in self._shape.tasks if isinstance(router, Function) else ():
            assert isinstance(router, Function)
            sent = (
                e
                for one in self._jumps_in(router.scope.file, name)
                for e in self._jump_choices(one)
            )
            found += (
                _many(e)
                for e in sent
                if table in (MISSING, NONE) or (e and Targets(Target(t.node) for t in e) in found)
            )
        return found

    def _add_sequence(self, made: Call) -> None:
        """`[first, ("name", second)]`."""
        match self._given(made, 0):
            case (Display(ast.List(steps) | ast.Tuple(steps), at) as listed,):
                if len(self._reader.heap.items(listed)) != len(steps):
                    raise NotPlain
            case _:
                raise NotPlain
        before: Values = ()
        for step in steps:
            parts = step.elts if isinstance(step, ast.Tuple) else [step]
            first, *rest = (self._reader.value(each, at) for each in parts)
            names = self._add_node(first, rest[0] if rest else (MISSING,), made)
            self._add_edge(before, names, made)
            before = names

    @cached_property
    def _code(self) -> list[tuple[Value, Node]]:
        """The project's code that each node runs."""
        found: list[tuple[Value, Node]] = []
        for node, action in ((e, one) for e in self._graph.nodes.values() for one in e.actions):
            tools = actions.tools_of(self._reader, self._shape, action)
            found += ((each, node) for each in tools or [action] if actions.is_own_code(each))
        return found

    def _read_jumps(self, files: list[File]) -> None:
        names = [each for each in self._shape.jumps if each not in self._shape.tasks]
        for file in files:
            for jump in (each for name in names for each in self._jumps_in(file, name)):
                for node in self._sources(jump):
                    node.jumps += (e for e in self._jump_choices(jump) if e not in node.jumps)

    def _jump_choices(self, jump: Call) -> list[Targets]:
        try:
            return self._targets.choices((External(last_name(jump.node)).called(jump),))
        except NotPlain:
            listed = self._targets.declared(Function(jump.at.scope))
            found = [Targets([Target(each)]) for each in self._targets.names(listed)]
            is_sent = any(each in jump.at.scope.file.words for each in self._shape.tasks)
            return [*found, *map(_many, found if is_sent else ())]

    def _sources(self, jump: Call) -> list[Node]:
        """A jump in a helper may be made from any node that may return one."""
        scope, reader = jump.at.scope, self._reader
        own = [node for e, node in self._code if isinstance(e, Function) and e.scope is scope]
        is_helper = any(each.call for each in reader.calls.callers(scope))
        if own and not is_helper:
            return own
        if self._may_leave(jump.given):
            return [each for each in self._graph.nodes.values() if each.name != START]
        return [*own, *self._jumping]

    @cached_property
    def _jumping(self) -> list[Node]:
        return [node for e, node in self._code if actions.may_jump(self._reader, self._shape, e)]

    def _may_leave(self, jump: ast.Call) -> bool:
        """A jump out of an inner graph passes its node by as an exception.

        `Jump(graph=old.graph)` only copies one that is read where it is written.
        """
        return any(
            each.arg in (None, self._shape.outward)
            and not (isinstance(each.value, ast.Attribute) and each.value.attr == each.arg)
            for each in jump.keywords
        )

    def _jumps_in(self, file: File, name: str) -> Iterator[Call]:
        for statement in self._reader.project.mentioning(name, file):
            aliases = (each.alias for each in statement.bindings if each.alias)
            if any(each.name == name and each.asname for each in aliases):
                raise NotPlain
            for node in (each for each in statement.calls if last_name(each) == name):
                yield Call.of(node, At(statement))


def _many(targets: Targets) -> Targets:
    return Targets(Target(e.node, amounts.named(f"(tasks of {e.node})")) for e in targets)


def _is_own_name(call: ast.Call) -> bool:
    match call.args:
        case [ast.Attribute(ast.Name(named), "__name__"), ast.Name(added)]:
            return named == added
    return False


def _name_of(action: Value) -> Value:
    if isinstance(action, Function):
        return Constant(action.scope.name)
    raise NotPlain
