from pathlib import Path

import pytest

import probe

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def no_history(monkeypatch):
    """History only explains these verdicts, and reading it would fetch the newest releases."""
    monkeypatch.setattr("probe.limits.RELEASES_EXPLAINED", 0)


def test_the_figures_in_the_readme(settings):
    result = probe.check(Path(__file__).parents[2] / "README.md", settings=settings)
    assert result.exit_code == 0, result
    assert all(claim.version for claim in result.claims)


def test_known_mistakes(settings):
    Path("d.md").write_text(
        "1000<!-- probe: langgraph==1.0.6 recursion_limit -->, "
        "20<!-- probe: crewai==1.15.16 max_iter -->"
    )
    claims = probe.check("d.md", settings=settings).claims
    assert [(each.verdict, each.actual) for each in claims] == [("wrong", 10000), ("wrong", 25)]
