"""JSON Schemas of what probe prints, publishes and stores.

Their definitions take the classes' names, and their descriptions are the classes' docstrings and
those of their fields. So those docstrings are the users' reference to the keys.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import DataclassSchema

from probe.claims.results import Checked, Citation
from probe.discovery.results import Discovery
from probe.fetch.cache_usage import CacheUsage
from probe.locks.results import LockComparison, Pinned
from probe.measure.results import CommandVerified, Verified
from probe.measure.runs import Record
from probe.model.encoding import FORMAT
from probe.publish.formats import Badge, JsonFeed, Ledger, Manifest, MeasuredFile, PackageFile
from probe.read.results import Lookup, Survey
from probe.usage.baseline import Accepted
from probe.usage.results import Scan
from probe.watch.history_file import StoredHistory
from probe.watch.results import Comparison, Timeline, Written
from probe.watch.snapshot_file import Snapshot

Schema = dict[str, Any]

_FILES: dict[str, type] = {
    "facts": Ledger,
    "package": PackageFile,
    "manifest": Manifest,
    "snapshot": Snapshot,
    "history": StoredHistory,
    "measured": MeasuredFile,
    "measurement": Record,
    "baseline": Accepted,
}
# These follow the formats of others, and so have no "format" key.
_FOREIGN: dict[str, type] = {"feed": JsonFeed, "badge": Badge}
_COMMANDS: dict[str, type] = {
    "cache": CacheUsage,
    "check": Checked,
    "cite": Citation,
    "diff": Comparison,
    "discover": Discovery,
    "feed": Written,
    "get": Lookup,
    "history": Timeline,
    "init": Written,
    "pinned": Pinned,
    "pinned-against": LockComparison,
    "scan": Scan,
    "show": Survey,
    "snapshot": Written,
    "verify": Verified,
    "verify-command": CommandVerified,
}
_FAILED: Schema = {
    "description": "The whole run failed, so `errors` says why and the other lists are empty.",
    "properties": {"format": True, "errors": {"minItems": 1}},
    "additionalProperties": {"const": []},
}


@cache
def schemas() -> dict[str, Schema]:
    """By their paths in a `schemas/` folder, without the suffix."""
    return {
        **{name: _schema(model) for name, model in _FOREIGN.items()},
        **{name: _with_format(_schema(model)) for name, model in _FILES.items()},
        **{f"commands/{name}": _of_command(model) for name, model in _COMMANDS.items()},
    }


def _schema(model: type) -> Schema:
    schema = TypeAdapter(model).json_schema(schema_generator=_Described)
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}


def _with_format(schema: Schema) -> Schema:
    return schema | {
        "properties": {"format": {"const": FORMAT}, **schema["properties"]},
        "required": ["format", *schema.get("required", ())],
    }


def _of_command(result: type) -> Schema:
    schema = _with_format(_schema(result))
    finished = {"required": schema["required"]}
    return schema | {"required": ["format", "errors"], "anyOf": [finished, _FAILED]}


class _Described(GenerateJsonSchema):
    """Pydantic reads fields' docstrings only under a class's own config, and then at each load."""

    def dataclass_schema(self, schema: DataclassSchema) -> Schema:
        made = super().dataclass_schema(schema)
        for base in reversed(schema["cls"].__mro__[:-1]):
            for name, text in _field_docstrings(base).items():
                if name in made["properties"]:
                    made["properties"][name]["description"] = text
        return made

    def field_title_should_be_set(self, schema: object) -> bool:
        """A title would only repeat the key."""
        return False


@cache
def _field_docstrings(model: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(model)).body
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found
