"""One file of a project. What cannot be read of it is empty, and is listed in `problems`."""

import ast
import os
import re
from functools import cached_property
from pathlib import Path

from probe import limits
from probe.errors import InputError
from probe.files import read_text
from probe.python.index import File, Scope, Statement
from probe.python.source import Unreadable
from probe.usage.project import notebooks

# These only say which files are worth parsing, so each may match too much.
_DEFINED = re.compile(r"(?:def|class)\s+(\w+)")
_STORED = re.compile(r"(?:\.(?=\w+\s*(?::[^=\n]{,200})?=[^=])|setattr\([^,]{,200},\s*.)(\w+)")


class ProjectFile(File):
    def __init__(self, path: str) -> None:
        super().__init__(path, b"")
        self.problems: list[str] = []
        self._places: list[tuple[int, int]] = []

    @cached_property
    def text(self) -> str:
        path = Path(self.path)
        is_notebook = path.suffix.lower() == ".ipynb"
        try:
            most = limits.NOTEBOOK_BYTES if is_notebook else limits.MEMBER_BYTES
            if not path.is_file():
                raise InputError("is not a plain file")
            if path.stat().st_size > most:
                raise InputError(f"is larger than {most // limits.MIB} MiB")
            if is_notebook:
                text, self._places, self.problems = notebooks.as_module(read_text(path))
                return text
            return File(self.path, path.read_bytes()).text
        except (InputError, OSError, Unreadable) as error:
            self.problems.append(str(error).removeprefix(f"{path}: "))
            return ""

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return super().tree
        except Unreadable as error:
            self.problems.append(str(error))
            return ast.Module([], [])

    @cached_property
    def may_define(self) -> set[str]:
        """The names of its functions and classes."""
        return set(_DEFINED.findall(self.normalised))

    @cached_property
    def may_store(self) -> set[str]:
        """The attributes that it assigns."""
        return set(_STORED.findall(self.normalised))

    @property
    def is_readable(self) -> bool:
        """Whether any of it could be parsed. Asking fills `problems`."""
        return bool(self.tree.body) or not self.problems

    def place(self, line: int) -> tuple[int, int | None]:
        """The line in the file as it is saved, and the cell of a notebook."""
        return self._places[line - 1] if self._places else (line, None)


def is_test(path: str) -> bool:
    """By pytest's conventions, for a path within the project."""
    *folders, name = path.split(os.sep)
    is_named = name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"
    return is_named or "tests" in folders


def file_of(place: Scope | Statement) -> ProjectFile:
    file = (place if isinstance(place, Scope) else place.scope).file
    assert isinstance(file, ProjectFile)
    return file


def line_of(statement: Statement) -> int:
    """As a report gives it."""
    return file_of(statement).place(statement.line)[0]
