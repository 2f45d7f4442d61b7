"""What a driver can declare, and the shipped drivers against their stored runs."""

from pathlib import Path

import pytest

from probe.measure.run.driver_files import load_drivers
from probe.measure.runs import Record
from probe.store.file import StoredFile

MEASURED = Path(__file__).parents[2] / "snapshots" / "measured"
# A loop of its own: `offer` is the rest of each request, and `last` that of one after the limit.
OWN_LOOP = """
import json, urllib.request

PACKAGE = "loop"
NAME = "run"
{constants}

def ask(case, offer):
    body = json.dumps({{"messages": [], **offer}}).encode()
    with urllib.request.urlopen(case.url + "/chat/completions", body) as reply:
        message = json.load(reply)["choices"][0]["message"]
    call = message.get("tool_calls", [{{}}])[0].get("function")
    return (call["name"], json.loads(call["arguments"])["query"]) if call else (
        message["content"].split(" ", 1)
    )

def run(case):
    for _ in range(case.limit or 3):
        action, text = ask(case, {offer})
        if action != "lookup":
            return text
        case.lookup(text)
    return {last}
"""
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"required": ["query"]}}}
    for name in ("built_in", "lookup", "submit")
]
FORCED = {"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "submit"}}}


def declare(toys, constants, then="return result"):
    path = toys.driver("loop", then)
    path.write_text(f"{path.read_text()}\n{constants}\n")


def own_loop(toys, constants, offer, last):
    toys.driver("loop").write_text(OWN_LOOP.format(constants=constants, offer=offer, last=last))


def runs(toys, *scenarios):
    result = toys.verify("--format=json", scenarios=scenarios)
    assert result.exit_code == 0
    return {run["scenario"]: run for run in result.json["runs"]}


def counts(found):
    return [(run["requests"], run["tool_runs"], run["got"]) for run in found.values()]


def test_a_driver_names_its_usual_scenarios_and_still_runs_any_other(toys):
    declare(toys, 'SCENARIOS = ["limit-10", "server-errors-limit-10"]')
    assert list(runs(toys)) == ["limit-10", "server-errors-limit-10"]
    assert list(runs(toys, "repeats")) == ["repeats"]


def test_only_the_declared_paths_are_run(toys):
    said = "return str((case.path, case.limit, case.with_config))"
    declare(toys, 'SCENARIOS = ["complete"]\nPATHS = ["batch"]', said)
    assert {name: run["text"] for name, run in runs(toys).items()} == {
        "complete": "('invoke', None, False)",
        "batch": "('batch', None, False)",
        "batch-limit-10": "('batch', 10, False)",
        "batch-with-config": "('batch', 10, True)",
    }


@pytest.mark.parametrize(
    ("scenario", "old", "new", "reason"),
    [
        ("nested", "", "", "the driver has no inner cycle"),
        ("pipe", "", "", "the driver has no pipe path"),
        ("tool-fails", "case.lookup", "print", "the driver has no tool"),
        ("limit-10", 'case.limit_as("limit")', "{}", "the driver sets no limit"),
        ("talks-on", "", "", "its requests allow no such reply"),
    ],
)
def test_a_scenario_that_cannot_be_played_gives_no_count(toys, scenario, old, new, reason):
    path = toys.driver("loop")
    path.write_text(path.read_text().replace(old, new))
    result = toys.verify("--save", "--format=json", scenarios=[scenario])
    assert (result.exit_code, result.json["runs"], result.json["written"]) == (0, [], [])
    assert result.json["packages"][0]["not_applicable"] == {"run": {scenario: reason}}
    assert f"not applicable: {reason}" in toys.verify(scenarios=[scenario]).stdout


def test_an_agent_that_parses_text_is_told_what_it_declares(toys):
    constants = 'SAY = "lookup item {n}"\nANSWER = "done {answer}"'
    own_loop(toys, constants, {}, '" ".join(ask(case, {}))')
    assert counts(runs(toys, "complete", "limit-10")) == [(2, 1, "answer"), (11, 10, "summary")]


def test_the_model_keeps_to_the_declared_tools_and_finishes_through_one(toys):
    constants = 'TOOLS = ["lookup"]\nFINISH = "submit"'
    own_loop(toys, constants, {"tools": TOOLS}, f"ask(case, {FORCED})[1]")
    # A forced call cannot be an empty summary, so the third gives no run.
    found = runs(toys, "complete", "limit-10", "summary-fails")
    assert counts(found) == [(2, 1, "answer"), (11, 10, "summary")]
    assert found["complete"]["text"] == "item 1"


def test_the_model_starts_a_built_in_inner_cycle_only_when_nested(toys):
    constants = 'INNER_CALL = ("submit", {"query": "inner"})\nTOOLS = ["lookup"]'
    own_loop(toys, constants, {"tools": TOOLS}, '"Stopped."')
    found = runs(toys, "limit-10", "nested")
    assert [run["text"] for run in found.values()] == ["Stopped.", "inner"]


def test_the_last_steps_own_text_is_no_summary(toys):
    own_loop(toys, 'SAY = "lookup item {n}"', {}, 'f"{action} {text}"')
    assert counts(runs(toys, "limit-10")) == [(10, 10, "text")]


@pytest.mark.parametrize("driver", load_drivers(), ids=lambda each: each.path.stem)
def test_each_scenario_of_a_shipped_driver_is_stored(driver):
    record = StoredFile(MEASURED / f"{driver.package}.json", Record).load()
    stored = {*record.runs_of(driver.name), *record.not_applicable.get(driver.name, ())}
    assert {each.name for each in driver.to_run([])} <= stored
    assert record.limits[driver.name] in {fact.id for fact in record.facts}
