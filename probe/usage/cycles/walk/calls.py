"""The calls in an expression, and the walk into those of the project's own functions."""

import ast

from probe import limits
from probe.usage.cycles import callees, effects, shrinking
from probe.usage.cycles.exceptions import Raised
from probe.usage.cycles.nodes import per_node
from probe.usage.cycles.overview import WAIT
from probe.usage.cycles.variables import Level, Phrase, nodes
from probe.usage.cycles.walk.library_calls import LibraryCallWalker
from probe.usage.cycles.walk.state import Jumps
from probe.usage.cycles.ways import Way
from probe.usage.project.syntax import FunctionDef, excerpt, spelled
from probe.usage.project.values import Activation

LOGIC = (ast.Compare, ast.BoolOp, ast.UnaryOp)
_MOST_TARGETS = 3
_LONGEST_PREDICATE = 40


class CallWalker(LibraryCallWalker):
    def effects(self, phrase: Phrase, ways: list[Way]) -> list[Way]:
        """Of an expression's calls and of its `:=`, in their order."""
        for node in _happenings(phrase.node):
            if isinstance(node, ast.Call):
                ways = self.make_call(phrase.part(node), ways)
            elif isinstance(node, ast.NamedExpr):
                ways = self.bind(node.target, phrase.part(node.value), ways)
            elif isinstance(phrase.statement.node, ast.Assign):
                # A generator that is sent its next input.
                ways = [way._replace(waits=True) for way in ways]
        if self.catching and any(isinstance(e, ast.Subscript) for e in nodes(phrase.node)):
            self.throw(map(_failing_late, ways), Raised())
        return ways

    def is_predicate(self, call: Phrase) -> bool:
        """Whether it is short, and returns constants, attributes or the outcomes of tests."""
        scopes = [run.function.scope for run in self.followed(call)]
        results = [
            e.node.value for one in scopes for e in one.statements if isinstance(e.node, ast.Return)
        ]
        is_short = all(len(each.statements) <= _LONGEST_PREDICATE for each in scopes)
        return is_short and any(
            isinstance(each, (ast.Constant, ast.Attribute, *LOGIC)) for each in results
        )

    def followed(self, call: Phrase) -> list[Activation]:
        """The functions to walk into. Where there are none, the call is judged from outside."""
        assert isinstance(call.node, ast.Call)
        if not effects.may_raise(call.node) and not isinstance(call.node.func, ast.Attribute):
            return []
        runs = self.reach.runs(call.node, call.at)
        scopes = {run.function.scope: run for run in runs}
        depth, active = len(list(call.level.chain)), {each.scope for each in call.level.chain}
        is_needed = not self.group.isdisjoint(scopes)
        is_far = depth > limits.SCAN_CALLS_DEEP or (
            self.is_first_look and self.spent > limits.SCAN_STATEMENTS
        )
        if (is_far and not is_needed) or len(scopes) > _MOST_TARGETS or active & scopes.keys():
            self.overview.unfollowed |= scopes.keys() - active
            return []
        if call.node in self.reach.direct or depth > 2 * limits.SCAN_CALLS_DEEP:
            return []
        if call.node in self.reach.calls and self.reach.functions.keys().isdisjoint(scopes):
            return []
        if depth > 1 and call.node not in self.reach.calls and callees.is_aside(call, scopes):
            return []
        return list(scopes.values())

    def make_call(self, call: Phrase, ways: list[Way], *, keeps_result: bool = False) -> list[Way]:
        node = call.node
        assert isinstance(node, ast.Call)
        if not ways:
            return ways
        if self.is_recursion:
            again = [
                e for e in self.reach.runs(node, call.at) if e.function.scope is self.root.scope
            ]
            if again:
                self.overview.touch(call.level, [WAIT])
                self.rounds += self._again(call, again[0], ways)
                return ways
        if not (self.is_first_look or keeps_result or self.overview.matters(prefix_of(call))):
            return self.library_call(call, ways)
        # What a pass does once it has waited cannot make the cycle run on by itself.
        attended = [way for way in ways if way.waits and not self.is_thorough]
        rest = [way for way in ways if self.is_thorough or not way.waits]
        self.overview.is_cut_short |= bool(attended and self.reach.runs(node, call.at))
        done = self.library_call(call, attended) if attended else []
        return done + self._enter(call, rest, keeps_result) if rest else done

    def _enter(self, call: Phrase, ways: list[Way], keeps_result: bool) -> list[Way]:
        # Where the first look gave up, the overview knows too little for the second to go on.
        if prefix_of(call) not in self.overview.hidden_limits and (runs := self.followed(call)):
            return self.merged(
                [way for run in runs for way in self._inside(call, run, ways, keeps_result)]
            )
        if call.node in self.reach.calls and self._may_hold_limit(call):
            why = f"`{spelled(call.node)}` may hold a limit, but cannot be followed"
            ways = [way.doubting(why) for way in ways]
            self.overview.touch(call.level, [WAIT])
            self.overview.hidden_limits.add(prefix_of(call))
        return self.library_call(call, ways)

    def _may_hold_limit(self, call: Phrase) -> bool:
        assert isinstance(call.node, ast.Call)
        scopes = [run.function.scope for run in self.reach.runs(call.node, call.at)]
        for scope in scopes:
            scopes += self.reach.edges.get(scope, set()) & self.reach.functions.keys() - {*scopes}
        return any(map(callees.raises_at_a_limit, scopes))

    def _inside(
        self, call: Phrase, run: Activation, ways: list[Way], keeps_result: bool
    ) -> list[Way]:
        scope, prefix = run.function.scope, prefix_of(call)
        given = callees.arguments(call, run)
        names = {name: value for name, value in given.items() if name not in scope.bindings}
        level = Level(scope, prefix, names, run, call.level)
        for name in given.keys() - names.keys():
            ways = self.store(f"{prefix}{name}", given[name], ways)
        earlier = len(self.thrown)
        ends = self.body_of(level, ways)
        self.thrown[earlier:] = [
            (way.without(prefix), error) for way, error in self.thrown[earlier:]
        ]
        return [way.without(prefix, f"{prefix}return" if keeps_result else "") for way in ends]

    def body_of(self, level: Level, ways: list[Way]) -> list[Way]:
        assert isinstance(level.scope.node, FunctionDef)
        outer, self.jumps = self.jumps, Jumps()
        ends = self.block(level.scope.node.body, level, ways)
        nothing = Phrase(ast.Constant(None), level.scope.statements[-1], level)
        ends = self.store(f"{level.prefix}return", nothing, ends) if ends else ends
        returns, self.jumps = self.jumps.returns, outer
        return [*ends, *returns]

    def _again(self, call: Phrase, run: Activation, ways: list[Way]) -> list[Way]:
        """A recursive call sets the parameters as the end of a loop's body sets its variables."""
        assert isinstance(call.node, ast.Call)
        scope, given = self.root.scope, callees.arguments(call, run)
        is_spread = any(each.arg is None for each in call.node.keywords)
        for name, (_, default) in scope.parameters.items():
            value = given.get(name)
            if (
                value
                and not self.is_first_look
                and shrinking.is_smaller(self.overview, name, value)
            ):
                why = (
                    f"it recurses on `{excerpt(value.plain.node)}`, which may or may not be smaller"
                )
                ways = [way.doubting(why) for way in ways]
            if value:
                ways = self.store(name, value, ways)
            elif default and scope.made and not is_spread:
                # In `def again(n=n)`, the default is another `n`.
                fallback = Phrase(default, scope.made, self.root)
                ways = self.store(name, fallback, ways, whole=name not in fallback.keys)
        return [way.without(call.level.prefix) if call.level.prefix else way for way in ways]


def _failing_late(way: Way) -> Way:
    """`tries = 0` and then `return reply.choices[0]`: few would call that lookup a way round."""
    why = "its count is reset just before a lookup that may fail"
    return (way.doubting(why) if way.resets else way)._replace(is_mishap=True)


@per_node
def _happenings(root: ast.expr) -> list[ast.Call | ast.NamedExpr | ast.Yield]:
    parts = [e for e in nodes(root) if isinstance(e, ast.Call | ast.NamedExpr | ast.Yield)]
    parts.reverse()  # Of two that end together, the inner one comes first.
    return sorted(parts, key=lambda each: (each.end_lineno, each.end_col_offset))


def prefix_of(call: Phrase) -> str:
    """What sets the locals of this call apart from all others."""
    return f"{call.level.prefix}{call.node.end_lineno}:{call.node.end_col_offset}/"
