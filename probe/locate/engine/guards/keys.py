"""Whether a computed key may be a certain name, judged by where its text can come from.

for key, value in {**DEFAULTS, **kwargs}.items():
    setattr(self, key, value)    # any key of DEFAULTS; kwargs is empty in a default call
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.guards import branches, callees, skimming, stores
from probe.locate.engine.scopes import runs
from probe.locate.engine.values import Builtin, Class, Dictionary, Function, Items, Known, Value
from probe.locate.engine.world import Module
from probe.locate.syntax import bindings, writes
from probe.locate.syntax.bindings import start

# Their results hold no text but that of their arguments.
_REARRANGE = (
    *("builtins.", "collections.", "copy.", "itertools.", "types.", "typing."),
    *("pydantic.", "dataclasses.", "attr.", "attrs."),
)
_WRITTEN_OUT = (ast.Constant, ast.Dict, ast.List, ast.Set, ast.Tuple)
_READ_OUTSIDE = frozenset({"open", "input", "eval", "globals", "chr", "__import__"})
_CUT_OR_JOIN = frozenset(
    {"format", "join", "replace", "removeprefix", "removesuffix", "strip", "lstrip", "rstrip"}
    | {"split", "rsplit", "partition", "rpartition"}
)


@dataclass(frozen=True)
class Key:
    name: str
    doubts_code: bool = True
    """Whether what cannot be followed may be the name. If not, it must be seen to be spelled."""
    doubts_user: bool = False
    """Whether a required argument may be. What users pass is their choice, and no default."""
    in_pieces: bool = False
    """Whether the text is cut or joined on its way."""

    def is_in_text(self, text: object) -> bool:
        if not isinstance(text, str):
            return False
        name, text = self.name.lower(), text.lower()
        if self.in_pieces:
            return name in text or (bool(text.strip("_")) and text in name)
        return text == name

    def is_in_any(self, nodes: Iterable[ast.expr | None], run: runs.Invocation) -> bool:
        return any(self.is_in(each, run) for each in nodes if each)

    def is_in(self, node: ast.expr, run: runs.Invocation) -> bool:
        """Whether the value may be the name, or be a container that holds it."""
        if isinstance(node, ast.Constant):
            return self.is_in_text(node.value)
        world = run.world
        # The ways in which a text can travel form a graph, each node of which is visited once.
        is_first = not world.is_following(self.name)
        if is_first:
            world.memo[self.name, "visited"] = set()
        visited = world.memo[self.name, "visited"]
        place = (run.top or run.node, node.id) if isinstance(node, ast.Name) else node
        if (question := (place, self, run.moment)) in visited:
            return False
        visited.add(question)
        with world.following(self.name if is_first else question, self.name, run.function.site):
            found = self._is_in(node, run)
        if found:
            visited.discard(question)
        return found

    def _is_in(self, node: ast.expr, run: runs.Invocation) -> bool:
        match node:
            case ast.Name():
                return self._is_in_name(node, run)
            case ast.Attribute():
                return self._is_in_attribute(node, run)
            case ast.Call():
                return self._is_in_call(node, run)
            case ast.Dict():
                spread = [key or value for key, value in zip(node.keys, node.values, strict=True)]
                return self.is_in_any(spread, run) or self._is_in_values(node.values, run)
            case ast.Tuple(elts=[ast.Constant(str()) as key, value]):
                return self.is_in(key, run) or self._is_in_values([value], run)
            case ast.DictComp():
                return self.is_in(node.key, run)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self.is_in(node.elt, run)
            case ast.Subscript():
                is_cut = self.in_pieces or isinstance(node.slice, ast.Slice)
                return replace(self, in_pieces=is_cut).is_in(node.value, run)
            case ast.IfExp():
                return self.is_in_any([node.body, node.orelse], run)
            case ast.JoinedStr(values=[ast.Constant(str(text)), *_]) | ast.BinOp(
                ast.Constant(str(text)), ast.Add()
            ) if not (self.in_pieces or self.name.lower().startswith(text.lower())):
                return False
            case ast.Compare() | ast.Lambda() | ast.UnaryOp():
                return False
        parts = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        joins = isinstance(node, ast.JoinedStr) or (
            isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mod)
        )
        return replace(self, in_pieces=self.in_pieces or joins).is_in_any(parts, run)

    def _is_in_values(self, values: Iterable[ast.expr], run: runs.Invocation) -> bool:
        """A table's values are seldom used as keys, so one counts only if it is seen to be one."""
        held = [
            each
            for each in values
            if isinstance(each, _WRITTEN_OUT) or (isinstance(each, ast.Name) and each.id.isupper())
        ]
        return Key(self.name, doubts_code=False).is_in_any(held, run)

    def _is_in_name(self, node: ast.Name, run: runs.Invocation) -> bool:
        name, home = node.id, run.home_of(node.id)
        if home is None:
            return self._is_in_value(run.peek(node))
        if home.takes(name) and self._is_in_parameter(name, home):
            return True
        if home.roles.get(name) == "object":
            return self.doubts_code
        for binder in home.binders(name):
            source = runs.origin(binder)
            if source and self.is_in(source, home) and not branches.rules_out(binder, home):
                return True
            if isinstance(binder, (ast.Import, ast.ImportFrom, *bindings.DEFINITIONS)):
                return self._is_in_value(run.peek(node))
        if not self.doubts_code:
            return False
        if home.top and any(
            self._is_added(name, each)
            for each in runs.inside(home, rf"{name}(\[|\.)")
            if not each.takes(name) and not each.binders(name)
        ):
            return True
        is_shared = home.top is not None and self._is_added_elsewhere(name, home.module, run)
        return is_shared or self._is_added(name, home)

    def _is_added_elsewhere(self, table: str, home: Module, run: runs.Invocation) -> bool:
        """`Agent.TABLE[key] = ...`, or `TABLE[key] = ...` in a module that imports it."""
        for module in skimming.that_may_change(table, home, run.world):
            for node in module.source.walk_to([table], module.source.tree):
                for write in writes.made_by(node):
                    held = write.holder
                    is_own = writes.dotted(held) == f"self.{table}" or (
                        module == home and isinstance(held, ast.Name)
                    )
                    may_be = not isinstance(write.key, ast.Constant) or write.key.value == self.name
                    if (
                        write.into_table
                        and bindings.last_name(held) == table
                        and may_be
                        and not is_own
                    ):
                        return True
        return False

    def _is_added(self, name: str, run: runs.Invocation) -> bool:
        """`name[key] = ...`, `name.update(...)`, `name.append(key)` or `fill(name)`."""
        spelled = [each for each in run.node.body if run.module.source.spells(name, each)]
        if self.is_in_any(writes.appended(name, spelled), run):
            return True
        return bool(stores.into_table(name, self, run))

    def _is_in_parameter(self, name: str, run: runs.Invocation) -> bool:
        passed, caller = run.passed, run.caller
        if name == run.receiver or run.is_open or name in run.given:
            return self.doubts_code
        if caller and name in passed.named:
            return self.is_in(passed.named[name], caller)
        if run.is_bag(name):
            if run.node.args.vararg and run.node.args.vararg.arg == name:
                return bool(caller and self.is_in_any([*passed.surplus, *passed.unpacked], caller))
            named = [*passed.named, *run.given]
            if any(self.is_in_text(each) and not run.takes(each) for each in named):
                return True
            return not run.takes(self.name) and self._is_unpacked(run)
        default = {arg.arg: each for arg, each in bindings.parameters(run.node)}[name]
        if may_unpack(name, run):
            return self.doubts_code
        return self.is_in(default, run.outer or run) if default else self.doubts_user

    def _is_unpacked(self, run: runs.Invocation) -> bool:
        return bool(run.caller and self.is_in_any(run.passed.unpacked, run.caller))

    def _is_in_attribute(self, node: ast.Attribute, run: runs.Invocation) -> bool:
        cls = run.function.receiver
        if not (cls and run.is_receiver(node.value)):
            value = run.peek(node)
            return self._is_in_value(value) if value else self.is_in(node.value, run)
        making = run.making if run.is_being_made(node.value) else None
        made = making.origins(node.attr, (*run.moment, start(node))) if making else []
        if any(self.is_in(*each) if each else self.doubts_code for each in made):
            return True
        is_known = bool(made)
        for owner in hierarchy.readable(cls):
            top = runs.Invocation.of_module(owner.module, run.world)
            for each in owner.module.source.binders(node.attr, owner.node.body):
                held = bindings.assigned(each)[1]
                is_known = is_known or held is not None
                if held and (
                    self.is_in(held, top) or self._is_added_elsewhere(node.attr, owner.module, run)
                ):
                    return True
            for method in runs.methods(owner, rf"\.{node.attr}(\[|\.)"):
                here = run if method.node is run.node else replace(method, is_open=False)
                if self._is_added(f"{here.receiver}.{node.attr}", here):
                    return True
        return self.doubts_code and not is_known

    def _is_in_call(self, call: ast.Call, run: runs.Invocation) -> bool:
        called = bindings.last_name(call)
        if called in ("locals", "vars") and not call.args:
            return run.home_of(self.name) is run
        if found := callees.functions(call, run):
            entered = (callees.enter(each, call, run) for each in found)
            return any(self._is_in_result(each) if each else self.doubts_code for each in entered)
        callee = run.peek(call.func)
        if isinstance(callee, Builtin):
            if called in _READ_OUTSIDE or not callee.name.startswith(_REARRANGE):
                return self.doubts_code or self.is_in_arguments(call, run)
        elif isinstance(call.func, ast.Attribute) and callee is None:
            key = replace(self, in_pieces=self.in_pieces or called in _CUT_OR_JOIN)
            if called in ("get", "pop"):
                return key.is_in_any([call.func.value, *call.args[1:]], run)
            return key.is_in(call.func.value, run) or key.is_in_arguments(call, run)
        elif (callee is None and self.doubts_code) or self.is_in(call.func, run):
            return True
        return self.is_in_arguments(call, run)

    def is_in_arguments(self, call: ast.Call, run: runs.Invocation) -> bool:
        spread = [each.value for each in call.keywords if each.arg is None]
        values = [each.value for each in call.keywords if each.arg]
        return (
            any(self.is_in_text(each.arg) for each in call.keywords)
            or self.is_in_any([*call.args, *spread], run)
            or self._is_in_values(values, run)
        )

    def _is_in_result(self, run: runs.Invocation) -> bool:
        nodes = bindings.run_at_once(run.node.body)
        given = (each for each in nodes if isinstance(each, ast.Return | ast.Yield | ast.YieldFrom))
        return self.is_in_any((each.value for each in given), run)

    def _is_in_value(self, value: Value | None) -> bool:
        match value:
            case Known():
                return self.is_in_text(value.value)
            case Dictionary() | Items() if value.site.expression:
                parts = value.entries.values() if isinstance(value, Dictionary) else value.items
                first = next(iter(parts), None)
                top = first and runs.Invocation.of_module(value.site.module, first.context.world)
                return bool(top and self.is_in(value.site.expression, top))
            case Builtin():
                return self.doubts_code and not value.name.startswith(_REARRANGE)
            case Class() | Function() if self.doubts_code:
                owners = hierarchy.readable(value) if isinstance(value, Class) else []
                pattern = rf"(?i)\b{re.escape(self.name)}\b"
                is_spelled = any(each.module.source.matches(pattern) for each in owners)
                return is_spelled or self.doubts_user or not owners
        return self.doubts_code


def may_unpack(parameter: str, run: runs.Invocation) -> bool:
    """Whether the caller's `*` or `**` arguments may fill the parameter."""
    caller = run.caller
    return bool(caller) and any(
        caller
        and not is_empty(each, caller)
        and (each in run.passed.starred or Key(parameter, doubts_user=True).is_in(each, caller))
        for each in run.passed.unpacked
    )


def is_empty(node: ast.expr, run: runs.Invocation) -> bool:
    """Whether it is `*args` or `**kwargs`, or a view of them, in a call that passes nothing."""
    match node:
        case (
            ast.Call(func=ast.Name(id="enumerate" | "sorted" | "list"), args=[inner])
            | ast.Call(func=ast.Attribute(value=inner, attr="items" | "keys" | "values"), args=[])
        ):
            return is_empty(inner, run)
        case ast.Name(id=name) if run.takes(name) and not (run.is_open or run.binders(name)):
            passed, caller = run.passed, run.caller
            is_tuple = run.node.args.vararg is not None and run.node.args.vararg.arg == name
            if not is_tuple and not writes.is_only_read(name, run.node):
                return False
            if caller and name in passed.named:
                return is_empty(passed.named[name], caller)
            if passed.surplus if is_tuple else not all(map(run.takes, [*passed.named, *run.given])):
                return False
            unpacked = (each for each in passed.unpacked if (each in passed.starred) == is_tuple)
            return run.is_bag(name) and all(caller and is_empty(each, caller) for each in unpacked)
    return False
