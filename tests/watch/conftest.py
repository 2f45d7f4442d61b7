import json
from pathlib import Path

import pytest

import probe


class Watch:
    """One package, `loop`, and what each command says of it."""

    def __init__(self, index):
        self.index = index
        self.targets()

    def targets(self, first="0", **facts):
        text = f'[loop]\nhistory_from = "{first}"\n' if first else ""
        for name, constant in (facts or {"limit": "LIMIT"}).items():
            text += f'[loop.{name}]\nsymbol = "loop.{constant}"\nbounds = "steps"\n'
        Path("targets.toml").write_text(text)

    def publish(self, values, **options):
        for version, value in values.items():
            self.index.add("loop", version, {"loop.py": f"LIMIT = {value}\nOTHER = 7"}, **options)

    def spans(self, fact=None, **options):
        found = probe.history("loop", fact, **options).facts[0].spans
        return [(s.first, s.last, s.value if s.status == "found" else s.status) for s in found]

    def claim(self, value, target="loop", **options):
        Path("d.md").write_text(f"It is {value}<!-- probe: {target} limit -->.")
        return probe.check("d.md", **options).claims[0]

    def published(self, name, **options):
        probe.feed("site", **options)
        return json.loads(Path("site", name).read_text())

    def items(self):
        return [item["id"] for item in self.published("feed.json")["items"]]

    def files(self):
        return {path: path.read_bytes() for path in Path("snapshots").rglob("*.json")}


@pytest.fixture
def loop(index):
    return Watch(index)
