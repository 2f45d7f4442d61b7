"""A watch of one package does not hide the packaged facts of the others."""

import json
from pathlib import Path

import pytest

import probe
from probe import catalog

pytestmark = pytest.mark.usefixtures("kits")


@pytest.fixture(autouse=True)
def shipped(index, tmp_path, monkeypatch):
    """Stands in for the packaged targets."""
    folder = tmp_path / "shipped"
    folder.mkdir()
    (folder / "targets.toml").write_text('[orbit.max_orbits]\nsymbol = "orbit.N"\nbounds = "steps"')
    index.add("orbit", "2.0", {"orbit/__init__.py": "N = 6"})
    targets = catalog.load(folder / "targets.toml")
    monkeypatch.setattr(catalog, "packaged", lambda: folder)
    monkeypatch.setattr(catalog, "packaged_targets", lambda: targets)
    return folder


def test_a_wrong_sentence_is_found_marked_and_fixed():
    Path("a.md").write_text("In orbit, max_orbits defaults to 4.")
    assert [each.verdict for each in probe.check("a.md", mark=True).suggestions] == ["wrong"]
    assert [each.verdict for each in probe.check("a.md").claims] == ["wrong"]
    assert probe.check("a.md", fix=True).claims[0].fixed
    assert (
        "6<!--" in Path("a.md").read_text()
        and "6<!--" in probe.cite("orbit", "max_orbits").sentence
    )


def test_its_packaged_snapshot_shows_a_lagging_index(shipped):
    (shipped / "snapshots").mkdir()
    snapshot = {"format": 1, "package": "orbit", "version": "3.0", "facts": []}
    (shipped / "snapshots/orbit.json").write_text(json.dumps(snapshot))
    Path("a.md").write_text("6<!-- probe: orbit max_orbits -->")
    assert [each.verdict for each in probe.check("a.md").claims] == ["unchecked"]
    assert "lags" in probe.show("orbit").errors[0].message
    assert "lags" in probe.history("orbit").errors[0].message


def test_it_is_shown_only_when_named():
    assert probe.show("orbit").packages[0].fact("max_orbits").value == 6
    assert [span.value for span in probe.history("orbit").facts[0].spans] == [6]
    assert "orbit" not in [each.package for each in probe.show().packages]
