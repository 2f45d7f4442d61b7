"""A hash of the code behind a value that cannot be told. Each name stands for its definitions."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace

from probe import limits
from probe.locate.engine.classes import hierarchy
from probe.locate.engine.guards.callees import context_at
from probe.locate.engine.outcomes import NO_VALUE, OverBudget, Unresolved
from probe.locate.engine.values import Builtin, Class, Context, Function, Known, Value
from probe.locate.engine.world import Module, World, ancestors
from probe.locate.queries.digest import digest, literal, shape
from probe.locate.queries.effective.code import Code, mentioning, methods
from probe.locate.queries.effective.options import Expression
from probe.model.readings import FINGERPRINT_PREFIX
from probe.python import syntax
from probe.python.index import STAR, Scope, Statement
from probe.python.stores import made_by

_DATA_SUFFIXES = (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".txt")


def of(
    replacements: list[Expression], lost: list[Expression], unread: Iterable[Code], world: World
) -> str:
    """`lost` is where the value goes out of sight, and `unread` where following it was given up.

    Order counts inside a function, where it tells which branch has which number.
    """
    by_function: dict[Scope, dict[str, None]] = {}
    bodies = {each.scope: each for each in unread}
    try:
        for each in sorted(replacements, key=lambda one: one.node.lineno):
            by_function.setdefault(each.code.scope, {})[repr(_of_replacement(each))] = None
        # These lead to whole functions, and a search for patches to each name would take minutes.
        with world.unguarded():
            parts = [*by_function.values(), *map(_of_loss, {e.node: e for e in lost}.values())]
            parts += [_Evidence().of([e.node for e in s.body], _Where(bodies[s])) for s in bodies]
    except (OverBudget, RecursionError, *NO_VALUE):
        parts = [each.code.scope.file.data for each in (*replacements, *lost)]
        parts += [each.file.data for each in bodies]
    return FINGERPRINT_PREFIX + digest(sorted(set(map(repr, parts))))


def _of_replacement(option: Expression) -> object:
    if isinstance(option.value, Known):
        return literal(option.value.value)
    return _Evidence().of(option.node, _Where(option.code))


def _of_loss(loss: Expression) -> object:
    """What takes the value, and the package's functions that may get it from there.

    The other arguments of a call come and go with every release, and do not count.
    """
    code, taker = loss.code, syntax.last_name(loss.node) if type(loss.node) is ast.Call else ""
    # After `locals()`, any call in the function may be given the value.
    is_whole = taker in ("locals", "vars") or loss.statement is None
    around = [loss.statement] if loss.statement and not is_whole else code.scope.statements
    named = [node for each in around for node in each.nodes if _is_function(node, code)]
    return taker, _Evidence().of(named, _Where(code))


def _is_function(node: ast.AST, code: Code) -> bool:
    if code.receiver and type(node) is ast.Attribute and code.own_attribute(code.place(node)):
        return bool(hierarchy.methods(code.receiver, node.attr))
    return type(node) in (ast.Name, ast.Attribute) and type(_global(node, code)) is Function


def _global(node: ast.AST, code: Code) -> Value | None:
    return code.value(node) if isinstance(node, ast.expr) and not code.has_local(node) else None


@dataclass(frozen=True)
class _Where:
    code: Code
    wanted: frozenset[str] = frozenset()
    """The attributes that are read of the result. The rest of a class does not count."""
    key: object = None
    """The same for a dict: `"a"` in `TABLE["a"]`."""

    def at(self, statement: Statement, module: Module | None = None) -> "_Where":
        context = self.code.context
        if statement.scope is context.scope:
            return self
        return replace(
            self, code=Code(context_at(statement, module or context.module, context.world))
        )


class _Evidence:
    def __init__(self) -> None:
        self._seen: set[object] = set()
        self._depth = 0

    def of(self, node: object, where: _Where) -> object:
        inner = replace(where, key=None)
        return shape(node, lambda each: self._meaning(each, where if each is node else inner))

    def _meaning(self, node: ast.AST, where: _Where) -> object:
        code = where.code
        match node:
            case ast.Dict(names, parts) if where.key is not None:
                keys = [each.value if isinstance(each, ast.Constant) else ... for each in names]
                kept = [e for key, e in zip(keys, parts, strict=True) if key in (where.key, ...)]
                return self.of(kept, where)
            case ast.Subscript(holder, ast.Constant(key), ast.Load()):
                return self.of(holder, replace(where, key=key)), literal(key)
            case ast.Constant(str(text)) if text.endswith(_DATA_SUFFIXES):
                tree, ending = code.context.module.tree, "/" + text.rpartition("/")[2]
                paths = sorted(path for path in tree.paths if path.endswith(ending))
                # Blank space is layout here too.
                return text, [digest(b"".join(tree.read(path).split())) for path in paths]
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                is_spent = len(self._seen) >= limits.EVIDENCE_DEFINITIONS
                found = [] if is_spent else self._name(node, where)
                # An expression is the same with a name or without.
                return found[0] if len(found) == 1 else found or syntax.last_name(node)
            case ast.BinOp() if isinstance(value := _global(node, code), Known):
                return literal(value.value)
            case ast.Call(func, positional, named) if not code.has_local(node):
                parts = [func, *positional, *(each.value for each in named)]
                return self.of(parts, where), [e.arg for e in named], self._patches(node, where)
        return None

    def _once(self, nodes: Iterable[ast.AST | None], where: _Where) -> list[object]:
        """Past the limits, a whole library would come in through one call."""
        if self._depth >= limits.EVIDENCE_DEPTH:
            return []
        new = [each for each in nodes if each and each not in self._seen]
        self._seen.update(new)
        self._depth += 1
        found = [self.of(e.body if isinstance(e, syntax.FunctionDef) else e, where) for e in new]
        self._depth -= 1
        return found

    def _name(self, node: ast.Name | ast.Attribute, where: _Where) -> list[object]:
        code, name = where.code, syntax.last_name(node)
        if code.receiver and code.own_attribute(code.place(node)):
            where = replace(where, code=replace(code, is_default_instance=True))
            return [
                name,
                self._class(code.receiver, where.wanted | {name}),
                *self._patches(node, where),
            ]
        match _global(node, code):
            case Known(constant):
                return [literal(constant)]
            case Builtin(whole):
                return [whole]
            case Class() as cls:
                return self._class(cls, where.wanted)
            case Function() as function:
                return self._function(function, where.wanted)
        patches = [] if code.has_local(node) else self._patches(node, where)
        if isinstance(node, ast.Name):
            return self._variable(name, where) + patches
        if isinstance(holder := _global(node.value, code), Module):
            inside = Code(Context.of(holder, code.context.world))
            return self._variable(name, replace(where, code=inside)) + patches
        return [name, self.of(node.value, _Where(code, where.wanted | {name})), *patches]

    def _patches(self, node: ast.expr, where: _Where) -> list[object]:
        """What is stored where the engine stops, and what import passes to the function there."""
        try:
            where.code.evaluate(node, None)
            return []
        except NO_VALUE as error:
            site = error.site if isinstance(error, Unresolved) else None
        if site is None or site == where.code.context.site:
            return []
        world, found = where.code.context.world, list[object]()
        for statement in list(site.module.scope.on_line(site.line))[-1:]:
            made = [each.value for each in statement.bindings] or statement.calls
            found += self._once(made, where.at(statement, site.module))
            above = filter(None, map(world.find, [*ancestors(site.module.name), site.module.name]))
            found += [e for module in above for e in self._callers(statement.scope, module, where)]
        return found

    def _callers(self, function: Scope, module: Module, where: _Where) -> list[object]:
        """The calls that a module makes of a function, as it fills a registry."""
        statements = mentioning(module.scope, function.name) if function.is_function else []
        return [e for each in statements for e in self._once(each.calls, where.at(each, module))]

    def _variable(self, name: str, where: _Where) -> list[object]:
        """Whatever is stored in a variable, or in the object that it stands for."""
        code, found = where.code, list[object]()
        home = code.scope.home(name)
        if parameter := home.parameters.get(name):
            found += self._once([parameter.default], where)
            written = parameter.node.annotation if where.wanted else None
            kinds = (_global(each, code) for each in ast.walk(written or ast.Pass()))
            found += [self._class(each, where.wanted) for each in kinds if type(each) is Class]
        for each in (
            *home.bindings.get(name, ()),
            *home.rebindings(name),
            *home.bindings.get(STAR, ()),
        ):
            if each.alias and (each.alias, name) not in self._seen:
                self._seen.add((each.alias, name))
                _, taken, source = code.source(each)
                if source:
                    found += self._name(
                        ast.Name(taken.strip(STAR) or name, ast.Load(), lineno=1, col_offset=0),
                        replace(where, code=source),
                    )
            elif (inner := each.statement.defined) and inner.is_function:
                found += self._once([inner.node], where.at(inner.body[0]))
            else:
                found += self._once([each.value], where.at(each.statement))
        for statement in mentioning(home, name) if home.parent else home.file.mentioning(name):
            for store in made_by(statement) if statement.scope.home(name) is home else ():
                if syntax.dotted_name(store.holder).partition(".")[0] == name:
                    found += self._once([store.key, store.value], _Where(code).at(statement))
                    if statement.scope is not home:
                        found += self._callers(statement.scope, code.context.module, _Where(code))
        return found

    def _function(self, function: Function, wanted: frozenset[str]) -> list[object]:
        return self._once([function.node], _Where(Code(function.entered(None).end), wanted))

    def _class(self, cls: Class, wanted: frozenset[str]) -> list[object]:
        """What it says of these attributes, or with none, of the object."""
        found: list[object] = []
        for owner in hierarchy.readable(cls):
            bound = owner.scope.bindings
            values = (
                each.value for name in sorted(wanted or bound) for each in bound.get(name, ())
            )
            found += self._once(values, _Where(Code(owner.body)))
        for method in methods(cls):
            if method.scope.name in (wanted or {"__init__"}):
                found += self._function(method, frozenset())
            code = Code(method.entered(None).end)
            for name in sorted(wanted):
                made = (e for each in mentioning(method.scope, name) for e in each.bindings)
                stored = (each.value for each in made if code.place(each.target) == f"self.{name}")
                found += self._once(stored, _Where(code))
        return found
