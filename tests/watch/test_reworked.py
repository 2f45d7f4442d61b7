"""A sentence knows its age: the code that enforces a setting is held against `checked_in`."""

import json
from pathlib import Path

import pytest

import probe
from probe import limits

AGENT = '''
class Agent:
    def __init__(self, max_steps=10):
        self._max_steps = max_steps

    def run(self, task):
        """Until the limit."""
        steps = 0
        while steps < self._max_steps:
            steps += 1
        raise RuntimeError(f"stopped after {steps} steps")

    def greet(self):
        return 1
'''
TARGETS = """
[loop.max_steps]
symbol = "loop.Agent(max_steps)"
bounds = "steps"
counts = "step"
conditions = ["It holds under `run`."]
"""
CHECKED = 'checked_in = "1"\n'
OFF_BY_ONE = AGENT.replace("steps <", "steps <=")
LONG = AGENT.replace("steps = 0", "steps = 0" + "\n        task()" * limits.ENFORCING_STATEMENTS)


@pytest.fixture
def publish(index):
    Path("targets.toml").write_text(TARGETS + CHECKED)

    def publish(*sources, first=1):
        for version, source in enumerate(sources, first):
            files = source if isinstance(source, dict) else {"loop.py": source}
            index.add("loop", str(version), files)

    return publish


def places(**options):
    found = probe.diff("loop", **options).reworked
    return [(place.function, place.change) for each in found for place in each.places]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (AGENT, "\n\n# A comment.\n" + AGENT.replace("steps = 0", "steps = (  # none\n0)")),
        (AGENT, AGENT.replace("    ", "\t").replace("\n", "\r\n")),
        (AGENT, AGENT.replace("Until the limit.", "Other words, on max_steps.")),
        (AGENT, AGENT.replace("stopped after", "ended at {self._max_steps}, after")),
        (
            AGENT,
            AGENT.replace("task)", "task: str) -> None").replace("steps = 0", "steps: int = 0"),
        ),
        (AGENT, AGENT.replace("return 1", "return 2")),
        (AGENT, AGENT.replace("=10)", "=10, name=None)")),
        (AGENT, AGENT + "\ndef make(max_steps):\n    return Agent(max_steps=max_steps)"),
        (AGENT, {"loop/__init__.py": "from ._a import Agent", "loop/_a.py": AGENT}),
        (AGENT, {"loop.py": AGENT, "tests/test_it.py": "def test(a):\n    assert a.max_steps"}),
        (LONG, LONG.replace("task()", "task(1)", 1)),
    ],
)
def test_what_cannot_change_the_enforcement_is_no_rework(publish, old, new):
    publish(old, new)
    assert places(from_version="1") == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (AGENT, OFF_BY_ONE, [("Agent.run", "changed")]),
        (AGENT, AGENT.replace("steps = 0", "steps = 1"), [("Agent.run", "changed")]),
        (AGENT, AGENT.replace("steps < self._max_steps", "True"), [("Agent.run", "removed")]),
        (AGENT, AGENT.replace("return 1", "stop(self._max_steps)"), [("Agent.greet", "added")]),
        (AGENT, AGENT.replace("return 1", "f(self.c['max_steps'])"), [("Agent.greet", "added")]),
        (
            AGENT,
            AGENT.replace("return 1", "Inner(max_steps=self._max_steps)"),
            [("Agent.greet", "added")],
        ),
        (LONG, LONG.replace("steps <", "steps <="), [("Agent.run", "changed")]),
        (LONG, LONG.replace("+= 1", "+= 2"), [("Agent.run", "changed")]),
    ],
)
def test_other_enforcing_code_is_listed_with_its_places(publish, old, new, expected):
    publish(old, new)
    assert places(from_version="1") == expected


def test_a_rework_passes_unless_strict(publish, run):
    publish(AGENT)
    run("snapshot")
    publish(OFF_BY_ONE, first=2)
    result = run("diff", "--format", "json")
    place = {"file": "loop.py", "line": 9, "function": "Agent.run", "change": "changed"}
    versions = {"old_version": "1", "new_version": "2"}
    assert result.json["reworked"] == [
        {"package": "loop", "fact": "max_steps", **versions, "places": [place]}
    ]
    assert (result.exit_code, run("diff", "--strict").exit_code) == (0, 1)
    first, *rest = run("diff").stdout.splitlines()
    assert "No drift" in first and "Reworked in 1 fact" in first and "loop.py:9" in "".join(rest)


def test_a_changed_value_is_drift_and_no_rework(publish):
    publish(AGENT, OFF_BY_ONE.replace("=10", "=20"))
    assert places(from_version="1") == []


def test_only_checked_in_ends_a_rework(publish):
    publish(AGENT, OFF_BY_ONE, OFF_BY_ONE + "\n")
    probe.snapshot()
    assert [each.old_version for each in probe.diff().reworked] == ["1"]
    Path("targets.toml").write_text(TARGETS + 'checked_in = "2"')
    assert probe.diff(strict=True).exit_code == 0


def test_a_checked_in_that_the_index_lacks_switches_nothing_off(publish):
    Path("targets.toml").write_text(TARGETS + 'checked_in = "99"')
    publish(AGENT)
    probe.snapshot()
    assert "no release 99" in str(probe.diff().notes) and probe.diff(strict=True).exit_code == 2


def test_without_checked_in_the_snapshot_is_the_old_side(publish):
    Path("targets.toml").write_text(TARGETS)
    publish(AGENT)
    probe.snapshot()
    publish(OFF_BY_ONE, first=2)
    assert places() == [("Agent.run", "changed")]
    probe.snapshot()
    assert places() == []


def ages(run, target="loop"):
    """`last_checked_in` of a citation and of a feed row, and whether their words give it."""
    cited = run("cite", target, "max_steps", "--format", "json").json
    run("snapshot", target)
    run("feed", "--out", "site")
    row = json.loads(Path("site/facts.json").read_text())["facts"][0]
    texts = (
        *(cited["sentence"], row["citation"], Path("site/index.html").read_text()),
        " ".join(run("show", target).stdout.split()),
    )
    said = {"last checked in 1," in text for text in texts}
    return cited.get("last_checked_in"), row.get("last_checked_in"), said


def test_citations_and_the_feed_give_the_age_only_of_other_code(publish, run):
    publish(AGENT, "\n" + AGENT, OFF_BY_ONE)
    assert ages(run, "loop==1") == ages(run, "loop==2") == (None, None, {False})
    assert ages(run) == ("1", "1", {True})


def test_the_feed_does_not_trust_a_comparison_with_another_release(publish, run):
    Path("targets.toml").write_text(TARGETS + 'checked_in = "2"')
    publish(AGENT, OFF_BY_ONE, OFF_BY_ONE + "\n")
    run("snapshot")
    Path("targets.toml").write_text(TARGETS + CHECKED)
    run("feed", "--out", "site")
    assert json.loads(Path("site/facts.json").read_text())["facts"][0]["last_checked_in"] == "1"


@pytest.mark.parametrize("cause", ["no release 1", "no code reads it", "cannot be parsed"])
def test_code_that_cannot_be_compared_is_a_doubt(publish, index, run, cause):
    unread = AGENT.replace("self._max_steps:", "9:")
    broken = {"loop.py": AGENT, "b.py": "def f(a):\n    a.max_steps\n    1 = 2 +"}
    publish(*{"no code reads it": (unread, unread)}.get(cause, (AGENT, broken)))
    if cause == "no release 1":
        index.remove("loop", "1")
    assert ages(run)[:2] == ("1", "1")
    result = probe.diff()
    assert result.exit_code == 0 and cause in " ".join(result.notes)
    assert probe.diff(strict=True).exit_code == 2


def test_the_targets_say_where_and_under_which_name(publish, index):
    where = 'enforced_as = "stop"\nenforced_in = "loop_core.engine"\n'
    Path("targets.toml").write_text(TARGETS + CHECKED + where)
    for version, test in (("1", ">"), ("2", ">=")):
        engine = f"def tick(state):\n    return state.step {test} state.stop"
        other = f"def f(stop):\n    return stop + {version}"
        index.add("loop-core", version, {"loop_core/engine.py": engine, "loop_core/b.py": other})
        index.add("loop", version, {"loop.py": AGENT}, requires=[f"loop-core=={version}"])
    assert places(from_version="1") == [("tick", "changed")]


@pytest.mark.parametrize(
    "line", ['checked_in = "new"', "checked_in = 1.5", 'enforced_as = "a.b"', 'enforced_in = "a b"']
)
def test_a_mistake_names_its_key(publish, run, line):
    Path("targets.toml").write_text(TARGETS + line)
    result = run("diff")
    assert result.exit_code == 2 and f"loop.max_steps.{line.split()[0]}" in result.stderr
