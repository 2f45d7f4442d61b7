"""What the model makes up is held against a validator."""

import datetime
import decimal
import enum
import ipaddress
import json
import uuid
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field, HttpUrl, create_model

from probe.measure.bench.values import arguments_for, mixes, structured


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Tree(BaseModel):
    done: bool = False
    children: list["Tree"]
    parent: "Tree | None"


def bounded(kind, **bounds):
    return Annotated[kind, Field(**bounds)]


PATTERNS = [
    r"^A-100[12]$",
    r"^[A-Z]{3}-\d{4,6}$",
    r"^(GET|POST) /[a-z/]+$",
    r"^[^@\s]+@[^@\s]+\.\w{2,}$",
    r"^#?([0-9a-f]{2}){3}$",
    r"^\D\W\S$",
    r"^[α-ω]+$",  # noqa: RUF001
]
KINDS = [
    *(bounded(str, pattern=each) for each in PATTERNS),
    bounded(str, pattern="^[a-z]+$", min_length=30),
    bounded(str, min_length=20),
    bounded(str, max_length=2),
    bounded(int, gt=10, le=40, multiple_of=7),
    bounded(int, lt=0),
    bounded(float, gt=0, lt=1),
    bounded(float, ge=0.5, le=0.7),
    bounded(list[int], min_length=3),
    bounded(set[str], min_length=2),
    bounded(list[int], max_length=0),
    bounded(int | None, ge=500),
    tuple[int, str],
    dict[str, int],
    Literal["a"],
    Colour | None,
    Tree,
    decimal.Decimal,
    *(datetime.date, datetime.datetime, datetime.time, datetime.timedelta),
    *(uuid.UUID, HttpUrl, ipaddress.IPv4Address, ipaddress.IPv6Address),
]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_values_are_valid(kind):
    model = create_model("Model", field=(kind, ...))
    schema = model.model_json_schema()
    made = [arguments_for(schema, number) for number in (*range(1, 20), 500)]
    for each in [*made, structured(schema, 1, "false"), structured(schema, 1, "true")]:
        jsonschema.validate(each, schema)
        model.model_validate_json(json.dumps(each))


def values(field, count=3, **options):
    schema = {"properties": {"f": field}, "required": ["f"]}
    return [arguments_for(schema, number + 1, **options)["f"] for number in range(count)]


def test_examples_come_first_and_the_rest_vary():
    field = {"type": "string", "examples": ["x", "y"]}
    assert values(field) == ["x", "y", "x"]
    assert values(field, use_examples=False) == ["item 1", "item 2", "item 3"]
    assert values({"type": "INTEGER", "maximum": 2}) == [1, 2, 2]
    assert values({"allOf": [{"type": "integer"}, {"minimum": 7}]}) == [7, 8, 9]
    assert len(set(values({"pattern": r"^(?<id>\d{9})$"}, 50))) == 50


@pytest.mark.parametrize(
    "field", [{"pattern": "("}, {"pattern": "^(a{9999}){9999}$"}, {"pattern": r"\p{L}"}, True, {}]
)
def test_what_cannot_be_fitted_gets_plain_text(field):
    assert values(field, 1) == ["item 1"]


def test_a_schema_that_holds_only_itself_ends():
    assert values({"$ref": "#/properties/f"}, 1) == [None]


def test_the_two_extremes():
    model = create_model(
        "Review",
        done=(bool, False),
        score=(bounded(int, ge=1, le=5), ...),
        colour=(Colour, ...),
        tree=(Tree, ...),
    )
    low, high = (structured(model.model_json_schema(), 1, each) for each in ("false", "true"))
    assert (low["done"], low["score"], low["colour"], low["tree"]["done"]) == (
        False,
        1,
        "red",
        False,
    )
    assert (high["done"], high["score"], high["colour"]) == (True, 5, "blue")


def test_every_mix_is_made_once():
    model = create_model("Grade", ok=(bool, ...), colour=(Colour, ...), n=(Literal[1, 2, 3], ...))
    schema = model.model_json_schema()
    assert (
        mixes(schema) == len({json.dumps(structured(schema, 1, each)) for each in range(99)}) == 12
    )


def test_bounds_as_the_sdks_write_them():
    described = {"type": "integer", "description": "A score.\n\n{maximum: 5, minimum: 2}"}
    assert [structured(described, 1, each) for each in ("false", "true")] == [2, 5]
    assert len(values({"type": "ARRAY", "min_items": 3})[0]) == 3
