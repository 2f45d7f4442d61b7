"""A graph that is a class: its methods are the nodes, and each declares what triggers it."""

import ast
from collections.abc import Iterator

from probe.model.uses import FlowShape
from probe.python.index import Scope
from probe.python.syntax import FunctionDef, last_name
from probe.usage.graphs import actions
from probe.usage.graphs.graph import NOWHERE, START, Branch, Graph, Node, NotPlain, Target, Targets
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Function, Instance, constants


def methods(reader: Evaluator, shape: FlowShape, cls: Scope) -> list[Scope]:
    names = dict.fromkeys(name for each in reader.classes.mro(cls) for name in each.bindings)
    found = filter(None, (reader.classes.method(Instance(cls), name) for name in names))
    return [e for e in found if e.decorators & {*shape.starts, *shape.listens, *shape.steps}]


def read(reader: Evaluator, shape: FlowShape, cls: Scope) -> Graph:
    assert cls.definition
    nodes = methods(reader, shape, cls)
    if not nodes or any(each in one.file.words for one in nodes for each in shape.sends):
        raise NotPlain
    graph = Graph(cls.definition, cls.line, cls.node, None)
    graph.nodes[START] = Node(START, cls.definition)
    for each in nodes:
        action = Function(each, Instance(cls))
        graph.nodes[each.name] = Node(each.name, each.definition or cls.definition, [action])
        graph.nodes[each.name].pauses = not each.decorators.isdisjoint(shape.pauses)
    (_by_events if shape.steps else _by_listeners)(reader, shape, graph, nodes)
    return graph


def _by_listeners(reader: Evaluator, shape: FlowShape, graph: Graph, nodes: list[Scope]) -> None:
    """`@listen(draft)` follows a method, and `@listen("redo")` a router's result."""
    labels: dict[object, Targets] = {}
    for method in nodes:
        assert isinstance(method.node, FunctionDef) and method.definition
        own = Targets([Target(method.name)])
        if method.decorators & {*shape.starts}:
            graph.nodes[START].edges.append([own])
        for written in method.node.decorator_list:
            if isinstance(written, ast.Call) and last_name(written) in (
                *shape.starts,
                *shape.listens,
            ):
                given = [
                    *written.args,
                    *(e.value for e in written.keywords if e.arg == "condition"),
                ]
                names = [e for one in given for e in _triggers(reader, one, At(method.definition))]
                if given and last_name(given[0]) == shape.all_of and {*names} <= graph.nodes.keys():
                    graph.joins.append((frozenset(map(str, names)), method.name))
                else:
                    labels |= {each: labels.get(each, NOWHERE) | own for each in names}
    for method in nodes:
        node = graph.nodes[method.name]
        node.edges.append([labels.get(method.name, NOWHERE)])
        if method.decorators & {*shape.routers, *shape.pauses}:
            known = constants(actions.results(reader, node.actions[0])) if not node.pauses else None
            free = [each for each in labels if each not in graph.nodes]
            node.branches.append(
                Branch((), [labels.get(e, NOWHERE) for e in known or [*free, None]], labels)
            )


def _triggers(reader: Evaluator, node: ast.expr, at: At) -> Iterator[object]:
    if isinstance(node, ast.Call):
        yield from (each for one in node.args for each in _triggers(reader, one, at))
    elif known := constants(values := reader.value(node, at)):
        yield from known
    elif functions := [each for each in values if isinstance(each, Function)]:
        yield from (each.scope.name for each in functions)
    else:
        raise NotPlain


def _by_events(reader: Evaluator, shape: FlowShape, graph: Graph, nodes: list[Scope]) -> None:
    """A step takes and gives the events that its annotations name. The framework checks those."""
    labels: dict[object, Targets] = {}
    gives: dict[str, set[str]] = {}
    for method in nodes:
        assert isinstance(method.node, FunctionDef)
        gives[method.name] = _classes(method.node.returns)
        taken = (_classes(each.node.annotation) for each in method.parameters.values())
        for name in set[str]().union(*taken) - {*shape.contexts}:
            labels[name] = labels.get(name, NOWHERE) | {Target(method.name)}
    graph.results = frozenset[str]().union(*gives.values())
    # What no step gives comes from outside: the start, or a person's answer.
    graph.nodes[START].edges = [[labels[e] for e in labels if e not in graph.results] or [NOWHERE]]
    for name, events in gives.items():
        choices = [labels.get(each, NOWHERE) for each in sorted(events)]
        graph.nodes[name].branches.append(Branch((), choices or [NOWHERE], labels))


def _classes(annotation: ast.expr | None) -> set[str]:
    match annotation:
        case ast.BinOp(left, _, right):
            return _classes(left) | _classes(right)
        case ast.Subscript(outer, inner) if last_name(outer) in ("Union", "Optional"):
            return _classes(inner)
        case ast.Tuple(parts):
            return set[str]().union(*map(_classes, parts))
        case ast.Constant(str(name)):
            return {each.strip() for each in name.split("|")}
    return {last_name(annotation)} - {""}
