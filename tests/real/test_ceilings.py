"""The two instruments against each other: no count of real frameworks passes its ceiling."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

import probe
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.measure.run import environments
from tests.support import composed, counting

pytestmark = pytest.mark.frameworks

PINS = ["langgraph==1.3.6", "openai-agents==0.28.0", "pydantic-ai-slim==2.82.0"]
PROGRAMS = int(os.environ.get("PROBE_PROGRAMS", 3))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UV_EXCLUDE_NEWER", "2026-12-24T00:00:00Z")
        patch.setenv("PROBE_CACHE_DIR", str(tmp_path_factory.mktemp("composed")))
        return str(environments.install(Index(Cache()), PINS, print).python)


def ceiling(source):
    Path("app.py").write_text(source)
    Path("requirements.txt").write_text("\n".join(PINS))
    entries = probe.scan("app.py", settings=probe.Settings(offline=True)).entries
    return next((each.calls for each in entries if each.name == "main"), 0)


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_verify_finds_no_run_above_the_ceiling(python, seed):
    # `verify` refuses a program that makes no call when the model is done at once.
    source = composed.program(seed, graphs=True, agents=True)
    source = source.replace("def main():\n", "def main():\n    ask()\n")
    if (most := ceiling(source)) is None:
        pytest.skip("its ceiling is no number")
    command = shlex.join([python, "-I", "app.py"])
    result = probe.verify(
        command=command, all_tools=True, scenarios=["never-finishes", "costliest"]
    )
    print(f"seed {seed}: {result.highest} of {most}")
    assert 0 < result.highest <= most


def test_no_walk_of_a_graph_passes_its_ceiling(python):
    sources = [composed.program(seed, size=1, graphs=True) for seed in range(PROGRAMS * 50)]
    Path("programs.json").write_text(json.dumps(sources))
    quiet = {**os.environ, "LANGSMITH_TRACING": "false"}
    command = [python, "-I", counting.__file__, "programs.json"]
    seen = json.loads(subprocess.run(command, capture_output=True, check=True, env=quiet).stdout)
    pairs = [(count, ceiling(source), source) for count, source in zip(seen, sources, strict=True)]
    known = [each for each in pairs if each[1] is not None]
    exact = sum(count == most for count, most, _ in known)
    print(f"{len(pairs)} graphs, {len(known)} with a number, {exact} met")
    assert [source for count, most, source in known if count > most] == []
    assert exact > len(pairs) / 2
