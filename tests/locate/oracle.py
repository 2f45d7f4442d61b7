"""What Python itself says a default is, found by importing the code."""

import importlib
import inspect
import os
import sys
from contextlib import contextmanager
from functools import reduce
from importlib.machinery import ModuleSpec
from textwrap import dedent
from unittest import mock

from probe.model.facts import Symbol

MISSING = "<no default>"


class Importer:
    """Imports `pkg` from a dict of paths to source."""

    def __init__(self, files):
        self.files = files if isinstance(files, dict) else {"pkg/__init__.py": files}

    def find_spec(self, name, *_):
        stem = name.replace(".", "/")
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self.files:
                return ModuleSpec(name, self, origin=path, is_package="__init__" in path)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(dedent(self.files[module.__spec__.origin]), vars(module))


@contextmanager
def imported(files):
    sys.meta_path.insert(0, importer := Importer(files))
    try:
        with mock.patch.dict(os.environ):
            yield importlib.import_module("pkg")
    finally:
        sys.meta_path.remove(importer)
        for name in [name for name in sys.modules if name.partition(".")[0] == "pkg"]:
            del sys.modules[name]


def default(package, text):
    """A callable that takes the parameter through `**kwargs` must return it, or store it."""
    symbol = Symbol.parse(text)
    *path, last = symbol.path[1:]
    owner = reduce(getattr, path, package)
    if not symbol.parameter:
        return getattr(owner() if inspect.isclass(owner) else owner, last, MISSING)
    callee, name = getattr(owner, last), symbol.parameter
    # A class can inherit a `__signature__` that its own constructor does not have.
    own = vars(callee).get("__init__", callee) if inspect.isclass(callee) else callee
    taken = inspect.signature(own, follow_wrapped=False).parameters
    if name in taken and taken[name].default is inspect.Parameter.empty:
        return MISSING
    if name in taken and isinstance(taken[name].default, int | float | str | None):
        return taken[name].default
    if name not in taken and all(each.kind != each.VAR_KEYWORD for each in taken.values()):
        return MISSING
    try:
        callee(**{name: 1})
    except TypeError:
        callee()
        return MISSING
    return getattr(callee(), name, MISSING) if inspect.isclass(callee) else callee()


def verdict(reading, expected):
    if reading.status == "unresolved":
        return "unresolved"
    actual = MISSING if reading.status == "absent" else reading.value
    return "right" if (type(actual), actual) == (type(expected), expected) else "wrong"
