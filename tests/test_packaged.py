"""What the packaged targets say, against what probe stored of them."""

from pathlib import Path

import pytest

import probe
from probe import catalog
from probe.read import allowances
from probe.store.folder import Store
from probe.watch import history_file, snapshot_file

ROOT = Path(__file__).parents[1]
TARGETS = catalog.load(ROOT / "targets.toml")
SETTINGS = probe.Settings(targets=ROOT / "targets.toml")
PLAIN_SDKS = {"openai", "anthropic", "google-genai"}
# One drives a browser, and the other is a server.
NOT_RUN = {"browser-use", "langgraph-api"}


def limits_of(target):
    """The headlines that are numbers of something, in today's releases."""
    first, *rest = target.facts
    marked = [first, *(fact for fact in rest if fact.meaning.headline)]
    counts = allowances.load(SETTINGS, target.name)
    return [
        fact
        for fact in marked
        if fact.meaning.counts and counts.declared(fact.id).status != "absent"
    ]


@pytest.mark.parametrize("name", sorted(TARGETS.keys() - NOT_RUN))
def test_the_runs_bear_out_the_rule_of_every_headline(name):
    target, counts = TARGETS[name], allowances.load(SETTINGS, name)
    headlines = limits_of(target)
    assert headlines
    for fact in {*headlines, *(each for each in target.facts if each.calls)}:
        assert fact.calls, fact.id
        assert allowances.borne_out(counts, fact.id, fact.calls), fact.id
        assert allowances.allowance(counts, fact.calls, counts.version, counts.declared(fact.id))


@pytest.mark.parametrize("name", sorted(TARGETS.keys() - PLAIN_SDKS))
def test_a_framework_has_its_whole_history(name):
    history = history_file.load(Store(ROOT / "snapshots"), name)
    assert (TARGETS[name].history_from, history.unread_before) == ("0", None)
    assert list(history.facts) == [fact.id for fact in TARGETS[name].facts]


def test_every_condition_is_a_sentence():
    facts = (fact for target in TARGETS.values() for fact in target.facts)
    conditions = [each.condition for fact in facts for each in fact.clauses if each.condition]
    assert conditions
    assert [each for each in conditions if each[-1] != "." or each.count("`") % 2] == []


@pytest.mark.parametrize("name", sorted(TARGETS))
def test_every_fact_that_a_release_has_knows_its_age(name):
    stored = snapshot_file.file(Store(ROOT / "snapshots"), name).load()
    found = [fact for fact in TARGETS[name].facts if stored.fact(fact.id).status == "found"]
    assert found and [fact.id for fact in found if not fact.checked_in] == []
