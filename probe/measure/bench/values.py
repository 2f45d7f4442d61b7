"""Values that fit a JSON schema: a tool's arguments, or a structured reply."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from probe import limits
from probe.measure.bench import strings
from probe.measure.bench.scenarios import Structure

_COMBINING = ("allOf", "anyOf", "oneOf")
_DESCRIBED = re.compile(r"\{[^{}]*\}$")
_BOUND = re.compile(r"\b((?:min|max|exclusiveM|multiple)\w+): (-?(?:0|[1-9]\d*)(?:\.\d+)?)[,}]")
_HIGHEST = 100
_MOST_ITEMS = 100
_MOST_PARTS = 5_000


def arguments_for(
    schema: Any, number: int, *, use_examples: bool = True, booleans: bool = False
) -> dict[str, Any]:
    """They differ from one number to the next, as far as the schema lets them."""
    made = _Maker(schema, number, None, use_examples, booleans).value(schema, "object")
    return made if isinstance(made, dict) else {"query": _text(number)}


def structured(schema: Any, number: int, wanted: Structure) -> Any:
    """For "false", every boolean false, every number its lowest and every choice its first.

    "true" is the reverse. A number is as "false", but picks a combination of booleans and choices.
    """
    high, mix = wanted == "true", wanted if isinstance(wanted, int) else None
    return _Maker(schema, number, high, booleans=high, mix=mix).value(schema, "object")


def mixes(schema: Any) -> int:
    """How many such combinations there are."""
    maker = _Maker(schema, 1, False, mix=0)
    maker.value(schema, "object")
    return math.prod(maker.forks)


def _text(number: int) -> str:
    return f"item {number}"


@dataclass(frozen=True)
class _Maker:
    root: Any
    number: int
    high: bool | None
    """None to vary with the number."""
    use_examples: bool = False
    booleans: bool = False
    mix: int | None = None
    forks: list[int] = field(default_factory=list)
    """In a mix, the number of ways at each choice so far."""
    parts: list[object] = field(default_factory=list)
    """All that has been made. A wide schema that refers to itself would make millions."""
    inside: tuple[str, ...] = ()
    """The references that led here."""
    depth: int = 0

    def value(self, schema: Any, usual_kind: str = "string") -> Any:
        self.parts.append(schema)
        if not isinstance(schema, dict):
            return _text(self.number)
        if self.depth > limits.SCHEMA_DEPTH or len(self.parts) > _MOST_PARTS:
            return None
        schema = _standard(schema)
        rest = {key: part for key, part in schema.items() if key not in _COMBINING}
        if "$ref" in schema:
            inner = replace(self, inside=(*self.inside, schema["$ref"]))
            is_endless = self.inside.count(schema["$ref"]) > 1
            return None if is_endless else inner.value(self._resolved(schema), usual_kind)
        if "const" in schema:
            return schema["const"]
        if choices := self._examples(schema) or schema.get("enum"):
            return self._pick(choices)
        if parts := schema.get("allOf"):
            return self._deeper().value(_merged([*map(self._resolved, parts), rest]), usual_kind)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self.value(_merged([self._option(options), rest]), usual_kind)
        return self._of_kind(schema, _kind(schema) or usual_kind)

    def _deeper(self) -> "_Maker":
        return replace(self, depth=self.depth + 1)

    def _resolved(self, schema: Any) -> Any:
        if "$ref" not in schema:
            return schema
        found = self.root
        for part in schema["$ref"].split("/")[1:]:
            found = found.get(part) if isinstance(found, dict) else None
        return _merged([found, {key: part for key, part in schema.items() if key != "$ref"}])

    def _is_again(self, schema: Any) -> bool:
        return isinstance(schema, dict) and schema.get("$ref") in self.inside

    def _examples(self, schema: dict[str, Any]) -> list[Any]:
        given = [schema["example"]] if "example" in schema else schema.get("examples")
        return given if self.use_examples and isinstance(given, list) else []

    def _pick(self, choices: Sequence[Any]) -> Any:
        choices = [each for each in choices if each is not None] or choices
        if self.mix is not None:
            chosen = choices[self.mix // math.prod(self.forks) % len(choices)]
            self.forks.append(len(choices))
            return chosen
        return choices[(self.number - 1) % len(choices) if self.high is None else -self.high]

    def _option(self, options: list[Any]) -> Any:
        """Null only where nothing else would end."""
        fresh = [each for each in options if not self._is_again(each)] or options
        real = [each for each in fresh if _kind(each) != "null"] or fresh
        # A union of objects is a choice of actions. In any other, the first is the usual form.
        is_choice = self.high is not None and all(_kind(each) in ("object", None) for each in real)
        return self._pick(real) if is_choice else real[0]

    def _of_kind(self, schema: dict[str, Any], kind: str) -> Any:
        match kind:
            case "object":
                return self._object(schema)
            case "array":
                return self._array(schema)
            case "integer" | "number":
                return self._number(schema, is_whole=kind == "integer")
            case "boolean":
                return self.booleans if self.mix is None else self._pick([False, True])
            case "null":
                return None
        return self._string(schema)

    def _object(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = schema.get("properties") or {}
        names = list(schema.get("required") or ())
        # With nothing required, the outermost arguments must still have something to vary.
        if self.high is not None or not (names or self.depth):
            names += (name for name, each in properties.items() if not self._is_again(each))
        return {name: self._deeper().value(properties.get(name)) for name in dict.fromkeys(names)}

    def _array(self, schema: dict[str, Any]) -> list[Any]:
        items, inner = schema.get("items"), self._deeper()
        if fixed := schema.get("prefixItems") or (items if isinstance(items, list) else ()):
            return [inner.value(each) for each in fixed]
        wanted = max(int(schema.get("minItems", 0)), not self._is_again(items))
        count = min(wanted, int(schema.get("maxItems", _MOST_ITEMS)), _MOST_ITEMS)
        high = None if schema.get("uniqueItems") else self.high
        return [
            replace(inner, number=self.number + n, high=high).value(items) for n in range(count)
        ]

    def _number(self, schema: dict[str, Any], *, is_whole: bool) -> float:
        step = schema.get("multipleOf") or 1
        first, last = _steps(schema, step)
        if first > last and not is_whole:  # As between 0 and 1, with both ends left out.
            first, last = _steps(schema, step := step / 100)
        if self.high is None:
            start = 1 if first <= 1 <= last else first if first > -math.inf else last
            chosen = min(start + self.number - 1, last)
        elif self.high:
            chosen = last if last < math.inf else max(first, _HIGHEST)
        else:
            chosen = first if first > -math.inf else min(last, 0)
        value: float = round(chosen * step, 10)
        return value

    def _string(self, schema: dict[str, Any]) -> str:
        shortest = min(int(schema.get("minLength", 0)), strings.LONGEST)
        longest = int(schema.get("maxLength", strings.LONGEST))
        plain = _text(self.number).ljust(shortest, "x")
        text = strings.formatted(schema.get("format"), self.number) or plain[::-1][:longest][::-1]
        if pattern := schema.get("pattern"):
            return strings.matching(pattern, text, range(shortest, longest + 1), self.number)
        return text


def _standard(schema: dict[str, Any]) -> dict[str, Any]:
    """Gemini's SDK writes `min_items`. Anthropic's ends the description with `{minimum: 1}`."""
    said = _DESCRIBED.search(str(schema.get("description", "")))
    bounds = {name: json.loads(number) for name, number in _BOUND.findall(said[0] if said else "")}
    named = {
        re.sub("_(.)", lambda each: each[1].upper(), key): part for key, part in schema.items()
    }
    return bounds | named


def _kind(schema: Any) -> str | None:
    """Gemini writes its types in capitals."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(kind, list):
        kind = next((each for each in kind if each != "null"), "null")
    if kind is None and isinstance(schema, dict) and "properties" in schema:
        return "object"
    return kind.lower() if isinstance(kind, str) else None


def _merged(schemas: list[Any]) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    for each in (each for each in schemas if isinstance(each, dict)):
        properties = {**whole.get("properties", {}), **each.get("properties", {})}
        required = [*whole.get("required", ()), *each.get("required", ())]
        whole |= each | ({"properties": properties, "required": required} if properties else {})
    return whole


def _steps(schema: dict[str, Any], step: float) -> tuple[float, float]:
    """The least and the most steps from 0 that are allowed."""
    given = {key: part / step for key, part in schema.items() if type(part) in (int, float)}
    lows, highs = [-math.inf], [math.inf]
    lows += [math.ceil(given["minimum"])] if "minimum" in given else []
    lows += [math.floor(given["exclusiveMinimum"]) + 1] if "exclusiveMinimum" in given else []
    highs += [math.floor(given["maximum"])] if "maximum" in given else []
    highs += [math.ceil(given["exclusiveMaximum"]) - 1] if "exclusiveMaximum" in given else []
    return max(lows), min(highs)
