"""Ceilings against running code: no run of a composed program makes more calls."""

import os

from tests.support import composed, counting

PROGRAMS = int(os.environ.get("PROBE_PROGRAMS", 120))


def test_no_run_passes_its_ceiling(scan):
    exact = 0
    for seed in range(PROGRAMS):
        source = composed.program(seed)
        (entry,) = (each for each in scan(source).entries if each.name == "main")
        seen = counting.highest(source)
        assert entry.ceiling == "number" and seen <= entry.calls, source
        exact += seen == entry.calls
    # Random replies seldom find the worst run, but a ceiling far too high would never be met.
    assert exact > PROGRAMS / 2
