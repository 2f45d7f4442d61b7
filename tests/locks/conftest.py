from pathlib import Path

import pytest


@pytest.fixture
def pinned(index, run):
    fact = '[{0}.limit]\nsymbol = "{0}.LIMIT"\nbounds = "steps"\n'
    Path("targets.toml").write_text(fact.format("loop") + fact.format("shell"))
    for version, value in (("1.0", 25), ("1.1", 25), ("2.0", 99)):
        for name in ("loop", "core"):
            index.add(name, version, {f"{name}.py": f"LIMIT = {value}"})
    index.add("shell", "1.0", {"shell.py": "from core import LIMIT"}, requires=["core"])

    def invoke(text, *options, old=None, encoding="utf-8"):
        Path("new").write_bytes(text.encode(encoding))
        if old is not None:
            Path("old").write_text(old)
            options = (*options, "--against", "old")
        shown = run("pinned", "new", *options)
        result = run("pinned", "new", *options, "--format", "json")
        assert shown.exit_code == result.exit_code
        assert "hunter2" not in shown.stdout + shown.stderr + result.stdout
        return result

    return invoke
