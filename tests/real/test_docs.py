"""Runs each page's examples in order, in a folder that holds the files which they name.

A `probe` line, in a `sh` or a `console` block, must exit with 0 unless its comment gives another
code, as in `probe diff  # exit 1: drift`. A `bash` block needs the reader's own files. In shown
output, `...` stands for any text.
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from packaging.version import Version

from probe import catalog
from probe.fetch.index import Index
from probe.store.folder import Store
from probe.watch import snapshot_file
from tests.support.wheels import build_wheel

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These lines install or resolve frameworks, so they alone run under the `frameworks` mark.
INSTALLING = re.compile(r"^probe (verify (?!.*--command)|pinned .*--resolve)", re.M)
EXIT_CODE = re.compile(r"\s#.*\bexit (\d+):")
LAST_DAY = "2026-12-25"

CLAIM = "It stops after 25<!-- probe: langgraph==1.0.5 recursion_limit --> steps.\n"
LEDGER = '[[claim]]\npackage = "crewai"\nversion = "1.15.16"\nfact = "max_iter"\nvalue = 25\n'
LOCK = """version = 1
[[package]]
name = "langgraph"
version = "{}"
source = {{ registry = "https://index.example/simple" }}
"""
FILES = {
    "draft.md": CLAIM,
    "page.html": CLAIM,
    "claims.toml": LEDGER,
    "uv.lock": LOCK.format("1.0.6"),
    "old.lock": LOCK.format("1.0.5"),
    "requirements.in": "anthropic==2.25.0\n",
    "my_agent.py": "import runpy, sys\nsys.path.insert(0, 'examples')\n"
    "runpy.run_path('examples/guarded_loop.py', run_name='__main__')\n",
}


def fences(page):
    return [token for token in MarkdownIt().parse(page.read_text("utf-8")) if token.type == "fence"]


def cases():
    for page in PAGES:
        text = "".join(fence.content for fence in fences(page))
        if INSTALLING.search(text):
            yield pytest.param(page, True, marks=pytest.mark.frameworks, id=f"{page.name}-installs")
        if re.search(r"^(\$ )?probe |^import probe|^\[", INSTALLING.sub("", text), re.M):
            yield pytest.param(page, False, marks=pytest.mark.real, id=page.name)


@pytest.fixture
def frozen_index(monkeypatch):
    """The examples ask for current releases, which must not change under the test."""
    listed, store = Index.releases, Store(ROOT / "snapshots")

    def releases(index, name):
        if last := snapshot_file.file(store, name).load():
            return [r for r in listed(index, name) if Version(r.version) <= Version(last.version)]
        return [each for each in listed(index, name) if (each.day or "") <= LAST_DAY]

    monkeypatch.setattr(Index, "releases", releases)
    monkeypatch.setenv("UV_EXCLUDE_NEWER", LAST_DAY)


@pytest.fixture
def folder(settings, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name, text in FILES.items():
        Path(name).write_text(text)
    shutil.copytree(ROOT / "examples", "examples")
    build_wheel("dist", "demo", "1.0", {"demo.py": "MAX_STEPS = 5"})


def run_line(run, line):
    words = shlex.split(line, comments=True)
    if words[:1] == ["cd"]:
        os.chdir(words[1])
    if words[:1] != ["probe"]:
        return None
    redirect = words[-2] if words[-2:-1] in ([">"], [">>"]) else None
    result = run(*words[1 : -2 if redirect else None])
    stated = EXIT_CODE.search(line)
    expected = int(stated[1]) if stated else 0
    assert result.exit_code == expected, f"{line}\n{result.stdout}\n{result.stderr}"
    if redirect:
        with Path(words[-1]).open("a" if redirect == ">>" else "w", encoding="utf-8") as file:
            file.write(result.stdout)
    return result.stdout


def run_toml(run, text):
    if text.startswith("[[claim]]"):
        Path("claims.toml").write_text(text)
        assert run("check", "claims.toml").exit_code == 0
        return
    with Path("targets.toml").open("w" if text.startswith("use") else "a") as file:
        file.write(text)
    assert catalog.load(Path("targets.toml"))


@pytest.mark.parametrize(("page", "installing"), list(cases()))
def test_examples(page, installing, run, frozen_index, folder, capsys):
    for fence in fences(page):
        text = fence.content
        if fence.info == "sh":
            for line in text.splitlines():
                if bool(INSTALLING.match(line)) == installing:
                    run_line(run, line)
        elif fence.info == "python" and "def run(case)" in text:
            Path("my_driver.py").write_text(text)
        elif installing:
            continue
        elif fence.info == "console":
            line, _, shown = text.removeprefix("$ ").partition("\n")
            said = run_line(run, line)
            assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), said, re.S), said
        elif fence.info == "markdown":
            Path("draft.md").write_text(text)
        elif fence.info == "toml":
            run_toml(run, text)
        elif fence.info == "python":
            exec(text, {})
            assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", text)
