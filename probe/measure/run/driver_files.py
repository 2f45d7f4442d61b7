"""Finds drivers, and reads their constants without running them."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from probe.errors import InputError
from probe.files import read_text

_SHIPPED = Path(__file__).parents[1] / "drivers"


@dataclass(frozen=True)
class Driver:
    path: Path
    source: str
    package: str
    name: str
    limit: str | None
    requires: tuple[str, ...]
    records: tuple[str, ...]
    last_call: int | None


class _Constants(BaseModel, strict=True):
    PACKAGE: str = Field(min_length=1)
    NAME: str = Field(min_length=1)
    LIMIT: str | None = None
    REQUIRES: list[Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]] = []
    RECORDS: list[str] = []
    LAST_CALL: int | None = Field(default=None, ge=1)


def load_drivers(own: Sequence[Path] = ()) -> list[Driver]:
    """Every driver. A user's takes the place of a shipped one with the same name."""
    found = map(read_driver, [*_SHIPPED.glob("*.py"), *own])
    named = {(each.package, each.name): each for each in found}
    return [named[key] for key in sorted(named)]


def read_driver(path: Path) -> Driver:
    source = read_text(path)
    try:
        body = ast.parse(source).body
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: is not valid Python: {error.msg}") from error
    if not any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in body):
        raise InputError(f"{path}: a driver needs a plain function run(case)")
    try:
        given = _Constants.model_validate(_literals(path, body))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {first['loc'][0]}: {first['msg']}") from error
    package = canonicalize_name(given.PACKAGE)
    requires, records = tuple(given.REQUIRES), tuple(given.RECORDS)
    return Driver(
        path, source, package, given.NAME, given.LIMIT, requires, records, given.LAST_CALL
    )


def _literals(path: Path, body: list[ast.stmt]) -> dict[str, object]:
    values = {}
    for node in body:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ) if name in _Constants.model_fields:
                try:
                    values[name] = ast.literal_eval(value)
                except (ValueError, TypeError) as error:
                    raise InputError(f"{path}:{node.lineno}: {name} must be a literal") from error
    return values
