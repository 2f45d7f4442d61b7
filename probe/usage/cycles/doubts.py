"""Why a cycle that nothing is seen to end may end all the same.

These go by names and shapes. So they only ever make a verdict `unclear`.
"""

import ast
from collections.abc import Iterator
from math import inf

from probe.python.calls import bind, positional
from probe.python.conditions import conditions
from probe.python.index import Binding, Statement
from probe.python.syntax import Comprehension, dotted_name, last_name
from probe.usage.cycles import worklists
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import changes, compared, names_in
from probe.usage.cycles.paths import Path, substituted
from probe.usage.cycles.ranking import Measure, Ranking, measures_of
from probe.usage.cycles.slicing import made_from, tests_of
from probe.usage.cycles.starts import Starts
from probe.usage.cycles.symbols import LEAST, LENGTH, Opaque, doubt_of
from probe.usage.libraries import lists
from probe.usage.project.files import line_of
from probe.usage.project.values import At, Constant, constants, is_told

_MINUTE = 60
_SPENDS = (-inf, -LEAST)


def of_path(path: Path, frame: Frame, ranking: Ranking, starts: Starts) -> str | None:
    for limit in starts.switched_off(path):
        if not starts.fitting(path, limit):
            return f"{limit} may switch its limit off, and its value is not known"
    tested = (each for each in measures_of(path) if each.line)
    return next(filter(None, (_of_measure(e, path, frame, ranking, starts) for e in tested)), None)


def _of_measure(
    measure: Measure, path: Path, frame: Frame, ranking: Ranking, starts: Starts
) -> str | None:
    """Why a test that the path passes may come to fail, though it is not seen to."""
    after = substituted(measure.sum, path.read)
    if doubt_of(after) or measure.is_equality:
        return doubt_of(after)
    variables = sorted((each for each, _ in measure.sum.terms), key=str)
    moving = list(filter(ranking.is_changed, variables))
    if frame.effects.advanced.isdisjoint(each.names[-1] for each in moving):
        fields = (each for each in variables if each.fields and each not in moving)
        unseen = next((each for each in fields if not constants(starts.of(each))), None)
        # Alone, as in `max_steps > 0`, a ceiling is held against nothing.
        names = unseen.names if unseen else []
        is_meter = len(names) > 2 or lists("likely_limits", *names) or lists("likely_costs", *names)
        if unseen and (variables[1:] or (is_meter and not lists("likely_ceilings", names[-1]))):
            return f"line {measure.line} tests {unseen}, which other code may advance"
    least, most = ranking.change(measure, path)
    alike = (each for each in ranking.rounds if each.turns == path.turns and each.calls_model)
    if least == most == 0 and any(ranking.change(measure, each) == _SPENDS for each in alike):
        return f"it goes round uncounted only if a reply adds nothing to {moving[0]}"
    for left in (
        each for each, factor in measure.sum.terms if factor > 0 and LENGTH in each.fields
    ):
        added = worklists.additions(frame.slices, left.names[-1])
        if worklists.is_refilled(frame.slices, left.names[-1]):
            return None
        if added and all(worklists.is_restrained(frame.slices, each) for each in added):
            return f"it adds to its own work only under a test, at line {line_of(added[0])}"
    if not (moving and least < 0 <= most):
        return None
    is_reply = any(frame.slices.from_model.intersection(each.names) for each in moving)
    if not is_reply and most == 0:
        return f"{moving[0]} moves by an amount that may be nothing"
    if not is_reply and (isinstance(after, Opaque) or moving[1:]):
        return f"{moving[0]} is set anew, and may or may not advance"
    name = moving[0].names[-1]
    is_rebuilt = any(e.comprehensions and name in dict(changes(e)) for e in frame.slices.statements)
    if dict(measure.sum.terms)[moving[0]] > 0 and (is_rebuilt or name in frame.effects.resized):
        return f"it goes on while {moving[0]} is large enough, and may not lower it"
    return None


def of_cycle(cycle: Cycle, frame: Frame) -> str | None:
    found = (*_of_tests(cycle, frame), *_withdrawn_tools(cycle, frame), *_of_rounds(cycle, frame))
    more = _of_pace(cycle, frame) if cycle.loop else _of_structure(cycle)
    return next(iter((*found, *_shared_budgets(cycle, frame), *more)), None)


def of_mode(escapes: list[Path], ranking: Ranking, starts: Starts) -> str | None:
    """Every escape needs one setting, which is not seen to be given, and other passes do not."""
    needed = frozenset.intersection(*(each.guards for each in escapes))
    costly = [each for each in ranking.rounds if each.calls_model]
    settings = (e.variable for e in needed if not all(e in one.guards for one in costly))
    for setting in sorted((e for e in settings if e and not ranking.is_changed(e)), key=str):
        values = starts.of(setting)
        is_open_to_doubt = not is_told(values) or Constant in map(type, values)
        if is_open_to_doubt and not starts.fitting(escapes[0], setting):
            return f"it can run on only with a value of {setting} that is not seen to be given"
    return None


def of_carried_state(cycle: Cycle, frame: Frame, ranking: Ranking) -> str | None:
    """It may leave by what each pass makes from the last, with no part for the model in that."""
    slices = frame.slices
    guarded = {e for path in ranking.rounds for guard in path.guards for e, _ in guard.terms}
    kept = (e for e in guarded if not any(isinstance(p.read(e), Opaque) for p in ranking.rounds))
    followed = {each.names[-1] for each in kept}
    changed = {name for each in slices.statements for name, _ in changes(each) if name[0] != "."}
    carried = (changed & frame.effects.advanced) - slices.from_model
    # What the project's code gives may come from a model by any way.
    asking = {e.statement for e in cycle.graph.sites_of(cycle.statements) if e.runs}
    lost = (
        made_from(carried, set(cycle.statements) - asking)
        - slices.from_model
        - slices.flags
        - followed
    )
    tests = [(at, test) for at, test in slices.tests if at in slices.deciding]
    # As `sleep(delays[tries])` does, a handler may raise at the end of a list.
    handling = (e for e in slices.statements if e.parent and e.parent.field == "handlers")
    tests += ((at, e.slice) for at in handling for e in at.nodes if isinstance(e, ast.Subscript))
    for statement, test in tests:
        if names := (names_in(test) & lost) - (_plainly_compared(test) & slices.tallies):
            return f"line {line_of(statement)} may end it by `{min(names)}`, which is not followed"
    return None


def _plainly_compared(test: ast.expr) -> set[str]:
    """`n` of `n > most` or `n == 5`. A walk reads those, even if no path keeps the guard."""
    match test:
        case ast.BoolOp(_, parts):
            return set().union(*map(_plainly_compared, parts))
        case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant()]):
            return {name}
        case ast.Compare(ast.Name(name), [_]) if compared(test):
            return {name}
    return set()


def _of_tests(cycle: Cycle, frame: Frame) -> Iterator[str]:
    tests = frame.slices.tests
    for statement, test in tests:
        names = names_in(test)
        for name in sorted(names - frame.effects.stored) if statement is cycle.loop else ():
            if lists("likely_queues", name):
                yield f"it goes on only while other code fills `{name.lstrip('.')}`"
        fetched = (names & frame.slices.bound) - frame.slices.from_model
        inner = statement.within() if isinstance(statement.node, ast.If) else ()
        called = (dotted_name(call.func) for each in inner for call in each.calls)
        may_skip_wait = fetched and lists("likely_waits", *called)
        for name in sorted(fetched) if may_skip_wait or statement in frame.slices.deciding else ():
            fields = (each for each in frame.slices.backwards(names) if each[0] == ".")
            if lists("likely_pages", name, *fields) and name not in frame.effects.advanced:
                yield f"it ends with `{name}`, which comes from outside"
            values = (value for e in cycle.statements for one, value in changes(e) if one == name)
            if lists("likely_takers", *map(_taker, filter(None, values))):
                yield f"it ends only when no `{name}` is left to take, and more may be added"


def _taker(value: ast.expr) -> str:
    """`islice` for `list(islice(items, 2))`. Nothing for what is no call."""
    match value:
        case ast.Await(inner) | ast.Call(ast.Name("list" | "tuple"), [inner]):
            return _taker(inner)
    return last_name(value) if isinstance(value, ast.Call) else ""


def _shared_budgets(cycle: Cycle, frame: Frame) -> Iterator[str]:
    """`agent.run(usage=usage)`, where each run adds to a count that the framework tests."""
    for site in (each for each in cycle.graph.sites_of(cycle.usual) if each.is_watched):
        given = (e.value for e in site.node.keywords if lists("usages", e.arg or ""))
        is_caught = any(isinstance(each.node, ast.Try) for each in site.statement.around)
        for meter in (e for e in given if isinstance(e, ast.Name) and not is_caught):
            if cycle.loop and meter.id not in frame.slices.bound:
                yield f"its runs share `{meter.id}`, and so may share one limit"


def _of_rounds(cycle: Cycle, frame: Frame) -> Iterator[str]:
    """`level = below`, where each pass fills a new list for the next."""
    for test in tests_of(cycle.loop) if cycle.loop else ():
        is_reduced = compared(test) and not any(_is_zero(each) for each in ast.walk(test))
        made = (each for statement in cycle.statements for each in changes(statement))
        for new in (e.id for name, e in made if name in names_in(test) and type(e) is ast.Name):
            is_data = is_reduced or not worklists.is_refilled(frame.slices, new)
            if is_data and worklists.additions(frame.slices, new):
                yield f"it goes on with `{new}`, which may get shorter each time"


def _is_zero(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value == 0


def _withdrawn_tools(cycle: Cycle, frame: Frame) -> Iterator[str]:
    """`tools = None if turn >= 10 else TOOLS`."""
    # A recursion counts in its parameters.
    advanced = frame.effects.advanced.union(() if cycle.loop else cycle.scope.parameters)
    counts = {
        name
        for each in cycle.statements
        for name, value in changes(each)
        if value and _is_of_count(value, advanced, set())
    }
    for statement in cycle.statements:
        offers = [
            e.value
            for call in statement.calls
            for e in call.keywords
            if lists("offers", e.arg or "")
        ]
        stored = [
            value
            for name, value in changes(statement)
            if value and lists("offers", name.lstrip("."))
        ]
        tests = [each.test for each in (*offers, *stored) if isinstance(each, ast.IfExp)]
        tests += (
            tests_of(statement.parent)
            if stored and statement.parent and statement.parent is not cycle.loop
            else ()
        )
        if any(_is_of_count(each, advanced, counts) for each in tests):
            line = line_of(statement)
            yield f"line {line} withdraws the tools at a count, which ends it if the model obeys"


def _is_of_count(test: ast.expr, advanced: frozenset[str], counts: set[str]) -> bool:
    return bool(names_in(test) & counts) or bool(compared(test) & advanced)


def _of_pace(cycle: Cycle, frame: Frame) -> Iterator[str]:
    """Nothing counts it, but a consumer or a timer may set its pace."""
    graph, usual = cycle.graph, cycle.usual
    can_finish = any(isinstance(each.node, ast.Break | ast.Return) for each in usual) or any(
        names_in(test) & frame.effects.stored for test in tests_of(cycle.statements[0])
    )
    if not can_finish and any(isinstance(e, ast.Yield) for each in usual for e in each.nodes):
        yield "it is a generator without an end, so its consumer decides"
    for pause, statement in cycle.pauses if not can_finish else ():
        known = constants(graph.reader.value(pause.args[0], At(statement))) if pause.args else [0]
        if not known or all(isinstance(each, int | float) and each >= _MINUTE for each in known):
            yield "it runs on a timer, and may be meant never to end"


def _of_structure(cycle: Cycle) -> Iterator[str]:
    """A recursion on a part of its data, as `node.left` or `text[:half]` is, may end with it."""
    scope = cycle.scope
    for function in sorted(cycle.group, key=lambda each: (each.file.path, each.line)):
        sites = (e for e in cycle.graph.sites_in(function) if cycle.group.intersection(e.callees))
        flags = [_flag_set_before(each.statement) for each in sites]
        if flags and all(flags):
            yield f"`{function.name}` sets `{flags[0]}` first, which may let it come back only once"
    factories = (each.parent for each in cycle.group if each.parent and each.parent.is_function)
    for factory in factories:
        tests = (e for one in factory.statements for e in one.nodes if isinstance(e, ast.Compare))
        if any(compared(each) & factory.parameters.keys() for each in tests):
            yield f"`{factory.name}` may leave out the tool that leads back, at some depth"
    for site in (each for function in cycle.group for each in cycle.graph.sites_in(function)):
        again = (
            e for e in site.callees if e is scope or (e.name, e.owner) == ("__init__", scope.owner)
        )
        for callee in again:
            given = bind(site.node, positional(callee, is_bound=bool(callee.receiver))).named
            own = {
                e for e, made in site.statement.scope.bindings.items() if any(map(_is_chosen, made))
            }
            offers = ((name, each) for name, each in given.items() if lists("offers", name))
            if any(last_name(each) != name or dotted_name(each) in own for name, each in offers):
                yield "it starts itself with other tools, which may lack the one that leads back"
    for site in (each for each in cycle.graph.sites_in(scope) if scope in each.callees):
        called = dotted_name(site.node.func)
        if called != scope.name and scope.parent and called in scope.parent.bindings:
            yield f"`{called}` may be only the function that it wraps"
        given = bind(site.node, positional(scope, is_bound=bool(scope.receiver))).named
        if scope.receiver and isinstance(site.node.func, ast.Attribute):
            given = {**given, scope.receiver: site.node.func.value}
        if any(_is_part(each, name, site.statement) for name, each in given.items()):
            yield "it calls itself on a part of its data, and may end with the data"


def _flag_set_before(call: Statement) -> str | None:
    """`self.ready` of `if not self.ready: self.ready = True; call()`."""
    unset = {dotted_name(test) for _, test, holds in conditions(call) if not holds}
    for statement in (each for each in call.scope.statements if each.line < call.line):
        match statement.node:
            case ast.Assign([ast.Attribute() as flag], ast.Constant(True)):
                if dotted_name(flag) in unset and statement.parent in (None, *call.around):
                    return dotted_name(flag)
    return None


def _is_chosen(binding: Binding) -> bool:
    """Whether a variable is set anew other than by a plain switch, as `if plain: tools = None`."""
    parent = binding.statement.parent
    return not (parent and isinstance(parent.node, ast.If)) or ast.Compare in map(
        type, parent.nodes
    )


def _is_part(node: ast.expr, whole: str, at: Statement) -> bool:
    sources = [(node, False)]
    if isinstance(node, ast.Name):
        inner = at.in_comprehension(node)
        bindings = [inner] if inner else at.scope.bindings.get(node.id, [])
        sources = [(each.value, bool(each.selectors)) for each in bindings if each.value]
        cases = (e.statement for e in bindings if isinstance(e.statement.node, ast.match_case))
        matches = (each.parent.node for each in cases if each.parent)
        sources += ((each.subject, True) for each in matches if isinstance(each, ast.Match))
    for source, is_item in sources:
        is_halved = isinstance(source, ast.BinOp) and isinstance(source.op, ast.FloorDiv | ast.Div)
        is_part = is_item or is_halved or isinstance(source, ast.Subscript | ast.Attribute)
        if (is_part or _is_thinned(source)) and whole in names_in(source):
            return True
    return False


def _is_thinned(made: ast.expr) -> bool:
    """Whether it is a comprehension that leaves items out, or takes several at a time."""
    for clause in made.generators if isinstance(made, Comprehension) else ():
        match clause.iter:
            case ast.Call(ast.Name("range"), [_, _, _]):
                return True
        if clause.ifs or last_name(clause.iter) in ("batched", "chunked"):
            return True
    return False
