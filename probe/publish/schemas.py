"""JSON Schemas of what probe publishes and stores."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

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
_PUBLISHED_AS = {"StoredRun": "Run"}


class _WithPublishedNames(GenerateJsonSchema):
    """Readers may refer to a definition by name, so one outlives the renaming of its class."""

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(_PUBLISHED_AS.get(name, name))

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        described = super().dataclass_schema(schema)
        return described | {"title": self.normalize_name(described["title"])}


def schemas() -> dict[str, dict[str, Any]]:
    found = {}
    for name, model in (_OURS | _FOREIGN).items():
        schema = TypeAdapter(model).json_schema(schema_generator=_WithPublishedNames)
        if name in _OURS:
            schema["properties"] = {"format": {"const": FORMAT}, **schema["properties"]}
            schema["required"] = ["format", *schema["required"]]
        found[name] = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
    return found
