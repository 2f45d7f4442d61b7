"""What stops this agent framework's loop, in this release, and when did that change?

The public names are those that `__init__.pyi` imports. Each is imported on first use, since every
command and every worker loads this file.
"""

import ast
from functools import cache as _once
from importlib import import_module
from pathlib import Path


@_once
def _exports() -> dict[str, str]:
    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
    imports = [each for each in stub.body if isinstance(each, ast.ImportFrom)]
    return {alias.name: str(each.module) for each in imports for alias in each.names}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return sorted(_exports())
    if name in _exports():
        return getattr(import_module(_exports()[name]), name)
    raise AttributeError(f"module 'probe' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_exports()})
