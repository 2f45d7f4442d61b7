import json
import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest
from markdown_it import MarkdownIt

from tests.usage.programs import ASK, GRAPH, HEAD, RUNS_ON, STOPS, UNTOLD

PROJECT = {
    "graph.py": GRAPH,
    "loop.py": RUNS_ON,
    "let.py": RUNS_ON.replace("True:", "True:  # probe: ignore a daemon"),
    "steps.py": STOPS,
    "untold.py": UNTOLD,
    "broken.py": "def (",
    "old.txt": "langgraph==1.0.5",
    "requirements.txt": "langgraph==1.1.4",
}


@pytest.fixture
def report(run):
    def write_and_run(files, *arguments):
        for name, text in files.items():
            Path(name).write_text(text, encoding="utf-8")
        return run("scan", "--offline", *arguments)

    return write_and_run


def test_the_json_keys(report):
    data = report(PROJECT, "--against", "old.txt", "--format", "json").json
    keys = {
        "sites": "file line package version fact bound value calls finding reason",
        "cycles": "file line kind verdict reason call",
        "changes": "file line package fact old new",
        "skipped": "file reason",
    }
    for name, expected in keys.items():
        assert data[name] and all(each.keys() >= set(expected.split()) for each in data[name])
    assert data["cycles"][0]["call"] == {"file": "let.py", "line": 4}


@pytest.mark.parametrize(
    "arguments",
    [[], ["gone"], ["--max-calls", "0"], ["--fail-on", "looser"], ["--lock", "gone"]],
)
def test_a_run_that_cannot_start_is_exit_2_in_every_format(report, arguments):
    files = {"a.py": STOPS} if arguments else {}
    as_json = report(files, *arguments, "--format", "json")
    assert (as_json.exit_code, as_json.json["sites"], len(as_json.json["errors"])) == (2, [], 1)
    (run,) = report(files, *arguments, "--format", "sarif").json["runs"]
    assert not run["invocations"][0]["executionSuccessful"] and "results" not in run
    assert "No findings" not in report(files, *arguments).stdout


def test_findings_come_first_and_the_summary_last(report):
    text = report(PROJECT).stdout
    headings = re.findall(r"^[A-Z][a-z ]+$", text, re.M)
    assert headings == ["Ceilings", "Findings", "Could not tell", "Ignored", "Bounded", "Skipped"]
    assert "can run on" in text and "instead: " in text and "probe verify --command" in text
    assert not re.search(r"\bwill\b", text)
    assert text.split("\n\n")[-1].startswith("2 findings and 1 doubt in 5 files")


def test_loops_over_data_are_only_counted(report):
    loops = "".join(f"for row in load({n}):\n    {ASK}\n" for n in range(200))
    text = report({"a.py": HEAD + loops, "b.py": STOPS, "c.py": STOPS}).stdout
    assert "200 loops" in text and text.count("a.py") == 1 and len(text.splitlines()) < 25
    assert "b.py:3, c.py:3" in text


def test_a_bounded_site_shows_its_value(report):
    text = report({"a.py": GRAPH, "requirements.txt": "langgraph==1.0.5"}).stdout
    assert re.search(r"a\.py:3 .* 25 graph super-steps.* langgraph 1\.0\.5", " ".join(text.split()))


def test_a_pass_says_when_it_recognised_nothing(report):
    result = report({"a.py": ""})
    assert result.exit_code == 0
    assert "No loop that reaches a model was recognised" in " ".join(result.stdout.split())


def test_sarif(report):
    data = report(PROJECT, "--against", "old.txt", "--format", "sarif").json
    (run,) = data["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert data["version"] == "2.1.0"
    for rule in rules:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    seen = []
    for result in run["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"] and result["message"]["text"]
        place = result["locations"][0]["physicalLocation"]
        where = f"{place['artifactLocation']['uri']}:{place['region']['startLine']}"
        seen.append((where, result["ruleId"], result["level"], result.get("suppressions")))
    assert seen == [
        ("graph.py:3", "high-limit", "error", None),
        ("loop.py:3", "uncovered-cycle", "error", None),
        ("untold.py:3", "unknown-limit", "warning", None),
        ("graph.py:3", "changed-limit", "error", None),
    ]
    assert '{{"recursion_limit": 50}}' in run["results"][0]["message"]["text"]
    assert "Skipped broken.py" in json.dumps(run["invocations"])


HOSTILE = "\x1b[2J\u202e ##[error] <img> \\[a](b) `|` @ada {0} %0A"
NAMES = [f"\n::error::{HOSTILE}.py", "::warning::.py", "é 中#?.py", os.fsdecode(b"\xff.py")]


@pytest.fixture
def hostile(report):
    files = dict.fromkeys(NAMES, RUNS_ON) | {
        "comment.py": RUNS_ON.replace("True:", f"True:  # probe: ignore {HOSTILE}"),
        "data.py": f"{HEAD}for x in ['` <img> `[a](b)']:\n    {ASK}\n",
        f"broken{HOSTILE}.py": "def (",
    }
    return lambda form: report(files, "--format", form)


@pytest.mark.parametrize("form", ["text", "markdown", "json", "sarif"])
def test_hostile_text_reaches_no_terminal_or_runner(hostile, form):
    result = hostile(form)
    assert result.exit_code == 1
    for line in (result.stdout + result.stderr).split("\n"):
        assert line.isprintable() and "##[" not in line and not line.lstrip().startswith("::")


def test_hostile_text_is_no_markup(hostile):
    html = MarkdownIt().enable("table").render(hostile("markdown").stdout)
    tags = set(re.findall(r"<(\w+)", html))
    assert tags <= {"h3", "p", "table", "thead", "tbody", "tr", "th", "td", "code", "strong", "br"}


def test_sarif_keeps_odd_names_and_makes_no_links(hostile):
    (run,) = hostile("sarif").json["runs"]
    places = (each["locations"][0]["physicalLocation"] for each in run["results"])
    uris = [each["artifactLocation"]["uri"] for each in places]
    assert all(re.fullmatch(r"[\w.%~-]+", each, re.ASCII) for each in uris)
    assert {os.fsdecode(unquote_to_bytes(each)) for each in uris} == {*NAMES}
    notice, *_ = run["invocations"][0]["toolExecutionNotifications"]
    assert r"\\\[a\](b) `|` @ada {{0}}" in notice["message"]["text"]
