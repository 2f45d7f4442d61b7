"""The action when it scans, and the pre-commit hook."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from probe.automation.runner import Annotation, annotations
from tests.automation.runner import ROOT, Hub, Job
from tests.usage.programs import ASK, GRAPH, HEAD, RUNS_ON, STOPS, UNTOLD, notebook

OLD = {"a.py": GRAPH, "requirements.txt": "langgraph==1.0.5", "other": "langgraph==1.1.4"}
UPGRADE = {"against": "requirements.txt", "lock-file": "other", "max-calls": "9999"}


@pytest.fixture
def step(index, tmp_path_factory):
    def run(files, inputs):
        job = Job(Hub(tmp_path_factory.mktemp("hub")), {})
        for name, text in files.items():
            Path(job.work, name).write_text(text)
        job.passed, _ = job.action({"scan": "true"} | inputs)
        job.commands = [line for line in job.log.splitlines() if line.lstrip().startswith("::")]
        return job

    return run


@pytest.mark.parametrize(
    ("files", "inputs", "passed", "findings", "drift", "complete"),
    [
        ({"a.py": UNTOLD}, {}, False, "unknown", "unknown", "true"),
        ({"a.py": UNTOLD}, {"fail-on-findings": "false"}, True, "unknown", "unknown", "true"),
        ({"a.py": UNTOLD}, {"strict": "true"}, False, "true", "unknown", "true"),
        ({"a.py": RUNS_ON}, {"fail-on-findings": "false"}, True, "true", "unknown", "true"),
        (
            {"a.py": RUNS_ON, "b.py": "("},
            {"fail-on-findings": "false"},
            *(False, "true", "unknown", "false"),
        ),
        (
            {"a.py": RUNS_ON, "b c.py": STOPS, "-d.py": STOPS},
            {"paths": "-d.py\n b c.py\n"},
            *(True, "false", "unknown", "true"),
        ),
        (OLD, UPGRADE, False, "false", "true", "true"),
        (OLD, UPGRADE | {"fail-on-drift": "false"}, True, "false", "true", "true"),
        (OLD, {"against": "other", "fail-on": "looser"}, True, "false", "false", "true"),
        ({}, {}, False, "unknown", "unknown", "false"),
        (OLD, {"max-calls": "many"}, False, "unknown", "unknown", "false"),
        (OLD, {"update-snapshots": "true"}, False, "unknown", "unknown", "false"),
        (OLD, {"scan": "false", "paths": "a.py"}, False, "unknown", "unknown", "false"),
    ],
)
def test_outcomes(step, files, inputs, passed, findings, drift, complete):
    job = step(files, inputs)
    answers = [job.outputs[name] for name in ("findings", "drift", "complete")]
    assert [job.passed, *answers] == [passed, findings, drift, complete], job.log
    assert "Traceback" not in job.log and "unexpected" not in job.log


def test_reports_and_annotations(step):
    job = step(OLD | {"loop.py": RUNS_ON, "untold.py": UNTOLD, "z.py": "("}, UPGRADE)
    assert [each.split("::")[1] for each in job.commands] == [
        "error file=loop.py,line=3,title=probe uncovered-cycle",
        "error file=loop.py,line=3,title=probe high-ceiling",
        "warning file=z.py,title=probe",
        "warning file=a.py,line=3,title=probe changed-limit",
        "warning file=untold.py,line=3,title=probe unknown-limit",
        "warning file=untold.py,line=3,title=probe high-ceiling",
    ]
    assert "can run on" in job.commands[0] and "Instead: " in job.commands[0]
    assert job.summary.read_text() == Path(job.outputs["report"]).read_text()
    assert json.loads(Path(job.outputs["json"]).read_text())["changes"][0]["new"] == 10007
    assert len(json.loads(Path(job.outputs["sarif"]).read_text())["runs"][0]["results"]) == 5


def test_a_files_name_forms_no_command_and_ten_are_annotated(step):
    names = ["\n::stop-commands::x ##[error],line=9%0A.py", *(f"a{n}.py" for n in range(11))]
    job = step(dict.fromkeys(names, RUNS_ON), {})
    assert len(job.commands) == 10 and "##[" not in job.log
    assert all(re.match(r"::error file=[^:,]+,line=3,title=[^:,]+::", e) for e in job.commands[:9])
    assert job.commands[9] == "::error title=probe::3 more are in the report"


def test_properties_are_escaped_as_the_runner_decodes_them():
    said = annotations("error", [Annotation("50%, a: b", file="a,b:c%.py", line=2)])
    assert said == "::error file=a%2Cb%3Ac%25.py,line=2,title=probe::50%25, a: b\n"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"__init__.py": "", "new.ipynb": "", "notes.ipynb": notebook("# Title")}, 0),
        ({"a.py": RUNS_ON, "pyproject.toml": "[tool.probe]\nexclude = ['a.py']"}, 0),
        ({"a.py": STOPS, "a.pyi": "", "SConstruct": ""}, 0),
        ({"a.ipynb": notebook(RUNS_ON)}, 1),
    ],
)
def test_the_pre_commit_hook(run, files, code):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (hook,) = [each for each in hooks if each["id"] == "probe-scan"]
    for name, text in files.items():
        Path(name).write_text(text)
    passed = [name for name in files if re.search(hook["files"], name)]
    assert passed and run(*shlex.split(hook["entry"])[1:], *passed).exit_code == code


def test_a_baseline_passes_what_it_accepts_and_the_summary_says_what_rose(step, run):
    def program(passes):
        return f"{HEAD}def main():\n    for _ in range({passes}):\n        {ASK}\n"

    files = {"app.py": program(16), "loop.py": RUNS_ON, "untold.py": UNTOLD}
    for name, text in files.items():
        Path(name).write_text(text)
    run("scan", "--offline", "--baseline", "accepted.json", "--update-baseline")
    files["accepted.json"] = Path("accepted.json").read_text()
    inputs = {"baseline": "accepted.json", "tool-calls": "1"}

    same = step(files, inputs)
    assert (same.passed, same.outputs["findings"], same.commands) == (True, "false", [])
    higher = step(files | {"app.py": program(195)}, inputs)
    assert (higher.passed, higher.outputs["findings"]) == (False, "true")
    assert "main: 16 → 195" in higher.summary.read_text("utf-8")
    (command,) = higher.commands
    assert command.startswith("::error file=app.py,line=3,title=probe high-ceiling::")
