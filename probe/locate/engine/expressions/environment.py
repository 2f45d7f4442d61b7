"""Environment variables, which are taken to be unset where the code has a fallback."""

import ast

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.values import Context
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Unresolved

# Set on nearly every machine, so their fallback is not what anyone gets.
_HOST_VARIABLES = frozenset(
    {
        "APPDATA",
        "COMSPEC",
        "HOME",
        "HOSTNAME",
        "LANG",
        "LOCALAPPDATA",
        "LOGNAME",
        "PATH",
        "PWD",
        "SHELL",
        "TEMP",
        "TERM",
        "TMP",
        "TMPDIR",
        "USER",
        "USERNAME",
        "USERPROFILE",
    }
)
_CATCH_KEY_ERROR = frozenset({"KeyError", "LookupError", "Exception", "BaseException"})


def unset_variable(key: ast.expr | None, context: Context) -> str:
    with context.world.aside():
        variable = evaluate.known(key, context).value if key else None
    if not isinstance(variable, str) or variable in _HOST_VARIABLES:
        raise context.unresolved("it depends on the host's environment")
    if _is_set_by_module(variable, context):
        raise context.unresolved(f"the module sets the environment variable {variable} itself")
    return variable


def _is_set_by_module(variable: str, context: Context) -> bool:
    if context.module.source.text.count(variable) < 2:
        return False
    for node in bindings.run_at_once(context.module.source.tree.body):
        match node:
            case (
                ast.Subscript(ctx=ast.Store(), slice=key)
                | ast.Call(func=ast.Attribute(attr="setdefault" | "putenv"), args=[key, _])
            ) if bindings.is_text(key, variable):
                return True
    return False


def fallback(statement: ast.Try, context: Context) -> tuple[str, list[ast.stmt]] | None:
    """For a `try` that starts by taking `os.environ[variable]`: that, and the handler that runs."""
    first = statement.body[0]
    node = first.value if isinstance(first, ast.Return) else bindings.assigned(first)[1]
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
        node = node.args[0]
    if not (
        isinstance(node, ast.Subscript)
        and bindings.last_name(node) == "environ"
        and evaluate.builtin_name(node.value, context) == "os.environ"
    ):
        return None
    for handler in statement.handlers:
        caught = getattr(handler.type, "elts", [handler.type])
        if handler.type is None or _CATCH_KEY_ERROR.intersection(map(bindings.last_name, caught)):
            try:
                return unset_variable(node.slice, context), handler.body
            except Unresolved:
                break
    return None
