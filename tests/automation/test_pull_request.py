"""What people do to the pull request. The commands run in this process, which is quicker."""

import json
import os

import pytest

from tests.automation.runner import git

BRANCH = "probe/snapshots"


@pytest.fixture
def day(hub, run, publish, monkeypatch):
    """Starts with the pull request for one drift open."""
    monkeypatch.setenv("PATH", f"{hub.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GH_STATE", str(hub.state))
    monkeypatch.setenv("GH_TOKEN", "made-up")
    for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)

    def day():
        out = hub.folder / "out"
        git(".", "switch", "main")
        run("action", "check", "--out", out, "--update-snapshots", "true", "--branch", BRANCH)
        git(".", "restore", ".")
        return run("action", "propose", out, "--base", "main", "--branch", BRANCH)

    publish("loop", "2.0", 50)
    assert day().exit_code == 0
    return day


def test_declined_drift_is_not_proposed_again(hub, day):
    hub.change_last_pull(state="CLOSED")
    assert day().exit_code == 0
    assert hub.writes == ["create"]


def test_drift_that_goes_away_closes_it_and_may_come_back(hub, day, index, publish):
    index.remove("loop", "2.0")
    day()
    publish("loop", "2.1", 50)
    day()
    assert [pull["state"] for pull in hub.pulls] == ["CLOSED", "OPEN"]


def test_a_pull_request_from_a_fork_is_not_ours(hub, day):
    hub.change_last_pull(isCrossRepository=True)
    day()
    assert hub.writes == ["create", "create"]


def test_a_commit_by_a_person_is_not_overwritten(hub, day, publish):
    git(".", "commit", "--allow-empty", "-m", "Explain the change")
    git(".", "push", "origin", f"HEAD:{BRANCH}")
    publish("other", "2.0", 4)
    result = day()
    assert (result.exit_code, hub.writes) == (2, ["create"])
    assert "commits that probe did not make" in result.stderr


def test_a_proposal_holds_only_snapshots(hub, day, run):
    path = hub.folder / "out" / "proposal.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"files": {"../x.json": ""}}))
    result = run("action", "propose", path.parent, "--base", "main", "--branch", BRANCH)
    assert result.exit_code == 2
    assert "is not a proposal" in result.stderr
