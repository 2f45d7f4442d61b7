"""What a search for stores needs to be told about the object that it watches."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from probe.locate.syntax import writes

# Outside the engine's import cycles, so that any module in them can subclass it.
if TYPE_CHECKING:
    from probe.locate.engine.guards.stores import Overwrite, Search
    from probe.locate.engine.scopes.runs import Invocation, Role


class Subject:
    is_global = False
    """Whether a module's names can stand for it."""

    def hints(self, run: Invocation) -> list[str] | None:
        """A statement is read only if it matches one, or uses a variable that holds the object."""
        raise NotImplementedError

    def finds(self, node: ast.expr, run: Invocation, write: writes.Write | None) -> Role | None:
        """The role of an expression that no caller handed down. It may be the holder in `write`."""
        raise NotImplementedError

    def writes_of(
        self, node: ast.AST, value: ast.expr | None, run: Invocation
    ) -> list[writes.Write]:
        return list(writes.made_by(node, value))

    def called(self, search: Search, call: ast.Call, run: Invocation) -> list[Overwrite] | None:
        """The stores of a call that means something special for it; None for any other call."""
        return None
