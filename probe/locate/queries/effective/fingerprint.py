"""A hash of the code behind a value that cannot be told. Each name stands for its definitions."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from probe import limits
from probe.locate.engine.values import Builtin, Class, Function, Imported, Known
from probe.locate.engine.world import ancestors
from probe.locate.queries.digest import digest, literal, shape
from probe.locate.queries.effective import readers
from probe.locate.queries.effective.code import Code, mentioning, methods, mro
from probe.locate.queries.effective.options import Expression, value_of
from probe.model.readings import FINGERPRINT_PREFIX
from probe.python import syntax
from probe.python.index import STAR, Scope
from probe.python.stores import stores

_DATA_SUFFIXES = (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".txt")


def of(
    replacements: Iterable[Expression], lost: Iterable[Expression], unread: Iterable[Code]
) -> str:
    """`lost` are the places at which the value goes out of sight, and `unread` the functions in
    which following it was given up.

    Order counts inside a function, where it tells which branch has which number.
    """
    by_function: dict[Scope, dict[str, None]] = {}
    for each in sorted(dict.fromkeys(replacements), key=lambda one: one.node.lineno):
        by_function.setdefault(each.frame.scope, {})[repr(_Evidence().of_option(each))] = None
    parts = {*map(repr, by_function.values()), *(repr(_Evidence().of_loss(e)) for e in lost)}
    parts |= {repr(_Evidence().of_function(each, frozenset())) for each in unread}
    return FINGERPRINT_PREFIX + digest(sorted(parts))


@dataclass(frozen=True)
class _Where:
    code: Code
    wanted: frozenset[str] = frozenset()
    """The attributes that are read of the result. The rest of a class does not count."""
    keys: tuple[object, ...] = ()
    """The same for a dict: `("a", "b")` in `TABLE["a"]["b"]`."""


class _Evidence:
    def __init__(self) -> None:
        self._seen: set[object] = set()
        self._depth = 0

    def of_option(self, option: Expression) -> object:
        if isinstance(value := value_of(option), Known):
            return literal(value.value)
        return self._shape(option.node, _Where(option.frame.code))

    def of_loss(self, option: Expression) -> object:
        """What takes the value, and the package's functions that may get it from there.

        The other arguments of a call come and go with every release, and do not count.
        """
        code, taker = option.frame.code, syntax.last_name(option.node)
        assert option.statement
        # After `locals()`, any call in the function may be given the value.
        around = code.scope.statements if taker in ("locals", "vars") else [option.statement]
        named = [node for each in around for node in each.nodes if _is_function(node, code)]
        return taker if isinstance(option.node, ast.Call) else "", self._shape(named, _Where(code))

    def _shape(self, node: object, where: _Where) -> object:
        inner = replace(where, keys=())
        return shape(node, lambda each: self._meaning(each, where if each is node else inner))

    def _meaning(self, node: ast.AST, where: _Where) -> object:
        match node:
            case ast.Dict(names, parts) if where.keys and all(
                isinstance(e, ast.Constant) for e in names
            ):
                chosen = [
                    p
                    for n, p in zip(names, parts, strict=True)
                    if isinstance(n, ast.Constant) and n.value == where.keys[0]
                ]
                return [self._shape(e, replace(where, keys=where.keys[1:])) for e in chosen] or None
            case ast.Subscript(holder, ast.Constant(key), ast.Load()):
                return self._shape(holder, replace(where, keys=(key, *where.keys))), literal(key)
            case ast.Constant(str(text)) if text.endswith(_DATA_SUFFIXES):
                tree, ending = where.code.module.tree, "/" + text.rpartition("/")[2]
                paths = sorted(path for path in tree.paths if path.endswith(ending))
                # Blank space is layout here too.
                return text, [
                    digest(readers.content(tree, path).translate(None, b" \t\r\n"))
                    for path in paths
                ]
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                is_spent = len(self._seen) >= limits.EVIDENCE_DEFINITIONS
                found = [] if is_spent else self._name(node, where)
                # An expression is the same with a name or without.
                return found[0] if len(found) == 1 else found or syntax.last_name(node)
            case ast.Call() if not where.code.has_local(node) and node not in self._seen:
                self._seen.add(node)
                return self._shape(node, where), self._patches(node, where)
            case ast.BinOp() if not where.code.has_local(node):
                value = where.code.value(node, node.lineno)
                return literal(value.value) if isinstance(value, Known) else None
        return None

    def _once(self, nodes: Iterable[ast.AST | None], where: _Where) -> list[object]:
        """Past the limits, a whole library would come in through one call."""
        if self._depth >= limits.EVIDENCE_DEPTH:
            return []
        new = [each for each in nodes if each and each not in self._seen]
        self._seen.update(new)
        self._depth += 1
        found = [self._shape(each, where) for each in new]
        self._depth -= 1
        return found

    def _name(self, node: ast.Name | ast.Attribute, where: _Where) -> list[object]:
        code, name = where.code, syntax.last_name(node)
        if code.receiver and code.own_attribute(code.place(node)):
            return [
                name,
                self._class(code.receiver, where.wanted | {name}),
                *self._patches(node, where),
            ]
        value = None if code.has_local(node) else code.value(node, node.lineno)
        found = [] if value or code.has_local(node) else self._patches(node, where)
        match value, node:
            case Known(constant), _:
                return [literal(constant)]
            case Builtin(whole), _:
                return [whole]
            case Class() as cls, _:
                return self._class(cls, where.wanted)
            case Function() as function, _:
                return self.of_function(Code.of(function), where.wanted)
            case _, ast.Attribute(holder):
                held = None if code.has_local(node) else code.value(holder, node.lineno)
                if isinstance(held, Imported):
                    return (
                        self._variable(
                            name, replace(where, code=Code.of_module(held.module, code.world))
                        )
                        + found
                    )
                return [name, self._shape(holder, _Where(code, where.wanted | {name})), *found]
        return self._variable(name, where) + found

    def _patches(self, node: ast.expr, where: _Where) -> list[object]:
        """What is stored where the engine stopped, and what import passes to the function there."""
        site, world = where.code.refusal(node), where.code.world
        if site is None or (site.line == 1 and not site.expression):
            return []
        home, found = Code.of_module(site.module, world), list[object]()
        for statement in list(home.scope.on_line(site.line))[-1:]:
            made = [each.value for each in statement.bindings] or statement.calls
            found += self._once(made, replace(where, code=home.inside(statement.scope)))
            above = filter(None, map(world.find, [*ancestors(site.module.name), site.module.name]))
            for module in above if statement.scope.is_function else ():
                calls = (
                    e for each in mentioning(module.scope, statement.scope.name) for e in each.calls
                )
                found += self._once(calls, _Where(Code.of_module(module, world)))
        return found

    def _variable(self, name: str, where: _Where) -> list[object]:
        """Whatever is stored in a variable, or in the object that it stands for."""
        home = where.code.scope.home(name)
        code = where.code if home is where.code.scope else where.code.inside(home)
        where, found = replace(where, code=code), list[object]()
        if parameter := home.parameters.get(name):
            found += self._once([parameter.default], where)
            named = (
                ast.walk(parameter.node.annotation)
                if where.wanted and parameter.node.annotation
                else ()
            )
            kinds = (code.value(e, e.lineno) for e in named if isinstance(e, ast.Name))
            found += [self._class(e, where.wanted) for e in kinds if isinstance(e, Class)]
        for binding in (
            *home.bindings.get(name, ()),
            *home.rebindings(name),
            *home.bindings.get(STAR, ()),
        ):
            inside = replace(
                where,
                code=code
                if binding.statement.scope is home
                else code.inside(binding.statement.scope),
            )
            if binding.alias and (binding.alias, name) not in self._seen:
                self._seen.add((binding.alias, name))
                source, taken = code.source(binding)
                if taken and (module := code.world.find(source)):
                    there = replace(where, code=Code.of_module(module, code.world))
                    found += self._name(_load(name if taken == STAR else taken), there)
            elif inner := binding.statement.defined:
                found += self.of_function(replace(code, scope=inner), where.wanted)
            else:
                found += self._once([binding.value], inside)
        for scope, stored in _stored_in(name, home):
            found += self._once(stored, _Where(code if scope is home else code.inside(scope)))
        return found

    def of_function(self, code: Code, wanted: frozenset[str]) -> list[object]:
        if code.scope.node in self._seen:
            return []
        self._seen.add(code.scope.node)
        body = ast.Module([e.node for e in code.scope.body if isinstance(e.node, ast.stmt)], [])
        return self._once([body], _Where(code, wanted))

    def _class(self, cls: Class, wanted: frozenset[str]) -> list[object]:
        """What it says of these attributes, or with none, of the object."""
        found: list[object] = []
        for owner in mro(cls):
            for name in sorted(wanted) or owner.scope.bindings:
                found += self._once(
                    (e.value for e in owner.scope.bindings.get(name, ())), _Where(owner)
                )
        for method in methods(mro(cls)):
            if method.scope.name in (wanted or {"__init__"}):
                found += self.of_function(method, frozenset())
            for name in sorted(wanted):
                made = (e for each in mentioning(method.scope, name) for e in each.bindings)
                stored = (e.value for e in made if method.place(e.target) == f"self.{name}")
                found += self._once(stored, _Where(method))
        return found


def _stored_in(name: str, home: Scope) -> Iterator[tuple[Scope, list[ast.expr | None]]]:
    """With the arguments that a module gives to a function which fills its registry."""
    statements = mentioning(home, name) if home.parent else home.file.mentioning(name)
    for statement in statements:
        scope = statement.scope
        for store in stores(scope).get(statement, ()) if scope.home(name) is home else ():
            if syntax.dotted_name(store.holder).partition(".")[0] == name:
                yield scope, [store.key, store.value]
                callers = home.file.mentioning(scope.name) if scope is not home else ()
                for caller in callers:
                    calls = (e for e in caller.calls if syntax.last_name(e) == scope.name)
                    yield (
                        caller.scope,
                        [a for e in calls for a in (*e.args, *(k.value for k in e.keywords))],
                    )


def _load(name: str) -> ast.Name:
    return ast.fix_missing_locations(ast.Name(name, ast.Load()))


def _is_function(node: ast.AST, code: Code) -> bool:
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    if code.receiver and (name := code.own_attribute(code.place(node))):
        return any(methods(mro(code.receiver), name))
    return not code.has_local(node) and isinstance(code.value(node, node.lineno), Function)
