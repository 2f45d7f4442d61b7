"""Which release a site is judged by, and a framework that a user adds."""

import re
import threading
from pathlib import Path

import pytest

import probe
from probe import catalog
from probe.errors import InputError
from probe.locks.pins import Lock, Pin
from probe.read.workspace import open_workspace
from probe.usage.sites import releases

DOCS = Path(__file__).parents[2] / "docs" / "add-a-framework.md"
AGENT = 'from langchain.agents import create_agent\ncreate_agent("m").invoke({})'
FACT = '[acme.steps]\nsymbol = "acme.Agent(steps)"\nbounds = "steps"\n[acme.steps.scan]\n'
PLAIN = 'made_by = "acme.Agent"\nset_in = "made.steps"\n'


def test_a_default_in_a_dependency_that_the_lock_leaves_open_is_unknown(scan):
    (site,) = scan({"app.py": AGENT, "requirements.txt": "langchain==1.0.2"}).sites
    assert (site.bound, site.value) == ("unknown", None)
    assert "depends on the release of langgraph" in site.reason


def test_an_open_dependency_that_never_changed_the_default_does_not_matter(scan):
    source = "import langgraph.prebuilt as p\np.create_react_agent().invoke({})"
    (site,) = scan({"app.py": source, "requirements.txt": "langgraph==0.2.60"}).sites
    assert (site.bound, site.value) == ("default", 25)


def test_a_range_gives_the_newest_release_that_it_admits(scan):
    files = {"app.py": "import crewai\ncrewai.Agent()", "requirements.txt": "crewai<0.101"}
    (site,) = scan(files).sites
    assert (site.version, site.value, site.locked) == ("0.100.1", 20, False)


def assumed(names, lock=None, **settings):
    with open_workspace(probe.Settings(**settings)) as space:
        targets = catalog.load_targets(space.settings)
        project = releases.ProjectReleases(space, names)
        found = [project.of(lock, targets[e], targets[e].facts[0])[0].version for e in names]
        assert space.notes is None
        return found, project.notes


def test_packages_that_share_a_reason_share_a_note():
    lock = Lock("a.lock", (Pin("crewai", "0.64.0"),))
    found, notes = assumed(["crewai", "langgraph", "smolagents"], lock, offline=True)
    assert notes == [
        "a.lock does not fix every version, so the limits are those of the newest stored release: "
        f"langgraph {found[1]}, smolagents {found[2]}"
    ]


def test_current_releases_are_asked_for_side_by_side(index, monkeypatch):
    monkeypatch.setattr("probe.limits.SCAN_INDEX_SECONDS", 60)
    both = threading.Barrier(2)

    def listed(self, name, real=probe.fetch.index.Index.releases):
        both.wait(30)
        return real(self, name)

    monkeypatch.setattr("probe.fetch.index.Index.releases", listed)
    for name in ("crewai", "smolagents"):
        index.add(name, "99.0", {"x.py": ""})
    found, (note,) = assumed(["crewai", "smolagents"])
    assert found == ["99.0", "99.0"]
    assert note.endswith("the current release: crewai 99.0, smolagents 99.0")


def test_a_silent_index_is_not_waited_for(index, monkeypatch):
    monkeypatch.setattr("probe.limits.SCAN_INDEX_SECONDS", 0)
    done = threading.Event()
    index.on("crewai", lambda _: done.wait(30))
    try:
        _, (note,) = assumed(["crewai"])
    finally:
        done.set()
    assert "the newest stored release" in note


def test_the_manuals_example_adds_a_framework_with_no_code(index):
    section = DOCS.read_text("utf-8").partition("## Teach scan to find its uses")[2]
    table, source = re.findall(r"```(?:toml|py)\n(.*?)```", section, re.S)[:2]
    code = "class Agent:\n    def __init__(self, model, max_steps=12): ...\n"
    index.add("acme", "1.0", {"acme/__init__.py": code})
    Path("targets.toml").write_text(table)
    Path("app.py").write_text(source)
    told = [f"{each.bound}: {each.value}".removesuffix(": None") for each in probe.scan().sites]
    assert told == re.findall(r"  # (.*)", source)


def test_a_loop_round_the_run_of_an_added_framework_is_a_cycle(index):
    index.add("acme", "1.0", {"acme.py": "class Agent:\n    def __init__(self, steps=3): ..."})
    Path("targets.toml").write_text(FACT + PLAIN + 'run_by = "go"')
    Path("app.py").write_text("import acme\nwhile acme.Agent().go(): pass")
    assert [(each.line, each.verdict) for each in probe.scan().cycles] == [(2, "uncovered")]


def test_a_detour_to_a_fact_that_is_not_watched_is_named(index):
    index.add("acme", "1.0", {"acme.py": "class Agent:\n    def __init__(self, steps=3): ..."})
    detour = 'run_by = "go"\ndetours = [{ methods = "go", default = "other.steps" }]'
    Path("targets.toml").write_text(FACT + PLAIN + detour)
    Path("app.py").write_text("import acme\nacme.Agent().go()")
    (error,) = probe.scan().errors
    assert "acme.steps.scan.detours.default names other.steps, which is not" in error.message


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('set_in = "made.steps"', 'lacks the key "made_by"'),
        ('made_by = "acme.Agent"', 'lacks the key "set_in"'),
        ('made_by = []\nset_in = "made.steps"', "made_by: is empty"),
        ('made_by = "Agent"\nset_in = "made.steps"', '"Agent" is not a call such as'),
        ('made_by = "acme.Agent()"\nset_in = "made.steps"', "is not a call such as"),
        (PLAIN + 'site = "run"', "no run_by names the methods"),
        (PLAIN + 'run_by = "go()"', "is not the bare name of a method"),
        (PLAIN + 'misplaced = "steps"', '"steps" is not a place'),
        (PLAIN + 'misplaced = "run.steps"', "no run_by names the methods"),
        (PLAIN + 'misplaced = "maid.steps"', 'unknown call "maid"'),
        (PLAIN + 'capped_by = "made.hooks.calls"', "a class and its keyword"),
        (PLAIN + "inherits = 1", "true, false or a version specifier"),
        (PLAIN + 'inherits = "old"', "is not a version specifier"),
        (PLAIN + 'misplaced_on = "acme.Team"', "is not a call with a keyword"),
        (PLAIN + "lifted_by = 7", 'unknown value "7"'),
        (PLAIN + 'unlimited_in = "old"', "is not a version specifier"),
        (PLAIN + 'detours = [{ methods = "go", default = "a.b" }]', 'unknown method "go"'),
        (PLAIN + 'detours = [{ methods = "|", default = "a" }]', "is not PACKAGE.FACT"),
        (PLAIN + 'stoppers = { place = "made.x", counting.A = "n" }', "an argument and a unit"),
        (
            PLAIN + 'graph = { nodes = "a", edges = "b", branches = "c", builds = "d" }',
            "is not a method with its parameters",
        ),
    ],
)
def test_a_mistake_in_a_scan_table_is_named(table, message):
    Path("targets.toml").write_text(FACT + table)
    with pytest.raises(InputError, match=r"acme\.steps\.scan") as raised:
        catalog.load(Path("targets.toml"))
    assert message in str(raised.value)
