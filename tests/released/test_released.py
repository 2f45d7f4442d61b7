"""What was written against a release, or stored by one, keeps working."""

import json
import re
import shutil
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, validate

import probe
from probe.publish.schemas import schemas
from tests.released import story, surface

HERE = Path(__file__).parent
RECORDS = sorted(path.parent for path in HERE.glob("*/stored"))


@pytest.fixture(autouse=True)
def own_uv_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.mktemp("uv")))


@pytest.fixture(params=RECORDS, ids=lambda record: record.name)
def stored(request, index):
    shutil.copytree(request.param / "stored", ".", dirs_exist_ok=True)
    story.publish(index)
    index.remove("loop", "1.1")


def test_every_promise_is_kept(index):
    records = HERE.glob("*/promises.txt")
    promised = {line for path in records for line in path.read_text().splitlines()}
    assert len(promised) > 500
    assert sorted(promised - {*surface.promises(index)}) == []


def test_every_command_fits_its_schema_and_has_no_other_key(index):
    told = story.tell(index)
    told["scan --explain"] = story.run("scan app.py --baseline b.json --update-baseline --explain")
    unused = {name for name in schemas() if name.startswith("commands/")}
    for line, (_, document) in told.items():
        mode = re.search(r"^(?:pinned.* -(-against)|verify -(-command))", line)
        name = f"commands/{line.split()[0]}{(mode[1] or mode[2]) if mode else ''}"
        unused.discard(name)
        validate(document, closed(schemas()[name]))
    assert not unused
    validate(json.loads(Path("b.json").read_text()), schemas()["baseline"])


def closed(schema):
    """The published ones allow more keys, so that a later release may add some."""
    definitions = {name: closed(each) for name, each in schema.get("$defs", {}).items()}
    return schema | {"additionalProperties": {"const": []}, "$defs": definitions}


def test_a_run_that_failed_whole_fits_its_schema_and_half_a_result_does_not(run):
    assert run("schema").stdout.split() == sorted(schemas())
    assert run("schema", "pined").exit_code == 2
    validator = Draft202012Validator(run("schema", "pinned").json)
    failed = story.run("pinned missing.lock")[1]
    assert validator.is_valid(failed)
    assert not validator.is_valid(failed | {"errors": []})


def test_the_results_and_the_listener_are_as_documented(stored):
    class Ears(probe.Listener):
        def warn(self, text):
            heard.append(text)

        def progress(self, label, done, total):
            heard.append((done, total))

    heard = []
    result = probe.show("loop==2.0", settings=probe.Settings(listener=Ears()))
    assert (result.exit_code, result.incomplete, result.has_finding) == (0, False, False)
    assert (result.packages[0].fact("limit").value, result.errors) == (15, ())
    assert {"loop 2.0 has been yanked from the index", (1, 1)} <= set(heard)


def test_the_snapshot_opens_with_its_kept_reading(stored):
    exit_code, document = story.run("diff")
    changes = [(c["fact"], c["kind"], c["old_version"], c["old"]) for c in document["changes"]]
    assert (exit_code, document["errors"], changes) == (2, [], [("odd", "unresolved", "3.0", 1)])


def test_the_history_opens_whole_and_is_not_outdated(stored, index):
    index.files.clear()
    facts = {each["id"]: each["spans"] for each in story.run("history loop --offline")[1]["facts"]}
    spans = [(span["first"], span["last"], span["value"]) for span in facts["limit"]]
    assert spans == [("1.0", "1.1", 10), ("2.0", "2.0", 15), ("3.0", "4.0", 20)]
    assert (facts["limit"][0]["gone"], facts["limit"][1]["yanked"]) == (["1.1"], ["2.0"])
    for name, value in {"polls": 3, "stops": ["AfterMessages"], "retries": 2}.items():
        (span,) = facts[name]
        assert (span["value"], span["releases"], span.get("outdated")) == (value, 5, None)


def test_storing_again_keeps_every_release(stored):
    path = Path("snapshots/history/loop.json")
    before = json.loads(path.read_text())
    story.run("snapshot --rebuild")
    after = json.loads(path.read_text())
    assert after["releases"] == before["releases"]
    assert after["facts"][0] == before["facts"][0]


def test_the_measurement_is_compared_and_published(stored):
    exit_code, document = story.run(story.VERIFY)
    assert (exit_code, document["packages"][0]["compared"]) == (0, 2)
    assert story.run("feed --out site")[0] == 0
    rows = {
        row["id"]: row["value"] for row in json.loads(Path("site/facts.json").read_text())["facts"]
    }
    assert (rows["loop.limit"], rows["loop.run.limit-10"]) == (20, 10)


def test_markers_and_ledgers_are_judged(stored):
    exit_code, document = story.run("check draft.md claims.toml")
    verdicts = [claim["verdict"] for claim in document["claims"]]
    assert (exit_code, verdicts) == (0, ["outdated", "holds", "holds"])
