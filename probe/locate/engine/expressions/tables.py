"""One entry of a dictionary that a constructor builds: `{**DEFAULTS, **kwargs}["limit"]`."""

from __future__ import annotations

import ast
from contextlib import suppress

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import keys, stores
from probe.locate.engine.scopes import runs
from probe.locate.engine.values import Context, Deferred, Dictionary, Items, Known
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Unresolved
from probe.model.readings import Scalar

COPIES = frozenset({"builtins.dict", "collections.OrderedDict", "copy.copy", "copy.deepcopy"})
_REMOVES = frozenset({"pop", "popitem", "clear"})


def lacks(table: ast.expr, key: ast.expr, context: Context) -> bool:
    """Whether no code on the way can have put the key there, as with `**kwargs`."""
    run = context.locals
    name = evaluate.peek(key, context) if isinstance(run, runs.Invocation) else None
    if not (
        isinstance(run, runs.Invocation) and isinstance(name, Known) and isinstance(name.value, str)
    ):
        return False
    return not (name.env or keys.Key(name.value, doubts_user=True).is_in(table, run))


def is_argument(node: ast.expr, context: Context) -> bool:
    """Whether it is `**kwargs`, or the data that a validator is given."""
    run = context.locals
    if not (isinstance(run, runs.Invocation) and isinstance(node, ast.Name)):
        return False
    return run.is_bag(node.id) or isinstance(run.passed.named.get(node.id), ast.Starred)


def entry(node: ast.expr, name: str, run: runs.Invocation) -> Deferred | None:
    """None if it has no such key."""
    context = run.at(node)
    if not keys.Key(name, doubts_user=True).is_in(node, run):
        return None
    match node:
        case ast.Dict():
            return _last(list(zip(node.keys, node.values, strict=True)), name, run)
        case ast.BinOp(op=ast.BitOr()):
            return entry(node.right, name, run) or entry(node.left, name, run)
        case ast.Call(func=ast.Attribute(value=inner, attr="copy"), args=[]):
            return entry(inner, name, run)
        case ast.Call() if evaluate.builtin_name(node.func, context) in COPIES:
            named = [
                (ast.Constant(each.arg) if each.arg else None, each.value) for each in node.keywords
            ]
            return _last([*((None, each) for each in node.args), *named], name, run)
        case ast.Name() if run.home_of(node.id) is run and not run.top:
            return _of_local(node, name, run)
    return entries(evaluate.value_of(node, context), context).get(name)


def _last(
    pairs: list[tuple[ast.expr | None, ast.expr]], name: str, run: runs.Invocation
) -> Deferred | None:
    """A pair with no key stands for `**value`."""
    for key, value in reversed(pairs):
        if key and evaluate.known(key, run.at(value)).value == name:
            return Deferred(value, run.at(value))
        if key is None and (found := entry(value, name, run)):
            return found
    return None


def _of_local(node: ast.Name, name: str, run: runs.Invocation) -> Deferred | None:
    key = keys.Key(name, doubts_user=True)
    removes = any(
        isinstance(each, ast.Attribute)
        and each.attr in _REMOVES
        and bindings.is_name(each.value, node.id)
        for each in ast.walk(run.node)
    )
    if not (removes or stores.into_table(node.id, key, run)):
        match run.binders(node.id):
            case [ast.Assign(targets=[ast.Name()]) | ast.AnnAssign() as only] if only.value:
                if only in run.node.body and not run.takes(node.id):
                    return entry(only.value, name, run)
            case [] if run.caller and node.id in run.passed.named:
                return entry(run.passed.named[node.id], name, run.caller)
    raise run.at(node).unresolved(f"{node.id} is computed inside {run.function.name}()")


def entries(value: object, context: Context) -> dict[Scalar, Deferred]:
    """Those of a dictionary, or of a list of pairs."""
    if isinstance(value, Dictionary):
        return value.entries
    pairs = list(map(evaluate.force, value.items)) if isinstance(value, Items) else [None]
    found: dict[Scalar, Deferred] = {}
    for pair in pairs:
        if not (isinstance(pair, Items) and pair.kind != "set" and len(pair.items) == 2):
            raise context.unresolved("it is not a constant table")
        key, held = pair.items
        found[evaluate.known(key.node, key.context).value] = held
    return found


def pass_for(loop: ast.For, name: str, run: runs.Invocation) -> dict[str, Deferred] | None:
    """The loop's variables in the pass whose key is `name`; None if that cannot be told."""
    key = Deferred(ast.Constant(name), run.at(loop.iter))
    source = loop.iter
    match source:
        case ast.Call(func=ast.Attribute(value=inner, attr="items" | "keys"), args=[]):
            source = inner
    with run.world.aside(), suppress(Unresolved):
        match loop.target:
            case ast.Tuple(elts=[ast.Name(id=first), ast.Name(id=second)]):
                value = entry(source, name, run)
                return {first: key, second: value} if value else None
            case ast.Name(id=first) if isinstance(
                listed := evaluate.peek(source, key.context), Items
            ):
                names = [evaluate.known(each.node, each.context).value for each in listed.items]
                return {first: key} if name in names else None
            case ast.Name(id=first):
                return {first: key} if entry(source, name, run) else None
    return None
