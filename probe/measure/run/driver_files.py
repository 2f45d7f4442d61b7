"""Finds drivers, and reads their constants without running them."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BaseModel, Field, JsonValue, ValidationError

from probe.errors import InputError, unknown
from probe.files import read_text
from probe.measure.bench.scenarios import (
    ANSWER,
    FOR_DRIVERS,
    FOR_PATHS,
    SCENARIOS,
    CallPath,
    Scenario,
)
from probe.measure.bench.script import Cues

_SHIPPED = Path(__file__).parents[1] / "drivers"


class _Constants(BaseModel, strict=True, frozen=True, alias_generator=str.upper):
    """A driver writes these in capitals, as literals, since they are read without running it."""

    package: Annotated[str, Field(min_length=1), AfterValidator(lambda n: canonicalize_name(n))]
    """The target to install."""
    name: str = Field(min_length=1)
    """For `--driver` and the reports. A user's driver replaces a shipped one of its name."""
    limit: str | None = None
    """The id of the fact that declares the limit."""
    requires: list[Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]] = []
    """Further requirements. Their installed versions are stored with the runs."""
    records: list[str] = []
    """Packages whose versions are stored too, where the release brings them in."""
    last_call: int | None = Field(default=None, ge=1)
    """The last model call that a limit of 3 permits, if not the third."""
    scenarios: list[str] = []
    """Those that it runs when none is named. Empty for the usual ones."""
    paths: list[CallPath] = []
    """The ways in which it can call its agent."""
    tools: list[str] = []
    """Those that the model may call, by preference. With none, it calls the first on offer."""
    say: str | None = None
    """For an agent that parses text: the reply that goes on. `{n}` is the reply's number."""
    answer: str | None = None
    """And the reply that finishes. `{answer}` is the scripted answer."""
    finish: str | None = None
    """The tool through which the model hands in its answer."""
    inner_call: tuple[str, dict[str, JsonValue]] | None = None
    """A built-in tool and its arguments, where it is the model that starts the inner cycle."""


class Driver(_Constants, frozen=True):
    path: Path
    source: str
    attributes: set[str]
    """Every name that follows a dot in its code, which shows what it takes from its case."""

    def cues(self, scenario: Scenario) -> Cues:
        answer = self.answer and self.answer.replace("{answer}", ANSWER)
        cues = Cues(say=self.say, answer=answer, finish=self.finish)
        if scenario.nested and self.inner_call:
            tool, arguments = self.inner_call
            return replace(cues, tools=(tool, *(self.tools or ["lookup"])), arguments=arguments)
        return replace(cues, tools=tuple(self.tools), all_tools=not self.tools)

    def to_run(self, named: Sequence[Scenario]) -> list[Scenario]:
        """Those that were named, or else its own."""
        own = [SCENARIOS[name] for name in self.scenarios] or FOR_DRIVERS
        wanted = dict.fromkeys(named or [*own, *FOR_PATHS])
        return [each for each in wanted if not self._why_not(each)]

    def not_applicable(self, named: Sequence[Scenario]) -> dict[str, str]:
        return {each.name: why for each in named or FOR_DRIVERS if (why := self._why_not(each))}

    def _why_not(self, scenario: Scenario) -> str | None:
        """A driver that ignores a scenario's set-up would give another's count under its name."""
        uses = self.attributes.intersection
        if scenario.nested and not (uses({"nested", "maybe_nested"}) or self.inner_call):
            return "the driver has no inner cycle"
        if scenario.tool != "works" and not uses({"lookup", "maybe_nested"}):
            return "the driver has no tool"
        needs_limit = scenario.limit is not None or scenario.tactics is not None
        if needs_limit and not uses({"limit", "limit_as"}):
            return "the driver sets no limit"
        if scenario.path and scenario.path not in self.paths:
            return f"the driver has no {scenario.path} path"
        return None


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
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    found = {"PATH": path, "SOURCE": source, "ATTRIBUTES": attributes}
    try:
        driver = Driver.model_validate(_literals(path, tree.body) | found)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {first['loc'][0]}: {first['msg']}") from error
    for name in driver.scenarios:
        if name not in SCENARIOS:
            raise InputError(f"{path}: SCENARIOS: {unknown('scenario', name, SCENARIOS)}")
    return driver


def _literals(path: Path, body: list[ast.stmt]) -> dict[str, object]:
    values = {}
    for node in body:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ) if name in map(str.upper, _Constants.model_fields):
                try:
                    values[name] = ast.literal_eval(value)
                except (ValueError, TypeError) as error:
                    raise InputError(f"{path}:{node.lineno}: {name} must be a literal") from error
    return values
