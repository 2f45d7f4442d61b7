"""Finds drivers, and reads their constants without running them."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BaseModel, Field, JsonValue, ValidationError

from probe.errors import InputError, unknown
from probe.files import read_text
from probe.measure.bench.scenarios import ANSWER, SCENARIOS, CallPath
from probe.measure.bench.script import Cues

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
    scenarios: tuple[str, ...]
    """Those that it runs when none is named. Empty for the usual ones."""
    paths: tuple[CallPath, ...]
    cues: Cues
    nested_cues: Cues | None
    """Where it is the model that starts the inner cycle, through a built-in tool."""
    attributes: frozenset[str]
    """Every name that follows a dot in its code, which shows what it takes from its case."""


class _Constants(BaseModel, strict=True):
    PACKAGE: str = Field(min_length=1)
    NAME: str = Field(min_length=1)
    LIMIT: str | None = None
    REQUIRES: list[Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]] = []
    RECORDS: list[str] = []
    LAST_CALL: int | None = Field(default=None, ge=1)
    SCENARIOS: list[str] = []
    PATHS: list[CallPath] = []
    TOOLS: list[str] = []
    SAY: str | None = None
    ANSWER: str | None = None
    FINISH: str | None = None
    INNER_CALL: tuple[str, dict[str, JsonValue]] | None = None


def load_drivers(own: Sequence[Path] = ()) -> list[Driver]:
    """Every driver. A user's takes the place of a shipped one with the same name."""
    found = map(read_driver, [*_SHIPPED.glob("*.py"), *own])
    named = {(each.package, each.name): each for each in found}
    return [named[key] for key in sorted(named)]


def read_driver(path: Path) -> Driver:
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: is not valid Python: {error.msg}") from error
    if not any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in tree.body):
        raise InputError(f"{path}: a driver needs a plain function run(case)")
    try:
        given = _Constants.model_validate(_literals(path, tree.body))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {first['loc'][0]}: {first['msg']}") from error
    for name in given.SCENARIOS:
        if name not in SCENARIOS:
            raise InputError(f"{path}: SCENARIOS: {unknown('scenario', name, SCENARIOS)}")
    return Driver(
        path=path,
        source=source,
        package=canonicalize_name(given.PACKAGE),
        name=given.NAME,
        limit=given.LIMIT,
        requires=tuple(given.REQUIRES),
        records=tuple(given.RECORDS),
        last_call=given.LAST_CALL,
        scenarios=tuple(given.SCENARIOS),
        paths=tuple(given.PATHS),
        cues=_cues(given),
        nested_cues=_nested_cues(given),
        attributes=frozenset(one.attr for one in ast.walk(tree) if isinstance(one, ast.Attribute)),
    )


def _cues(given: _Constants) -> Cues:
    answer = given.ANSWER and given.ANSWER.replace("{answer}", ANSWER)
    tools = tuple(given.TOOLS)
    return Cues(tools=tools, all_tools=not tools, say=given.SAY, answer=answer, finish=given.FINISH)


def _nested_cues(given: _Constants) -> Cues | None:
    if given.INNER_CALL is None:
        return None
    tool, arguments = given.INNER_CALL
    tools = (tool, *(given.TOOLS or ["lookup"]))
    return replace(_cues(given), tools=tools, all_tools=False, arguments=arguments)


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
