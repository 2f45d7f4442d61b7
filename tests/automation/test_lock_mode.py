"""The action on a pull request that updates a lock."""

import re
from pathlib import Path

import pytest
import yaml

from tests.automation.runner import ROOT, Job, git


@pytest.mark.parametrize(
    ("inputs", "passed", "drift"),
    [
        ({"against": "old lock"}, False, "true"),
        ({"against": "old lock", "lock-file": "old lock"}, True, "false"),
        ({"lock-file": "old lock"}, False, "unknown"),
        ({"against": "old lock", "fail-on": "looser"}, False, "true"),
        (
            {"against": "requirements.txt", "lock-file": "old lock", "fail-on": "looser"},
            True,
            "false",
        ),
        ({"against": "old lock", "fail-on": "loser"}, False, "unknown"),
    ],
)
def test_two_locks(hub, publish, inputs, passed, drift):
    job = Job(hub, {})
    git(job.work, "clone", hub.origin, ".")
    publish("loop", "2.0", 99)
    Path(job.work, "old lock").write_text("loop==1.0")
    Path(job.work, "requirements.txt").write_text("loop==2.0")
    outcome, outputs = job.action(inputs)
    assert (outcome, outputs["drift"]) == (passed, drift)


def test_the_documented_recipe_compares_with_what_the_pull_request_is_merged_into(hub, publish):
    def commit(name, text):
        Path(name).write_text(text)
        git(".", "add", name)
        git(".", "commit", "-m", f"Change {name}")
        return git(".", "rev-parse", "HEAD")

    publish("loop", "2.0", 99)
    lock = 'version = 1\n[[package]]\nname = "loop"\nversion = "{}"\n'
    lock += 'source.registry = "https://index.example/simple"\n'
    lagging = commit("uv.lock", lock.format("1.0"))
    git(".", "switch", "--create", "topic")
    commit("notes.txt", "No change of a bound")
    git(".", "switch", "main")
    commit("uv.lock", lock.format("2.0"))
    git(".", "merge", "--no-ff", "topic", "-m", "What the runner checks out")
    git(".", "push")
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/locks.md").read_text(), re.S)
    (recipe,) = [yaml.safe_load(block) for block in blocks if "pull_request:" in block]
    hub.action = "OWNER/REPOSITORY@COMMIT"
    job = Job(hub, {"github.event.pull_request.base.sha": lagging})
    assert job.steps(recipe["jobs"]["bounds"]["steps"], job.context), job.log
    assert job.outputs["drift"] == "false"
