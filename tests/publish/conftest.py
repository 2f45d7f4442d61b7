from pathlib import Path

import pytest

import probe

TARGET = """
[{0}]
history_from = "0"
[{0}.limit]
symbol = "{0}.LIMIT"
entry = "run"
bounds = "steps"
counts = "step"
[{0}.other]
symbol = "{0}.OTHER"
entry = "run"
bounds = "steps"
says = "how it ends"
"""


@pytest.fixture
def release(index):
    """A watch of two packages, and a way to publish more releases of them."""

    def add(name, version, limit, other="7", day="2025-06-01"):
        source = f"# {version}\nLIMIT = {limit}\nOTHER = {other}\n"
        index.add(name, version, {f"{name}/__init__.py": source}, uploaded=day)

    Path("targets.toml").write_text("format = 1\n" + "".join(map(TARGET.format, ("zed", "loop"))))
    add("zed", "1.0", 5, day="2024-03-01")
    add("loop", "1.0", 25, day="2024-01-02")
    add("loop", "1.1", 25, day="2024-06-01")
    add("loop", "2.0", 40, day="2025-02-03")
    probe.snapshot()
    return add
