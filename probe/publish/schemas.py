"""JSON Schemas of what probe publishes and stores. Their definitions take the classes' names."""

from typing import Any

from pydantic import TypeAdapter

from probe.measure.runs import Record
from probe.model.encoding import FORMAT
from probe.publish.formats import Badge, JsonFeed, Ledger, Manifest, MeasuredFile, PackageFile
from probe.watch.history_file import StoredHistory
from probe.watch.snapshot_file import Snapshot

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
