"""Answers that depend on one node alone."""

import ast
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
_Answer = TypeVar("_Answer")


def per_node(question: Callable[[_Node], _Answer]) -> Callable[[_Node], _Answer]:
    """Keeps the answer on the node, so that it lasts as long as the file stays parsed."""
    key = f"{question.__module__}.{question.__name__}"

    @wraps(question)
    def remembered(node: _Node) -> _Answer:
        if key not in node.__dict__:
            node.__dict__[key] = question(node)
        answer: _Answer = node.__dict__[key]
        return answer

    return remembered
