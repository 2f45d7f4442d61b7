"""JSON Schemas of what probe publishes and stores."""

from typing import Any

from pydantic import TypeAdapter

from probe.model.encoding import FORMAT
from probe.model.feed import Badge, JsonFeed, Ledger, Manifest, PackageFile
from probe.model.history import StoredHistory
from probe.model.snapshots import Snapshot
from probe.model.verification import MeasuredFile, Record

_OURS: dict[str, type] = {
    "facts": Ledger,
    "package": PackageFile,
    "manifest": Manifest,
    "snapshot": Snapshot,
    "history": StoredHistory,
    "measured": MeasuredFile,
    "measurement": Record,
}
# These follow the formats of others, and so have no "format" key.
_FOREIGN: dict[str, type] = {"feed": JsonFeed, "badge": Badge}


def schemas() -> dict[str, dict[str, Any]]:
    found = {}
    for name, model in (_OURS | _FOREIGN).items():
        schema = TypeAdapter(model).json_schema()
        if name in _OURS:
            schema["properties"] = {"format": {"const": FORMAT}, **schema["properties"]}
            schema["required"] = ["format", *schema["required"]]
        found[name] = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
    return found
