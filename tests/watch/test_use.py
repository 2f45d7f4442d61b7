"""A watch that takes its targets from the installed probe."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

import probe
from probe import catalog
from probe.settings import packaged

SHIPPED = catalog.packaged_targets()


def load(text):
    Path("targets.toml").write_text(text)
    return catalog.load(Path("targets.toml"))


def test_init_writes_use_and_only_those_snapshots(run):
    assert run("init", "watch", "LangGraph", "pydantic_ai", "langgraph").exit_code == 0
    names = ["langgraph", "pydantic-ai-slim"]
    assert tomllib.loads(Path("watch/targets.toml").read_text()) == {"use": names}
    assert repr(catalog.load(Path("watch/targets.toml"))) == repr({n: SHIPPED[n] for n in names})
    copies = list(Path("watch/snapshots").rglob("*.json"))
    assert sorted(path.stem for path in copies) == sorted(names * 3)
    for path in copies:
        assert path.read_bytes() == (packaged() / path.relative_to("watch")).read_bytes()
    assert run("feed", "--targets", "watch/targets.toml", "--out", "site").exit_code == 0


def test_init_without_packages_uses_all_once():
    probe.init("watch")
    assert repr(catalog.load(Path("watch/targets.toml"))) == repr(SHIPPED)
    assert probe.init("watch").written == ()


def test_init_brings_the_snapshots_of_a_package_added_to_use(run):
    run("init", ".", "crewai")
    refused = run("init", ".", "dspy")
    assert refused.exit_code == 2 and 'add "dspy"' in refused.stderr
    Path("targets.toml").write_text('use = ["crewai", "dspy"]')
    Path("snapshots/crewai.json").write_text("mine")
    written = probe.init(packages=["crewai", "dspy"]).written
    assert {Path(path).stem for path in written} == {"dspy"}
    assert Path("snapshots/crewai.json").read_text() == "mine"


def test_init_says_when_it_took_a_package_for_the_folder():
    assert "taken for the folder" in probe.init("langgraph", packages=["crewai"]).notes[0]


def test_init_of_an_unknown_package_writes_nothing(run):
    result = run("init", "watch", "langraph")
    assert result.exit_code == 2 and '"langgraph"' in result.stderr
    assert not Path("watch").exists()


def test_a_table_adds_a_package_or_a_fact():
    fact = 'symbol = "a.B"\nbounds = "steps"\n'
    targets = load(f'use = "crewai"\n[mine.limit]\n{fact}[CrewAI.extra]\n{fact}')
    assert list(targets) == ["crewai", "mine"]
    assert repr(targets["crewai"].facts[:-1]) == repr(SHIPPED["crewai"].facts)
    assert targets["crewai"].facts[-1].id == "extra"


def test_keys_override_one_by_one():
    own = '[crewai]\nhistory_from = "1"\n[crewai.max_iter]\nchecked_in = "9"\n'
    shipped = SHIPPED["crewai"]
    facts = (replace(shipped.facts[0], checked_in="9"), *shipped.facts[1:])
    wanted = replace(shipped, history_from="1", facts=facts)
    assert repr(load(f'use = ["crewai"]\n{own}')["crewai"]) == repr(wanted)


def test_a_fact_with_its_own_symbol_takes_no_packaged_sentence():
    own = '[crewai.max_iter]\nsymbol = "crewai.Other.n"\nbounds = "steps"\n'
    fact = load(f'use = ["crewai"]\n{own}')["crewai"].facts[0]
    assert (fact.id, fact.clauses, fact.calls, fact.checked_in) == ("max_iter", (), None, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('use = ["crewia"]', 'use: unknown packaged target "crewia"'),
        ("use = 3", "use: must be a list"),
        ("use = []", "lists no packages"),
        ('[crewai]\nuse = ["crewai"]', "at the top of the file"),
        ('use = ["crewai"]\n[crewai.max_itr]\nchecked_in = "9"', 'did you mean "max_iter"'),
        ('use = ["dspy"]\n[crewai.max_iter]\nchecked_in = "9"', 'add "crewai" to `use`'),
        ('[a.b]\nsymbol = "a.B"\nuse = ["crewai"]', "at the top of the file"),
        ('use = ["crewai"]\n[CrewAI]\n[crewai]', "listed twice"),
    ],
)
def test_a_mistake_names_its_cause(text, cause):
    with pytest.raises(probe.ProbeError, match=cause):
        load(text)


def test_a_diff_outside_any_watch_says_whose_snapshots_it_took():
    def notes(**given):
        result = probe.diff("crewai", settings=probe.Settings(offline=True, **given))
        return [each for each in result.notes or () if "--targets" in each]

    probe.init("watch", packages=["crewai"])
    assert len(notes()) == 1
    assert notes(targets=Path("watch/targets.toml")) == []
