"""One entry of a dictionary that is built on the way: `{**DEFAULTS, **kwargs}["limit"]`.

The other entries need not be known. A list of names or of pairs counts as a table too.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress

from probe.locate.engine.expressions import evaluate, functions
from probe.locate.engine.guards import callees, containers, uses
from probe.locate.engine.guards import writes as stores
from probe.locate.engine.outcomes import NO_VALUE, Cycle, Unresolved
from probe.locate.engine.scopes import arguments, branches, names
from probe.locate.engine.values import Context, Deferred, Dictionary, Items, Known, Passed, Value
from probe.python import calls, flow, syntax
from probe.python.index import Binding, Statement

_COPIES = frozenset(
    {"collections.OrderedDict", "copy.copy", "copy.deepcopy"}
    | {f"builtins.{name}" for name in ("dict", "list", "tuple", "set", "frozenset", "sorted")}
)


def entry(table: ast.expr, key: ast.expr, context: Context, why: Unresolved) -> Deferred | None:
    """None if it surely has no such key. `why` is the reason that the whole table is unknown."""
    name = evaluate.peek(key, context)
    if isinstance(name, Known) and isinstance(name.value, str) and not name.env:
        with suppress(Unresolved):
            return only(writes(table, name.value, context))
    raise why


def only(found: Iterable[stores.Write]) -> Deferred | None:
    """The value that is surely left; None if there surely is none."""
    last = stores.last(found)
    if all(each.is_removal for each in last):
        return None
    if not (last[0].is_certain and last[0].value):
        raise last[0].context.unresolved(f"a table is built inside {last[0].author}")
    return last[0].value


def present(found: Iterable[stores.Write]) -> list[stores.Write]:
    """Those that may leave the key there in a default call."""
    return [each for each in stores.last(found) if not (each.is_removal or each.is_users)]


def writes(
    node: ast.expr, key: str, context: Context, *, is_listed: bool = False
) -> list[stores.Write]:
    """What may have put the key there, the latest first. `is_listed` is for an item of a list."""
    world = context.world
    try:
        with world.following((node, key, context.frame), key, context.site), world.aside():
            return stores.last((_item if is_listed else _writes)(node, key, context))
    except Cycle:
        return []  # A table cannot get a key from itself alone.
    except NO_VALUE:
        return [stores.Write(context, is_users=is_users(node, context))]


def _writes(node: ast.expr, key: str, context: Context) -> Iterator[stores.Write]:
    def of(*parts: ast.expr) -> Iterator[stores.Write]:
        found = (each for part in reversed(parts) for each in writes(part, key, context))
        return (each for each in found if not each.is_removal)

    match node:
        case ast.Dict(keys, values):
            for name, value in reversed([*zip(keys, values, strict=True)]):
                yield from _pair(name, value, key, context) if name else of(value)
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            yield from (each for part in reversed(parts) for each in _item(part, key, context))
        case ast.DictComp(name, value):
            yield from stores.doubtful(_pair(name, value, key, context))
        case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item):
            yield from stores.doubtful(_item(item, key, context))
        case ast.BinOp(left, ast.BitOr() | ast.Add(), right):
            yield from of(left, right)
        case ast.Call(ast.Attribute(inner, "copy" | "items" | "keys"), []):
            yield from of(inner)
        case ast.Call(func, parts) if evaluate.builtin_name(func, context) in _COPIES:
            yield from in_keywords(Passed.by(node, [], context), key, context)
            yield from of(*parts)
        case ast.Name(name) if (home := names.home_of(name, context)).function:
            yield from _in_variable(name, key, home, syntax.end(node) if home is context else None)
        case _:
            yield from _evaluated(node, key, context)


def _evaluated(node: ast.expr, key: str, context: Context) -> Iterator[stores.Write]:
    match evaluate.peek(node, context), node:
        case Dictionary(entries), _:
            if key in entries:
                yield stores.Write(context, entries[key], is_certain=True)
        case Items(items), _:
            yield from (each for e in reversed(items) for each in _item(e.node, key, e.context))
        case Known(None), _:
            pass
        case None, ast.BoolOp(values=parts):
            yield from stores.doubtful(e for part in parts for e in writes(part, key, context))
        case None, ast.IfExp(_, one, other):
            yield from stores.doubtful([*writes(one, key, context), *writes(other, key, context)])
        case None, ast.Attribute() as held if table := _kept(held, context):
            yield from stores.doubtful(writes(table.node, key, table.context))
        case None, ast.Call() as call if called := callees.functions(call, context):
            for function, is_bound in called:
                passed = Passed.by(
                    call, calls.positional(function.scope, is_bound=is_bound), context
                )
                with context.world.following((function, key), function.name, function.site):
                    found = [*returned(function.entered(passed, context).end, key)]
                yield from found
        case _:
            raise context.unresolved("it is not a constant table")


def _kept(node: ast.Attribute, context: Context) -> Deferred | None:
    """The call in `self.options = self.parse(kwargs)`, while the object is being made."""
    making = context.frame.making if context.frame else None
    if making and syntax.dotted_name(node.value) == making.variable:
        match making.construction.last(node.attr, context, syntax.end(node)):
            case [stores.Write(value=Deferred(ast.Call()) as table, is_certain=True)]:
                containers.check_shared(node.attr, context)
                return table
    return None


def returned(inside: Context, key: str, handler: str = "") -> Iterator[stores.Write]:
    """What may have put the key into a table that the function returns, or gives its handler."""
    scope = inside.scope
    if functions.is_lazy(scope):
        yield stores.Write(inside)
    for statement in scope.statements:
        handed = (e.args[:1] for e in statement.calls if syntax.dotted_name(e.func) == handler)
        tables = [each for given in handed for each in given]
        if isinstance(node := statement.node, ast.Return) and node.value:
            held = uses.origins(node.value, statement)
            is_made = handler and any(syntax.dotted_name(e.node) == f"{handler}()" for e in held)
            tables += [] if is_made else [node.value]
        found = [e for each in tables for e in present(writes(each, key, inside.at(statement)))]
        if found:
            exits = [each for each in branches.jumps(scope) if each.line < statement.line]
            decided, _ = branches.decide_around([*exits, statement], inside)
            if flow.graph(scope).reaches(statement, decided):
                yield from stores.doubtful(found)


def is_empty(value: Value | None) -> bool:
    return (isinstance(value, Dictionary) and not value.entries) or (
        isinstance(value, Items) and not value.items
    )


def _pair(name: ast.expr, value: ast.expr, key: str, context: Context) -> Iterator[stores.Write]:
    if (is_it := is_key(name, key, context)) is not False:
        yield stores.Write(context, context.defer(value), is_certain=bool(is_it))


def _item(node: ast.expr, key: str, context: Context) -> Iterator[stores.Write]:
    match node:
        case ast.Starred(inner):
            yield from writes(inner, key, context)
        case ast.Tuple([name, value]) | ast.List([name, value]):
            yield from _pair(name, value, key, context)
        case _:
            yield from _pair(node, node, key, context)


def in_keywords(passed: Passed, key: str, context: Context) -> Iterator[stores.Write]:
    if key in passed.unknown:
        yield stores.Write(context)
    if isinstance(given := passed.named.get(key), Deferred):
        yield stores.Write(given.context, given, is_certain=True)
    for each in passed.mappings if key not in passed.taken else ():
        yield from (e for e in writes(each.node, key, each.context) if not e.is_removal)


def _in_variable(
    name: str, key: str, context: Context, at: syntax.Position | None
) -> Iterator[stores.Write]:
    scope, frame = context.scope, context.frame
    assert frame
    if name in frame.pinned or scope.rebindings(name):
        raise context.unresolved(f"{name} is computed inside {scope.name}()")
    is_rebound = len(scope.bindings.get(name, ())) + (name in scope.parameters) > 1
    changes = stores.Search(key, is_table=True).before(name, context, at)
    yield from stores.doubtful(changes) if is_rebound else changes
    reaching, _ = names.reaching(name, context)
    for binding in reaching:
        found: Iterable[stores.Write] = ()
        if binding and binding.value and binding.kind != "with" and not binding.selectors:
            found = writes(binding.value, key, context.at(binding.statement))
        elif binding:
            found = [stores.Write(context.at(binding.statement))]
        elif name in scope.parameters:
            match arguments.given(name, frame):
                case Deferred(node, outer):
                    found = writes(node, key, outer)
                case Passed() as passed if scope.parameters[name].kind != "*":
                    found = in_keywords(passed, key, context)
                case None:
                    found = [stores.Write(context, is_users=True)]
                case _:
                    found = _evaluated(ast.copy_location(ast.Name(name), scope.node), key, context)
        yield from stores.doubtful(found) if reaching[1:] else found


def is_users(node: ast.expr, context: Context) -> bool:
    """Whether it is a required argument of the outermost call, or a view of one."""
    match node:
        case (
            ast.Attribute(inner)
            | ast.Subscript(inner)
            | ast.Call(ast.Attribute(inner), [])
            | ast.Call(ast.Name("vars"), [inner])
        ):
            return is_users(inner, context)
        case ast.Name(name) if context.frame and name in context.scope.parameters:
            with suppress(*NO_VALUE):
                if name not in context.scope.bindings:
                    given = arguments.given(name, context.frame)
                    is_handed = isinstance(given, Deferred) and is_users(given.node, given.context)
                    return given is None or is_handed
    return False


def is_key(node: ast.expr, key: str, context: Context) -> bool | None:
    """Whether a computed name is this one. None for perhaps."""
    match node:
        case ast.Constant(name):
            return name == key
        case ast.JoinedStr([ast.Constant(str(head)), *_]) | ast.BinOp(
            ast.Constant(str(head)), ast.Add()
        ) if not key.startswith(head):
            return False
    if isinstance(value := evaluate.peek(node, context), Known) and not value.env:
        return value.value == key
    if is_users(node, context):
        return False
    drawn = _drawn(node, context)
    if drawn and drawn.value:
        return None if present(writes(drawn.value, key, context.at(drawn.statement))) else False
    if isinstance(node, ast.Name) and context.frame and node.id in context.scope.parameters:
        with suppress(*NO_VALUE):
            given = arguments.given(node.id, context.frame)
            if isinstance(given, Deferred) and node.id not in context.scope.bindings:
                return is_key(given.node, key, given.context)
    return None


def _drawn(node: ast.expr, context: Context) -> Binding | None:
    """The loop or comprehension that draws this variable from a table's keys."""
    if not (isinstance(node, ast.Name) and context.statement):
        return None
    found: list[Binding | None] = [context.statement.in_comprehension(node)]
    if not found[0] and node.id in context.scope.bindings:
        found, _ = names.reaching(node.id, context)
    is_drawn = len(found) == 1 and found[0] and found[0].selectors in ((None,), (None, 0))
    return found[0] if is_drawn else None


def loop_over_keys(use: uses.Use, context: Context) -> Statement | None:
    """The loop around a store whose variable is the store's key."""
    drawn = _drawn(use.store.key, context) if use.store and use.store.key else None
    if drawn is None or context.frame is None or not isinstance(drawn.statement.node, ast.For):
        return None
    loop = drawn.statement
    rebound = {syntax.dotted_name(e.target) for each in loop.within() for e in each.bindings}
    is_plain = not any(syntax.dotted_name(each.target) in rebound for each in loop.bindings)
    return loop if is_plain and use.statement in loop.within("body") else None


def passes(
    loop: Statement, key: str, context: Context
) -> Iterator[tuple[stores.Write, dict[str, Deferred]]]:
    """Each entry that the loop may draw for the key, with the loop's variables in that pass."""
    assert isinstance(loop.node, ast.For)
    for found in present(writes(loop.node.iter, key, context)):
        pinned = {}
        for binding in loop.bindings:
            if binding.selectors in ((None,), (None, 0)):
                pinned[syntax.dotted_name(binding.target)] = Deferred(ast.Constant(key), context)
            elif binding.selectors == (None, 1) and found.value:
                pinned[syntax.dotted_name(binding.target)] = found.value
        yield found, pinned
