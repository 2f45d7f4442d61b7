"""Which expressions may stand for a watched object, or for the dictionary of its names."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace

from probe.locate.engine.guards.subjects import Subject
from probe.locate.engine.scopes import runs
from probe.locate.syntax import writes

_PASS_THROUGH = frozenset({"items", "values", "get", "cast", "enumerate", "list", "proxy", "zip"})


@dataclass
class Roles:
    """A container that holds the object counts as the object."""

    subject: Subject
    _asking: set[ast.AST] = field(default_factory=set)

    def of(
        self, node: ast.expr, run: runs.Invocation, write: writes.Write | None = None
    ) -> runs.Role | None:
        if found := self.subject.finds(node, run, write):
            return found
        parts: list[ast.expr] = []
        match node:
            case ast.Attribute(value=inner, attr="__dict__") | ast.Call(ast.Name("vars"), [inner]):
                write = write and replace(write, into_table=False)
                return "table" if self.of(inner, run, write) == "object" else None
            case ast.Call(func=ast.Name(id="super")) if run.receiver:
                return run.roles.get(run.receiver)
            case ast.Name():
                return self._of_name(node.id, run, write)
            case ast.Tuple() | ast.List() | ast.Set():
                parts = node.elts
            case ast.Dict() | ast.BoolOp():
                parts = node.values
            case ast.IfExp():
                parts = [node.body, node.orelse]
            case ast.NamedExpr() | ast.Starred():
                parts = [node.value]
            case ast.Subscript() if self.of(node.value, run, write) == "object":
                return "object"
            case ast.Call(func=ast.Attribute(value=inner, attr=method)) if method in _PASS_THROUGH:
                found = self.of(inner, run, write)
                return found if found == "object" and method != "cast" else None
            case ast.Call(func=ast.Name(id=called)) if called in _PASS_THROUGH:
                parts = node.args[-1:] if called == "cast" else node.args
        return next(filter(None, (self.of(each, run, write) for each in parts)), None)

    def _of_name(
        self, name: str, run: runs.Invocation, write: writes.Write | None
    ) -> runs.Role | None:
        home = run if name in run.roles else run.home_of(name, globally=self.subject.is_global)
        if home is None or name in home.roles:
            return home.roles[name] if home else None
        binders = home.binders(name)
        if not binders or binders[0] in self._asking:
            return None
        run.world.spend()
        self._asking.add(binders[0])
        try:
            origins = filter(None, map(runs.origin, binders))
            return next(filter(None, (self.of(each, home, write) for each in origins)), None)
        finally:
            self._asking.discard(binders[0])

    def may_matter(self, statement: ast.stmt, run: runs.Invocation) -> bool:
        """A look at the text, which also notes the variables that come to hold the object."""
        source, hints = run.module.source, self.subject.hints(run)
        # Reading another attribute of it does not matter.
        uses = [
            name + r"\b(?!\.\w++(?!\())" if role == "object" else name
            for name, role in run.roles.items()
        ]
        is_gated = hints is not None and not run.function.context.locals
        if is_gated and not source.holds_any([*(hints or ()), *uses], statement):
            return False
        if not (run.top or isinstance(statement, ast.If | ast.Try)):
            for name in source.bound_by(statement) - run.roles.keys():
                if role := self._of_name(name, run, None):
                    run.roles[name] = role
        return True


def is_plainly_held(holder: ast.expr, run: runs.Invocation) -> bool:
    """Whether it is the object for sure, and not one of several that it may be."""
    match holder:
        case ast.Attribute(value=inner, attr="__dict__") | ast.Call(ast.Name("vars"), [inner]):
            return is_plainly_held(inner, run)
        case ast.Call(func=ast.Name(id="super")):
            return True
        case ast.Name(id=name) if name in run.roles and not run.binders(name):
            given = run.passed.named.get(name)
            return not (given and run.caller) or is_plainly_held(given, run.caller)
    return False
