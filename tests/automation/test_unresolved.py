"""A pull request says what it could not tell, and which sentences to read again."""

from pathlib import Path

import pytest

from probe.automation import proposal
from tests.automation.runner import git

TARGETS = '[loop.limit]\nsymbol = "loop.run(limit)"\nbounds = "steps"\n'
PLAIN = "def run(limit={}):\n    while limit is None or steps() {} limit:\n        pass"
REPLACED = (
    "import engine\ndef run(limit=None):\n    limit = limit or engine.pick()\n    return limit"
)


@pytest.fixture
def watch(hub, index, run):
    def watch(default, new):
        Path("targets.toml").write_text(TARGETS)
        Path("README.md").write_text(f"It is {default}<!-- probe: loop limit -->.")
        index.add("loop", "2.0", {"loop.py": PLAIN.format(default, "<")})
        assert run("snapshot", "--prune").exit_code == 0
        git(".", "add", ".")
        git(".", "commit", "-m", "Watch a parameter")
        git(".", "push", "origin", "main")
        index.add("loop", "3.0", {"loop.py": new})

    return watch


def test_a_none_that_may_now_be_replaced_is_proposed_with_its_claims(watch, hub):
    watch(None, REPLACED)
    hub.day(only=["probe", "propose"])
    (pull,) = hub.pulls
    assert pull["title"] == "Review the unresolved defaults of loop"
    assert pull["body"].split("\n\n")[1].startswith("**Incomplete**")
    assert "`README.md:1`" in pull["body"]


@pytest.mark.parametrize(
    ("new", "title", "listed"),
    [
        ("def run(limit=pick()): ...", "unresolved defaults of loop", "Not checked"),
        (PLAIN.format(5, "<="), "same values; reworked: loop", "read the sentences"),
    ],
)
def test_the_title_and_the_claims_tell_of_a_doubt(watch, hub, run, monkeypatch, new, title, listed):
    watch(5, new)
    for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    run("action", "check", "--out", hub.folder / "out", "--update-snapshots", "true")
    proposed = proposal.load(hub.folder / "out")
    assert proposed.title.endswith(title) and proposed.drift == []
    assert listed in proposed.claims and "`README.md:1`" in proposed.claims
    assert (hub.folder / "out/report.md").read_text().startswith(proposed.verdict)
