"""Environment variables, which are taken to be unset where the code has a fallback."""

import ast
from contextlib import suppress

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import patches
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.values import Context
from probe.python import syntax
from probe.python.index import Statement

# Set on nearly every machine, so their fallback is not what anyone gets.
_HOST_VARIABLES = {
    "APPDATA", "COMSPEC", "HOME", "HOSTNAME", "LANG", "LOCALAPPDATA", "LOGNAME", "PATH", "PWD",
    "SHELL", "TEMP", "TERM", "TMP", "TMPDIR", "USER", "USERNAME", "USERPROFILE",
}  # fmt: skip
_CATCH_KEY_ERROR = frozenset({"KeyError", "LookupError", "Exception", "BaseException"})


def unset_variable(key: ast.expr | None, context: Context) -> str:
    with context.world.aside():
        variable = evaluate.known(key, context).value if key else None
    if not isinstance(variable, str) or variable in _HOST_VARIABLES:
        raise context.unresolved("it depends on the host's environment")
    patches.check_variable(variable, context)
    return variable


def check_settings_field(name: str, context: Context) -> None:
    """Its variable is the field's name, in either case and after some prefix."""
    world = context.world
    near = (world.module_at(each.path) for each in world.mentioning("environ", context.module))
    words = {word for module in near if module for word in module.file.words}
    for variable in sorted({name, *(each for each in words if each.lower().endswith(name))}):
        patches.check_variable(variable, context)


def fallback(statement: Statement, context: Context) -> tuple[str, Statement] | None:
    """For a `try` that starts by taking `os.environ[variable]`: that, and the handler that runs."""
    first = statement.blocks["body"][0].node
    node = first.value if isinstance(first, ast.Return | ast.Assign | ast.AnnAssign) else None
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
        node = node.args[0]
    if not (
        isinstance(node, ast.Subscript)
        and syntax.last_name(node) == "environ"
        and evaluate.builtin_name(node.value, context) == "os.environ"
    ):
        return None
    for handler in statement.blocks["handlers"]:
        caught = set(map(syntax.last_name, handler.nodes[1:]))
        if not caught or caught & _CATCH_KEY_ERROR:
            with suppress(Unresolved):
                return unset_variable(node.slice, context), handler
    return None
