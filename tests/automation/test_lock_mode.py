"""The action on a pull request that updates a lock."""

from pathlib import Path

import pytest

from tests.automation.runner import Job, git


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
