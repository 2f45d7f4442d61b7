"""Symbolic evaluation of expressions. A test or a call may fork a path into several outcomes."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf

from probe.python import syntax
from probe.python.calls import bind, positional
from probe.python.index import Scope, Statement
from probe.python.stores import stores
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles import conversions, trees
from probe.usage.cycles.exceptions import with_bases
from probe.usage.cycles.forks import Forks
from probe.usage.cycles.frames import Frame, size_of
from probe.usage.cycles.names import changes, names_in, operands, variable_name
from probe.usage.cycles.paths import Path, field_of
from probe.usage.cycles.settings import Settings
from probe.usage.cycles.spending import is_cost
from probe.usage.cycles.symbols import (
    CLASS,
    LEAST,
    LENGTH,
    OPAQUE,
    OPERATORS,
    OTHERS,
    Opaque,
    Record,
    Sum,
    Symbolic,
    Test,
    Variable,
    constant,
    doubt_of,
)
from probe.usage.libraries import lists
from probe.usage.project.files import line_of
from probe.usage.project.values import At, Class, External, constants

Outcomes = list[tuple[Path, Symbolic]]
_TESTS = (ast.If, ast.While, ast.match_case, ast.Assert, ast.Return)
_NUMERIC_CASTS = ("int", "float", "round", "Decimal")


class Expressions:
    """Evaluates the expressions of one statement. Paths that raise collect in `raised`."""

    def __init__(
        self,
        graph: CallGraph,
        frame: Frame,
        statement: Statement,
        call: Callable[[Path, ast.expr, "Expressions"], Outcomes],
        recursions: list[Path],
    ) -> None:
        """`call` applies a call to a path, once its arguments are evaluated."""
        self.graph, self.reader, self.sites = graph, graph.reader, graph.sites(statement)
        self.frame, self.statement, self.call = frame, statement, call
        self.recursions, self.raised = recursions, list[Path]()
        self.line, self._settings = line_of(statement), Settings(graph.reader, frame, statement)
        is_test = isinstance(statement.node, _TESTS)
        self.is_wanted = is_test or any(frame.follows(name) for name, _ in changes(statement))
        """Whether a value in this statement may reach a test."""
        self._forks = Forks(frame, statement, self.fail, is_wanted=self.is_wanted)

    def fail(self, path: Path | None, error: str) -> None:
        if path:
            self.raised.append(replace(path, raised=with_bases(error)))

    def value(self, path: Path, node: ast.expr) -> Outcomes:
        if type(node) is ast.Attribute and node in self.sites and not self.sites[node].is_unseen:
            return [
                each
                for one in self.run([path], [node.value])
                for each in self.call(one, node, self)
            ]
        variable = self.frame.variable(node) if type(node) is not ast.NamedExpr else None
        if variable and not (variable.fields and any(self._impure_calls(node, properties=False))):
            return [(path, self._settings.enum_member(node) or self._read(path, variable, node))]
        match node:
            case ast.Constant(known):
                return [(path, constant(known))]
            case ast.Await(inner) | ast.Call(ast.Attribute(inner, "total_seconds" | "timestamp")):
                return self.value(path, inner)
            case ast.Attribute(ast.Call() | ast.Await() as inner, name) | ast.Subscript(
                ast.Call() | ast.Await() as inner, ast.Constant(str(name))
            ):
                return [(one, field_of(e, (name,))) for one, e in self.value(path, inner)]
            case ast.NamedExpr(target, inner):
                return [(self.bind(one, target, e, inner), e) for one, e in self.value(path, inner)]
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return [(one, constant(holds)) for one, holds in self.test(path, node)]
            case ast.BoolOp(op, [first, *rest]):
                return self._short_circuit(path, isinstance(op, ast.Or), first, rest)
            case ast.IfExp(test, body, other):
                arms = ((one, body if holds else other) for one, holds in self.test(path, test))
                return [each for one, arm in arms for each in self.value(one, arm)]
            case ast.Call() if copied := conversions.copied(node, self.sites.get(node)):
                return self._copy(path, *copied)
            case ast.Dict(keys, values) if all(isinstance(e, ast.Constant | None) for e in keys):
                names = (str(e.value) if isinstance(e, ast.Constant) else OTHERS for e in keys)
                return self._full_record(path, [*zip(names, values, strict=True)])
            case ast.Call(called, args, named) if syntax.last_name(called) in (
                self.frame.interest.jumps or ()
            ):
                kind = (CLASS, ast.Constant(syntax.last_name(called)))
                given = [*((OTHERS, e) for e in args), *((e.arg or OTHERS, e.value) for e in named)]
                return self._full_record(path, [*given, kind])
        return self._arithmetic(path, node)

    def _read(self, path: Path, variable: Variable, node: ast.expr) -> Symbolic:
        value = self.frame.read(path, variable)
        if value == OPAQUE and self._settings.is_configured(variable, node):
            return Sum.of(Variable(self.frame.scope, ast.unparse(node), (), node))
        return value

    def _copy(self, path: Path, original: ast.expr, new: list[tuple[str, ast.expr]]) -> Outcomes:
        """A new object, whose followed fields start as the original's, but for the new ones."""
        names = (each[1:] for each in self.frame.interest.names if each[0] == ".")
        holder = self.frame.variable(original)
        kept = {each: self.frame.read(path, holder.inside(each)) for each in names if holder}
        made = (e for one in self.run([path], [original]) for e in self._full_record(one, new))
        return [
            (one, Record(frozenset((kept | dict(each.fields)).items())) if holder else OPAQUE)
            for one, each in made
            if isinstance(each, Record)
        ]

    def _full_record(self, path: Path, fields: list[tuple[str, ast.expr]]) -> Outcomes:
        """A record that lists every field written, so that a missing one is known to be unset."""
        states = [(path, dict[str, Symbolic]())]
        for name, node in fields:
            if not (name in (CLASS, OTHERS) or self._keeps_field(name, node)):
                states = [
                    (e, {**known, name: OPAQUE})
                    for one, known in states
                    for e in self.run([one], [node])
                ]
                continue
            outcomes = ((each, known) for one, known in states for each in self.value(one, node))
            # A `**spread` may replace any field before it.
            states = [
                (one, (known if name != OTHERS else {}) | {name: self._or_invariant(node, value)})
                for (one, value), known in outcomes
            ]
        return list(dict.fromkeys((one, Record(frozenset(e.items()))) for one, e in states))

    def _keeps_field(self, field: str, node: ast.expr) -> bool:
        """Whether a record keeps the field's value: it is followed, a count, or a flag."""
        is_truth = isinstance(node, ast.Constant) and type(node.value) is bool
        is_count = field.isdigit() and not self.frame.handed.isdisjoint(operands(node, set()))
        return is_truth or is_count or self.frame.follows(f".{field}")

    def _arithmetic(self, path: Path, node: ast.expr) -> Outcomes:
        match node:
            case ast.UnaryOp(ast.USub(), inner):
                return self._binary(path, ast.BinOp(ast.Constant(0), ast.Sub(), inner))
            case ast.BinOp():
                return self._binary(path, node)
            case ast.Call(ast.Name("min" | "max" as which), [one, other], []):
                order = ast.LtE() if which == "min" else ast.GtE()
                chosen = ast.IfExp(ast.Compare(one, [order], [other]), one, other)
                if not self._is_invariant(node) and not any(self._impure_calls(node)):
                    return self.value(path, chosen)
            case ast.Call(
                ast.Name(name), [ast.BinOp() | ast.Name() | ast.Attribute() as inner, *_]
            ):
                has_call = isinstance(inner, ast.BinOp) and any(self._impure_calls(inner))
                if name in _NUMERIC_CASTS and (has_call or not self._is_invariant(node)):
                    return [
                        (after, conversions.cast(node, each))
                        for after, each in self.value(path, inner)
                    ]
        return self._run_parts(path, node)

    def _impure_calls(self, node: ast.expr, *, properties: bool = True) -> Iterator[ast.expr]:
        """The calls and property reads in it that may give another value each time."""
        for each in syntax.evaluated(node):
            match each:
                case ast.Call(ast.Attribute(holder, "get")) if variable_name(each):
                    # `requests.get("url")` is spelt as `state.get("n")` is.
                    values = self.reader.local.value(holder, At(self.statement))
                    if all(isinstance(e, External) and not lists("tables", e.name) for e in values):
                        yield each
                case ast.Call(called) if not lists("pure", syntax.dotted_name(called)):
                    yield each
                case ast.Attribute() if properties and each in self.sites:
                    yield each

    def _is_invariant(self, node: ast.expr) -> bool:
        """Whether it reads nothing that a pass stores, and no parameter of a callee but `self`."""
        changing = self.frame.slices.bound | self.frame.effects.stored
        parameters = (
            ()
            if self.frame.is_root
            else self.frame.scope.parameters.keys() - {self.frame.scope.receiver}
        )
        return not any(each in changing or each in parameters for each in names_in(node))

    def _run_parts(self, path: Path, node: ast.expr) -> Outcomes:
        """Any other expression: runs its parts for their effects, and then its call, if any."""
        parts = [each for each in ast.iter_child_nodes(node) if not isinstance(node, ast.Lambda)]
        paths = self.run([path], parts)
        if isinstance(node, ast.Call):
            found = [each for one in paths for each in self.call(one, node, self)]
        elif isinstance(node, syntax.Comprehension):
            found = [(one, OPAQUE) for one in (path, *paths)]
        else:
            found = [(one, self._sequence(one, node)) for one in paths]
        if (
            isinstance(node, ast.Subscript)
            and isinstance(node.ctx, ast.Load)
            and not isinstance(node.slice, ast.Slice)
        ):
            for one in paths:
                self.fail(
                    one.doubting(
                        f"it goes round uncounted only if a look-up at line {self.line} fails"
                    ),
                    "KeyError",
                )
        return found

    def run(self, paths: list[Path], parts: list[ast.AST]) -> list[Path]:
        """The paths after evaluating the parts in order, for their effects alone."""
        for part in parts:
            if isinstance(part, ast.Name | ast.Constant) or not part._fields:
                continue
            if isinstance(part, ast.expr):
                paths = list(dict.fromkeys(e for one in paths for e, _ in self.value(one, part)))
            else:
                paths = self.run(paths, list(ast.iter_child_nodes(part)))
        return paths

    def pure_value(self, path: Path, node: ast.expr) -> Symbolic:
        """The value of a node that `run` has evaluated, without a second call or fork."""
        site, has_calls = self.sites.get(node), any(self._impure_calls(node))
        if site and [each.name for each in site.callees] == ["__init__"]:
            return self.new_instance(path, site.node, site.callees[0])
        if site and any(isinstance(callee, Class) for callee, _ in site.invocations):
            return self.record(path, bind(site.node).named)
        if has_calls and isinstance(node, ast.Dict) and {*map(type, node.keys)} == {ast.Constant}:
            entries = zip(filter(None, node.keys), node.values, strict=True)
            return Record(
                frozenset((syntax.spelling(k), self.pure_value(path, e)) for k, e in entries)
            )
        found = [] if has_calls else self.value(path, node)
        return found[0][1] if len(found) == 1 else self._invariant(node)

    def _invariant(self, node: ast.expr) -> Symbolic:
        """A loop-invariant expression as a symbol of its own. OPAQUE for any other."""
        if self._is_invariant(node) and (
            not any(self._impure_calls(node))
            or constants(self.reader.value(node, At(self.statement)))
        ):
            return Sum.of(Variable(self.frame.scope, ast.unparse(node), (), node))
        return OPAQUE

    def _sequence(self, path: Path, node: ast.expr) -> Symbolic:
        """A tuple, list or slice as a record of its length, and for a tuple, of its items."""
        match node:
            case ast.Tuple(parts) if ast.Starred not in map(type, parts):
                known = self.record(path, {str(at): each for at, each in enumerate(parts)}).fields
                return Record(known | {(LENGTH, size_of(node))})
            case ast.List([ast.Starred(whole), *more]) if holder := self.frame.variable(whole):
                size = self.frame.read(path, holder.inside(LENGTH))
                if isinstance(size, Sum):
                    return Record(frozenset([(LENGTH, size.plus(size_of(ast.List(more))))]))
            case ast.List() | ast.Tuple():
                return Record(frozenset([(LENGTH, size_of(node))]))
            case ast.Subscript(whole, ast.Slice(cut, None, None)) if cut:
                return self._shortened(path, whole, cut, 1)
            case ast.Subscript(whole, ast.Slice(None, cut, None)) if cut:
                return self._shortened(path, whole, cut, -1)
        return OPAQUE

    def _shortened(self, path: Path, whole: ast.expr, cut: ast.expr, sign: int) -> Symbolic:
        """`rest[size:]` and `rest[:-1]` drop so many items. With the other sign, they keep them."""
        holder, bound = self.frame.variable(whole), self.pure_value(path, cut)
        size = holder and self.frame.read(path, holder.inside(LENGTH))
        if not (isinstance(size, Sum) and isinstance(bound, Sum)):
            return OPAQUE
        known = constants(self.reader.value(cut, At(self.statement))) if bound.terms else None
        # A setting that is not known is taken to be positive.
        parts = known or [*(factor for _, factor in bound.terms), bound.low, bound.high]
        if not (any(parts) and all(isinstance(e, int | float) and e * sign >= 0 for e in parts)):
            return OPAQUE
        return Record(frozenset([(LENGTH, size.plus(bound, -sign))]))

    def new_instance(self, path: Path, call: ast.Call, constructor: Scope) -> Record:
        """A new object, with the arguments that its `__init__` keeps as they are."""
        given = bind(call, positional(constructor, is_bound=True)).named
        kept = (each for own in stores(constructor).values() for each in own)
        sources = {str(each.name): syntax.dotted_name(each.value or call) for each in kept}
        return self.record(path, {name: given[e] for name, e in sources.items() if e in given})

    def record(self, path: Path, fields: dict[str, ast.expr]) -> Record:
        wanted = (name for name, node in fields.items() if self._keeps_field(name, node))
        return Record(frozenset((name, self.pure_value(path, fields[name])) for name in wanted))

    def _short_circuit(
        self, path: Path, is_or: bool, first: ast.expr, rest: list[ast.expr]
    ) -> Outcomes:
        if not rest:
            return self.value(path, first)
        found: Outcomes = []
        for one, value in self.value(path, first):
            for other, holds in self._forks.branch(one, first, value, Test("true")):
                known = Opaque(frozenset([Test("true" if holds else "false")]))
                settled = [(other, known if isinstance(value, Opaque) else value)]
                found += (
                    settled
                    if holds == is_or
                    else self._short_circuit(other, is_or, rest[0], rest[1:])
                )
        return found

    def _operands(
        self, path: Path, left: ast.expr, right: ast.expr
    ) -> Iterator[tuple[Path, Symbolic, Symbolic]]:
        for one, first in self.value(path, left):
            for other, second in self.value(one, right):
                yield other, self._or_invariant(left, first), self._or_invariant(right, second)

    def _or_invariant(self, node: ast.expr, value: Symbolic) -> Symbolic:
        return self._invariant(node) if value == OPAQUE else value

    def _binary(self, path: Path, node: ast.BinOp) -> Outcomes:
        return [
            (one, self._combined(one, node, a, b))
            for one, a, b in self._operands(path, node.left, node.right)
        ]

    def _combined(self, path: Path, node: ast.BinOp, left: Symbolic, right: Symbolic) -> Symbolic:
        if (
            isinstance(right, Record)
            and (more := dict(right.fields).get(LENGTH))
            and isinstance(more, Sum)
        ):
            holder = self.frame.variable(node.left)
            size = holder and self.frame.read(path, holder.inside(LENGTH))
            return (
                Record(frozenset([(LENGTH, size.plus(more))])) if isinstance(size, Sum) else OPAQUE
            )
        if not isinstance(left, Sum):
            return Opaque(doubt=doubt_of(left))
        if isinstance(node.op, ast.Add | ast.Sub):
            return left.plus(
                self._increment(node, right), 1 if isinstance(node.op, ast.Add) else -1
            )
        if isinstance(node.op, ast.Mult | ast.Div) and isinstance(right, Sum):
            if factor := self._factor(node.right, right):
                return Sum().plus(left, factor if isinstance(node.op, ast.Mult) else 1 / factor)
            if isinstance(node.op, ast.Mult) and (factor := self._factor(node.left, left)):
                return Sum().plus(right, factor)
        return OPAQUE

    def _factor(self, node: ast.expr, value: Sum) -> float | None:
        """The number to scale by: a known one, or a named constant such as `PRICE`."""
        is_constant = value.terms and syntax.spelling(node).isupper() and self._is_invariant(node)
        known = constants(self.reader.value(node, At(self.statement))) if is_constant else None
        first, *others = known or [value.number]
        return first if isinstance(first, int | float) and not others else None

    def _increment(self, node: ast.BinOp, value: Symbolic) -> Sum:
        """The `x` of `total + x`. A call's cost is above 0, and all but `a - b` is 0 or more."""
        is_total = variable_name(node.left) in dict(changes(self.statement)) and self.is_wanted
        is_number = isinstance(value, Sum) and not value.terms
        if is_total and not is_number and is_cost(self.graph, node.right, self.statement):
            return Sum.between(LEAST, inf)
        is_signed = isinstance(node.right, ast.BinOp) and isinstance(node.right.op, ast.Sub)
        return value if isinstance(value, Sum) else Sum.between(-inf if is_signed else 0, inf)

    def bind(
        self, path: Path, target: ast.expr, value: Symbolic, source: ast.expr | None = None
    ) -> Path:
        match target:
            case ast.Attribute(inner, name) | ast.Subscript(inner, ast.Constant(str(name))):
                return self.frame.write(path, self.frame.holder(path, inner), (name,), value)
        variable = self.frame.variable(target)
        after = self.frame.write(path, variable, (), value) if variable else path
        if source and variable and variable.root in self.frame.own:
            return trees.track_levels(path, after, variable, source, self.frame, self.statement)
        return after

    def test(self, path: Path, node: ast.expr) -> list[tuple[Path, bool]]:
        """Each path that the test may leave, with whether the test held on it."""
        match node:
            case ast.UnaryOp(ast.Not(), inner):
                return [(one, not holds) for one, holds in self.test(path, inner)]
            case ast.BoolOp(op, parts):
                return self._test_chain(path, parts, isinstance(op, ast.Or))
            case ast.Call(ast.Name("any" | "all" as which), [ast.List(parts) | ast.Tuple(parts)]):
                if not any(isinstance(e, ast.Starred) or any(self._impure_calls(e)) for e in parts):
                    return self._test_chain(path, parts, which == "any")
            case ast.Compare(left, [_, _, *_] as ops, others):
                links = zip([left, *others], ops, others, strict=False)
                return self._test_chain(
                    path, [ast.Compare(a, [op], [b]) for a, op, b in links], False
                )
            case ast.Compare(
                left,
                [ast.In() | ast.NotIn() as op],
                [ast.Tuple(parts) | ast.List(parts) | ast.Set(parts)],
            ) if variable_name(left) in self.frame.effects.flags | self.frame.slices.flags:
                found = self._test_chain(
                    path, [ast.Compare(left, [ast.Eq()], [e]) for e in parts], True
                )
                return [(one, holds == isinstance(op, ast.In)) for one, holds in found]
        ruled_out = self._settings.ruled_out(node)
        return [each for each in self._simple_test(path, node) if each[1] is not ruled_out]

    def _simple_test(self, path: Path, node: ast.expr) -> list[tuple[Path, bool]]:
        match node:
            case ast.Compare(left, [op], [right]) if type(op) in OPERATORS:
                pairs = self._operands(path, left, right)
                return [
                    (self._forks.assume_shorter(after, node, holds), holds)
                    for one, a, b in pairs
                    for after, holds in self._forks.compare(one, node, a, b)
                ]
            case ast.Compare():
                return [
                    (one, holds)
                    for one, _ in self._run_parts(path, node)
                    for holds in (True, False)
                ]
        outcomes = self.value(path, node)
        return [
            (self._forks.remember_answer(after, node, holds), holds)
            for one, value in outcomes
            for after, holds in self._forks.branch(one, node, value, Test("true"))
        ]

    def _test_chain(
        self, path: Path, parts: list[ast.expr], is_or: bool
    ) -> list[tuple[Path, bool]]:
        settled, going = [], [path]
        for part in parts:
            found = dict.fromkeys(each for one in going for each in self.test(one, part))
            settled += [each for each in found if each[1] == is_or]
            going = [one for one, holds in found if holds != is_or]
        return [*settled, *((one, not is_or) for one in going)]
