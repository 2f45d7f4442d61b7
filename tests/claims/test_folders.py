"""A folder as an argument, and the pre-commit hook."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

import probe

pytestmark = pytest.mark.usefixtures("kits")

ROOT = Path(__file__).parents[2]
GOOD, BAD = (f"{n}{{/* probe: loop-kit lap_limit */}}\n" for n in (1007, 25))
LEDGER = '[[claim]]\npackage = "loop-kit"\nfact = "lap_limit"\nvalue = 1007\n'


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_name_that_is_too_long_is_an_error_of_that_file_alone(run):
    write({"s/good.md": GOOD})
    result = run("check", "s", f"{'a' * 300}.md")
    assert [each.verdict for each in probe.check("s", "a" * 300 + ".md").claims] == ["holds"]
    assert result.exit_code == 2
    assert "name too long" in result.stderr


def test_a_folder_gives_its_drafts_and_ledgers_once(run):
    wanted = {"s/a.md": GOOD, "s/b/c.MDX": GOOD, "s/claims.toml": LEDGER, "s/d.md.j2": GOOD}
    clutter = ["node_modules/a.md", "env/a.md", "env/pyvenv.cfg", "_site/a.md", "old/a.md"]
    clutter += ["a.md.bak", "a.pdf", "a.py", "package.json", "LICENSE", ".#a.md", ".next/a.md"]
    write(wanted | {f"s/{name}": BAD for name in clutter})
    write({".gitignore": "old/\n", "s/plain.md": "No claim."})
    subprocess.run(["git", "init", "-q"], check=True)
    Path("s/loop").symlink_to(".")
    result = run("check", "s", "s/a.md", "--format", "json")
    assert (result.exit_code, [c["source"] for c in result.json["claims"]]) == (0, list(wanted))
    assert [each["source"] for each in result.json["skipped"]] == ["s/_site"]
    assert result.json["notes"] == ["read 5 files in s, 1 without a claim"]
    assert run("check", "s/old").exit_code == run("check", "s/_site").exit_code == 1
    subprocess.run(["git", "add", "--force", "s/old"], check=True)
    assert run("check", "s").exit_code == 1


@pytest.mark.parametrize("files", [{"s/a.png": ""}, {"s/a.md": "No claim."}])
def test_a_folder_without_a_claim_is_no_pass(run, files):
    write(files)
    result = run("check", "s")
    assert result.exit_code == 2 and "s: no claim found" in result.stderr
    assert run("check", "s", "--allow-empty").exit_code == 0
    assert run("check", "s", "missing.md", "--allow-empty").exit_code == 2


def test_the_pre_commit_hook(run):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (hook,) = [each for each in hooks if each["id"] == "probe-check"]
    write({"plain.md": "No claim.", "good.mdx": GOOD, "bad.mdx": BAD})
    for name, code in {"plain.md": 0, "good.mdx": 0, "bad.mdx": 1}.items():
        assert re.search(hook["files"], name)
        assert run(*shlex.split(hook["entry"])[1:], name).exit_code == code
    assert run("check", "plain.md").exit_code == 2
