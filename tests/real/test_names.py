"""What a sentence calls a setting is what the wheel calls it."""

import re
from pathlib import Path

import pytest

from probe import catalog
from probe.fetch import versions
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.fetch.wheel import Wheel
from probe.store.folder import Store
from probe.watch import history_file

pytestmark = pytest.mark.real

ROOT = Path(__file__).parents[2]
TARGETS = catalog.load(ROOT / "targets.toml")
# Only releases of this day or before are looked at, so that a new one cannot fail the test.
LAST_DAY = "2026-12-25"


def source_of(index, package, version):
    release = versions.exact(index.releases(package), version)
    with Wheel(index.wheel(release)[0]) as wheel:
        code = b"\n".join(wheel.read(path) for path in wheel.paths if path.endswith(".py"))
    return code.decode(errors="replace")


def has_name(code, word):
    """Followed by what code puts after a name, and prose does not."""
    return bool(re.search(rf"""{word}(?<!\w{word})(?=["']| ?[:=(,)]|\.\w)""", code))


def newest_runs(history, fact):
    """For each name that the fact has had, the last release in which it was found."""
    found = {}
    for listed in history.shown:
        runs = history.stored(fact.id, listed.version)
        if runs and runs[0].status == "found" and not listed.gone and listed.uploaded <= LAST_DAY:
            meaning = fact.meaning_at(listed.version)
            found[meaning.name or fact.id, meaning.entry] = (listed.version, runs[0])
    return found


@pytest.mark.parametrize("package", TARGETS)
def test_each_name_is_in_the_wheel(package, settings):
    index, history = Index(Cache()), history_file.load(Store(ROOT / "snapshots"), package)
    wheels, missing = {}, []
    for fact in TARGETS[package].facts:
        names = newest_runs(history, fact)
        assert names, fact.id
        for (name, entry), (version, run) in names.items():
            holders = [
                (package, version),
                *((d.package, d.version) for d in run.dependencies or ()),
            ]
            for holder in holders:
                if holder not in wheels:
                    wheels[holder] = source_of(index, *holder)
            missing += [
                (fact.id, version, word)
                for word in re.findall(r"\w+", f"{entry} {name}")
                if not any(has_name(wheels[holder], word) for holder in holders)
            ]
    assert missing == []
