"""The action's own `run:` steps, as another repository would use them."""

import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from probe.automation.runner import annotations, cut
from tests.automation.runner import ACTION, Job, git


@pytest.fixture
def job(hub):
    job = Job(hub, {})
    git(job.work, "clone", hub.origin, ".")
    return job


def test_drift_fails_by_default_and_text_from_a_wheel_stays_text(job, publish):
    publish("loop", "2.0", repr("\n::stop-commands::x ##[error]\x1b[2J <b> [a](b) @ada %0A"))
    passed, outputs = job.action({})
    assert (passed, outputs["drift"], outputs["complete"]) == (False, "true", "true")
    assert git(job.work, "status", "--porcelain") == ""
    report = Path(outputs["report"]).read_text()
    assert report == job.summary.read_text()
    page = MarkdownIt().enable("table").render(report)
    assert "ada" in page
    assert not any(live in page for live in ("<b>", "<a ", "@ada"))
    (command,) = [line for line in job.log.splitlines() if line.lstrip().startswith("::")]
    assert command.startswith("::warning title=probe::loop 2.0: limit changed")
    assert not any(live in command for live in ("%0A", "##[", "\x1b"))
    assert "##[" not in job.log and "\x1b" not in job.log


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"targets": "my $(targets).toml", "fail-on-drift": "false"}, "my $(targets).toml"),
        ({"fail-on-drift": "maybe"}, "--fail-on-drift"),
    ],
)
def test_a_bad_input_fails_and_is_not_no_drift(job, inputs, cause):
    passed, outputs = job.action(inputs)
    assert (passed, outputs["drift"], outputs["complete"]) == (False, "unknown", "false")
    assert cause in job.log and "Traceback" not in job.log


def test_the_install_step_yields_a_working_command(job):
    # The locked packages are lent from this environment, so that pip has nothing to download.
    folder = job.temp / "probe-venv"
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))
    (step,) = [step for step in ACTION["runs"]["steps"] if step["id"] == "install"]
    env = {"PYTHON": sys.executable, "PIP_NO_INDEX": "1", "PIP_NO_COMPILE": "0"}
    passed, outputs = job.shell(step["run"], env)
    assert passed, job.log
    assert Path(outputs["probe"]).is_relative_to(folder)
    assert b"propose" in subprocess.check_output([outputs["probe"], "action", "--help"])


def test_a_long_report_is_cut_between_lines():
    row = "| `é <b>` |"
    short = cut(f"{row}\n" * 100, 500)
    assert len(short.encode()) <= 500
    kept, notice = short.split("\n\n")
    assert set(kept.split("\n")) == {row}
    assert "cut here" in notice


def test_annotations_past_the_limit_are_counted():
    lines = annotations("error", ["a\nb"] * 25).splitlines()
    assert (len(lines), lines[-1]) == (10, "::error title=probe::16 more are in the report")
