"""Every number that stands with a watched setting is judged, or listed as skipped."""

from pathlib import Path

import pytest

import probe

pytestmark = pytest.mark.usefixtures("kits")

ACROSS = "|---|---|---|\n"


@pytest.mark.parametrize(
    ("text", "verdicts", "listed"),
    [
        ("LoopKit's lap_limit defaults to 1007 and spinner's to 3.", ["holds"], 1),
        ("LoopKit's lap_limit defaults to 1007; we tried 5, 50 and 500.", ["holds"], 3),
        ("In LoopKit 1.0.5, lap_limit defaults to 25, for 3 racers.", ["outdated"], 1),
        ("loop-kit 1.0.5 lap_limit default 25 (13)", ["outdated"], 1),
        ("LoopKit's lap-limit defaults to 50.", [], 1),
        ("LoopKit's lap_limit defaults to a thousand.", [], 1),
        ("LoopKit ends at lap_limit, which is a cap on laps. It defaults to 15.", [], 1),
        ("- LoopKit\n  - setting: `lap_limit`\n  - default: 20", [], 1),
        ("- LoopKit\n  - `lap_limit`\n    - kind: int\n    - default: 20", ["wrong"], 0),
        (f"| Setting | lap_limit | max_spins |\n{ACROSS}| Default | 20 | 25 |", [], 2),
        (
            f"| | LK | spinner |\n{ACROSS}| Name | lap_limit | max_spins |\n| Default | 2 | 5 |",
            [],
            2,
        ),
        (
            f"| Kit | Setting / default | Calls |\n{ACROSS}| LK | lap_limit = 1007 | 9 |",
            ["holds"],
            1,
        ),
        ("LoopKit has a lap_limit. We have 3 dogs.", [], 0),
    ],
)
def test_no_number_is_dropped(text, verdicts, listed):
    Path("a.md").write_text(text)
    result = probe.check("a.md", suggest=True)
    assert [each.verdict for each in result.suggestions] == verdicts
    assert sum(bool(each.line) for each in result.skipped) == listed
