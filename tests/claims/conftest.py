from pathlib import Path

import pytest

TARGETS = """format = 1
[loop-kit]
title = "LoopKit"
also_called = ["LK"]
[loop-kit.lap_limit]
symbol = "loop.LAPS"
entry = "Looper.run"
bounds = "steps"
[loop-kit.timeout]
symbol = "loop.TIMEOUT"
bounds = "seconds"
counts = "second"
[loop-kit.max_hops]
symbol = "loop.NOTHING"
entry = "RingTeam"
bounds = "steps"
none_lifts = true
by_release = [{ releases = "<2", none_lifts = false }]
[loop-kit.star_hops]
symbol = "loop.STAR"
name = "max_hops"
entry = "StarTeam"
bounds = "steps"
[loop-kit.ring_steps]
symbol = "loop.STAR"
name = "max_steps"
entry = "Ring"
bounds = "steps"
[loop-kit.max_wait]
symbol = "loop.NOTHING"
bounds = "seconds"
[spinner.max_spins]
symbol = "spinner.SPINS"
bounds = "steps"
[spinner.timeout]
symbol = "spinner.SPINS"
bounds = "seconds"
"""


@pytest.fixture
def kits(index):
    """`lap_limit` is 25 up to 1.0.5, then 1,000, and 1,007 from 2.0.0."""
    Path("targets.toml").write_text(TARGETS)
    for version, laps in {"1.0.4": 25, "1.0.5": 25, "1.0.6": 1000, "2.0.0": 1007}.items():
        source = f"LAPS = {laps}\nTIMEOUT = 600\nNOTHING = None\nSTAR = 20\n"
        index.add("loop-kit", version, {"loop/__init__.py": source})
    index.add("spinner", "3.0.0", {"spinner/__init__.py": "SPINS = 10"})
