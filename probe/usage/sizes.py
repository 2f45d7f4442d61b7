"""The most items that an iterable may have, as a number or by name."""

import ast
import math
import re
from dataclasses import replace

from probe.python import flow
from probe.python.calls import bind
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement
from probe.python.syntax import Comprehension, For, dotted_name, evaluated, last_name, start
from probe.usage import amounts
from probe.usage.amounts import Amount
from probe.usage.growth import Growth
from probe.usage.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    Class,
    Constant,
    Display,
    External,
    Generator,
    Loaded,
    Value,
    assumptions,
    constants,
)

# Each gives no more items than its first argument has, or than the object whose method it is.
_WRAPPERS = {"enumerate", "tqdm", "reversed", "list", "tuple", "set", "sorted", "track", "zip"}
_VIEWS = {"items", "keys", "values", "copy"}
# Where the SDKs keep a reply's tool calls, and how they mark one among its other parts.
_TOOL_CALLS = {"tool_calls", "function_calls"}
_TOOL_CALL_TYPES = {"tool_use", "function_call", "tool_call"}
_REPLY_PARTS = re.compile("content|output|parts|blocks")
_MOST_STEPS = 8


class Sizes:
    def __init__(self, reader: Evaluator, tool_calls: int = 1) -> None:
        self._reader, self._tool_calls = reader, amounts.number(tool_calls)
        self._growth = Growth(reader)

    def of_loop(self, at: At, costly: list[Statement]) -> Amount:
        """The passes that reach any of the `costly` statements."""
        loop = at.statement.node
        assert isinstance(loop, For)
        passed = ([(test, holds) for _, test, holds in conditions(each)] for each in costly)
        if costly and all(_picks_tool_calls(loop, tests, at) for tests in passed):
            return self._tool_calls
        return self.of(loop.iter, at)

    def of_clauses(self, clauses: list[ast.comprehension], at: At, steps: int = 0) -> Amount:
        sizes = []
        for clause in clauses:
            is_picked = _picks_tool_calls(clause, [(test, True) for test in clause.ifs], at)
            sizes.append(self._tool_calls if is_picked else self.of(clause.iter, at, steps))
        return amounts.product(*sizes)

    def of(self, items: ast.expr, at: At, steps: int = 0) -> Amount:
        found = self._by_form(items, at, steps + 1) if steps < _MOST_STEPS else None
        return _relative(_name(items, at, "len") if found is None else found, items, at)

    def _by_form(self, items: ast.expr, at: At, steps: int) -> Amount | None:
        match items:
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                spread = [self.of(e.value, at, steps) for e in parts if isinstance(e, ast.Starred)]
                return amounts.total(amounts.number(len(parts) - len(spread)), *spread)
            case ast.Dict(keys) if all(keys):
                return amounts.number(len(keys))
            case _ if isinstance(items, Comprehension):
                return self.of_clauses(items.generators, at, steps)
            case ast.BinOp(left, ast.Add(), right):
                return amounts.total(self.of(left, at, steps), self.of(right, at, steps))
            case ast.BinOp(ast.List() as once, ast.Mult(), times):
                return amounts.product(self.of(once, at, steps), self.count(times, at, steps))
            case ast.BoolOp(_, parts):
                return amounts.largest(self.of(each, at, steps) for each in parts)
            case ast.Subscript(whole, ast.Slice(_, upper, step)):
                return self._first(whole, None if step else upper, at, steps)
            case ast.Call(called, [whole, upper]) if last_name(called) == "islice":
                return self._first(whole, upper, at, steps)
            case ast.Call(called, args) if last_name(called) in ("range", "trange") and args:
                return self._of_range(args, at, steps)
            case ast.Call(called, parts, []) if self._is_named(called, "itertools.product", at):
                if ast.Starred not in map(type, parts):
                    return amounts.product(*(self.of(each, at, steps) for each in parts))
            case ast.Call(ast.Name(name), [whole, *_]) if name in _WRAPPERS:
                return None if isinstance(whole, ast.Starred) else self.of(whole, at, steps)
            case ast.Call(ast.Attribute(whole, name), []) if name in _VIEWS:
                return self.of(whole, at, steps)
        return self._by_value(items, at, steps)

    def _is_named(self, called: ast.expr, name: str, at: At) -> bool:
        values = self._reader.local.value(called, at) if name.endswith(last_name(called)) else ()
        return [each.name if isinstance(each, External) else "" for each in values] == [name]

    def _by_value(self, items: ast.expr, at: At, steps: int) -> Amount | None:
        if not _TOOL_CALLS.isdisjoint(_keys(items)) and not _is_loaded(items, at):
            return self._tool_calls
        if self._growth.may_grow(last_name(items), at):
            return None
        if origin := _origin(items, at):
            found = self.of(*origin, steps)
            # `len(questions)` reads better than `len(ask(topic).splitlines())`.
            is_opaque = found == _name(*origin, "len") and origin[1].scope is at.scope
            values = self._reader.value(items, at)
            is_grown = any(
                isinstance(e, Display) and self._growth.is_changed(e, at) for e in values
            )
            return None if is_opaque or is_grown else found
        if returned := self._of_results(items, at, steps):
            return returned
        sizes = [self.of_value(each, at, steps) for each in self._reader.value(items, at)]
        return None if None in sizes else amounts.largest(filter(None, sizes))

    def _of_results(self, items: ast.expr, at: At, steps: int) -> Amount | None:
        """A number that holds for every `return` of the function that gives them."""
        call = items.value if isinstance(items, ast.Await) else items
        calls, sizes = self._reader.calls, []
        for invocation in calls.invocations(call, at) if isinstance(call, ast.Call) else ():
            run = calls.activation(*invocation)
            if not run or run.function.scope.decorators - {"staticmethod", "classmethod"}:
                return None
            for statement in run.function.scope.statements:
                if isinstance(statement.node, ast.Return) and statement.node.value:
                    sizes.append(self.of(statement.node.value, At(statement, run), steps))
        found = amounts.largest(sizes)
        return found if found.number else None

    def of_value(self, value: Value, use: At, steps: int = 0) -> Amount | None:
        match value:
            case Display(ast.List([]) | ast.Dict([])):
                # It is there to be filled, perhaps by a way that is not followed.
                return None
            case Display(node, at) if not isinstance(node, ast.BinOp) or type(node.op) is ast.Add:
                return None if self._growth.is_changed(value, use) else self.of(node, at, steps)
            case External("range()", _, Call(node, at)):
                return self.of(node, at, steps)
            case Generator(scope, run) if not scope.decorators:
                return self._of_generator(scope, run, steps)
            case Loaded(list() | dict() as content):
                return amounts.number(len(content))
            case Constant(None):
                return amounts.ZERO
            case Class(scope):
                bases = (each.name for each in self._reader.classes.libraries(scope))
                is_plain = all(not each.blocks for each in scope.body) and not scope.decorators
                if is_plain and any(each.startswith("enum.") for each in bases):
                    made = (each for own in scope.bindings.values() for each in own)
                    return amounts.number(sum(each.kind == "assign" for each in made)) or None
        return None

    def _of_generator(self, function: Scope, run: Activation | None, steps: int) -> Amount | None:
        """A number, where each `yield` stands only in loops over what has one."""
        yields = []
        for statement in function.statements:
            at = At(statement, run)
            for node in (e for e in statement.nodes if isinstance(e, ast.Yield | ast.YieldFrom)):
                if any(isinstance(each.node, ast.While) for each in statement.around):
                    return None
                loops = ((e.node.iter, e) for e in statement.around if isinstance(e.node, For))
                sizes = [self.of(items, At(loop, run), steps) for items, loop in loops]
                sizes += [self.of(node.value, at, steps)] if isinstance(node, ast.YieldFrom) else []
                yields.append(amounts.product(*sizes))
        found = amounts.total(*yields)
        return found if found.number else None

    def _first(self, whole: ast.expr, upper: ast.expr | None, at: At, steps: int) -> Amount:
        """Of `whole[:upper]`. A bound that may be negative or None leaves nearly all."""
        size, known = self.of(whole, at, steps), upper and constants(self._reader.value(upper, at))
        if not (upper and known and all(type(each) is int and each >= 0 for each in known)):
            return _relative(size, upper or whole, at)
        most = self.count(upper, at)
        return size if size.number is not None and size.number < max(known) else most

    def _of_range(self, args: list[ast.expr], at: At, steps: int) -> Amount:
        values = [self._reader.value(each, at) for each in args]
        given = [constants(each) or [None] for each in values]
        first, last, strides = [[0], *given, [1]] if len(given) == 1 else [*given, [1]][:3]
        if all(type(each) is int for one in given for each in one):
            spans = ((b - a) / step for a in first for b in last for step in strides if step)
            conditions = (e for node in args for e in self.conditions(node, at))
            return amounts.number(math.ceil(max(spans, default=0))).assuming(*conditions)
        if all(type(each) is int and each >= 0 for each in (*first, *strides)):
            return self.count(args[len(args) > 1], at, steps)
        return _name(ast.Call(ast.Name("range"), args, []), at, "len")

    def count(self, node: ast.expr, at: At, steps: int = 0) -> Amount:
        """The most that a whole number may be."""
        known = constants(self._reader.value(node, at))
        if known and all(type(each) is int for each in known):
            found = amounts.number(max(known)).assuming(*self.conditions(node, at))
            return _relative(found, node, at)
        match node:
            case ast.Call(ast.Name("len"), [items]):
                return self.of(items, at, steps)
            case ast.Call(ast.Name("min"), [_, _, *_] as parts):
                counts = (self.count(each, at, steps) for each in parts)
                return min(
                    counts, key=lambda each: math.inf if each.number is None else each.number
                )
            case ast.BinOp(left, ast.Add(), right):
                return amounts.total(self.count(left, at, steps), self.count(right, at, steps))
        origin = _origin(node, at) if steps < _MOST_STEPS else None
        is_passed = origin and (origin[1].scope is not at.scope or last_name(origin[0]) == "min")
        found = self.count(*origin, steps + 1) if origin and is_passed else _name(node, at, "")
        return _relative(found, node, at)

    def conditions(self, node: ast.expr, at: At) -> set[str]:
        """Where a number is only a default."""
        names = (each for each in evaluated(node) if isinstance(each, ast.Name | ast.Attribute))
        name = f"`{at.scope.file.excerpt(next(names, node))}`"
        return assumptions(self._reader.value(node, at), name)


def _picks_tool_calls(
    loop: For | ast.comprehension, passed: list[tuple[ast.expr, bool]], at: At
) -> bool:
    """`for part in reply.content`, past a test that `part.type == "tool_use"`."""
    items = (_origin(loop.iter, at) or [loop.iter])[0]
    if not any(_REPLY_PARTS.search(str(each)) for each in (last_name(items), *_keys(items))):
        return False
    for test, holds in passed:
        match test:
            case ast.Compare(kind, [ast.Eq() | ast.NotEq() as op], [ast.Constant(name)]):
                is_of_item = dotted_name(loop.target) in map(dotted_name, evaluated(kind))
                if is_of_item and name in _TOOL_CALL_TYPES and holds == isinstance(op, ast.Eq):
                    return True
    return False


def _keys(node: ast.expr) -> list[object]:
    """`k` of `x.k`, `x["k"]`, `x.get("k")` and `getattr(x, "k")`."""
    match node:
        case ast.Attribute(_, name):
            return [name]
        case (
            ast.Subscript(_, ast.Constant(key))
            | ast.Call(ast.Attribute(_, "get"), [ast.Constant(key), *_])
            | ast.Call(ast.Name("getattr"), [_, ast.Constant(key), *_])
        ):
            return [key]
    return []


def _is_loaded(node: ast.expr, at: At) -> bool:
    """Whether it is a part of what this function has read from a file or a table."""
    pending = [node]
    for part in pending:
        match part:
            case ast.Call() if lists("loaders", last_name(part)):
                return True
            case ast.Call(called, [text]) if lists("parsers", dotted_name(called)):
                pending.append(text)
            case ast.Call(inner) | ast.Attribute(inner) | ast.Subscript(inner):
                pending.append(inner)
            case ast.Name(name):
                made = (each.value for each in at.scope.bindings.get(name, ()))
                pending += (each for each in made if each and each not in pending)
    return False


def _origin(node: ast.expr, at: At) -> tuple[ast.expr, At] | None:
    """The one expression that a variable of this scope stands for here."""
    scope, run = at.scope, at.run
    if not (isinstance(node, ast.Name) and scope.home(node.id) is scope):
        return None
    if at.statement.in_comprehension(node) or scope.rebindings(node.id):
        return None
    match flow.Definitions(scope.bindings.get(node.id, [])).reaching(at.statement, start(node)):
        case [one] if one and one.value and not one.selectors:
            return (one.value, At(one.statement, run)) if one.kind == "assign" else None
        case [None] if run and run.call and not run.call.earlier:
            given = bind(run.call.given, run.positional).named.get(node.id)
            return (given, run.call.at) if given else None
    return None


def _name(node: ast.expr, at: At, function: str) -> Amount:
    written = ast.unparse(node) if not hasattr(node, "lineno") else at.scope.file.excerpt(node)
    is_plain = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    return amounts.named(written if is_plain and not function else f"{function}({written})")


def _relative(amount: Amount, node: ast.expr, at: At) -> Amount:
    return replace(amount, is_relative=reads_variables(node, at))


def reads_variables(node: ast.AST, at: At) -> bool:
    """Whether it reads one of a function's, and so may differ from one call to the next."""
    names = (each.id for each in evaluated(node) if isinstance(each, ast.Name))
    return any(at.scope.home(each).is_function for each in names)
