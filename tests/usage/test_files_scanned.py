import os
import subprocess
from pathlib import Path

import pytest

from probe.errors import InputError
from probe.usage.cycles.finding import CycleFinder
from tests.usage.programs import ASK, HEAD, RUNS_ON, STOPS, files_found, found

TREE = ["a.py", "b.py", "build/a.py", "src/a.py", "src/build/b.py", "src/x y.py", "src/#c.py"]


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init")


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "build/"},
        {".gitignore": "/build\r\n/a.py  \r\n"},
        {".gitignore": "*.py\n!b.py"},
        {".gitignore": "build/\n!build/a.py"},
        {".gitignore": "build/*\n!build/a.py"},
        {".gitignore": "*\n!*/\n!a.py"},
        {".gitignore": "src/**\n!src/a.py"},
        {".gitignore": "build/\n!src/"},
        {".gitignore": "build\n!src\n!a.py"},
        {".gitignore": "/*\n!/src\n/src/*\n!/src/a.py"},
        {".gitignore": "\ufeffa.py\n\\#c.py\nx y.py\n!\n[\n\\"},
        {".gitignore": "a.py", "src/.gitignore": "!a.py\n/build"},
        {".gitignore": "build", "src/.gitignore": "!build"},
        {".gitignore": "src/**/b.py", "build/.gitignore": "*"},
        {".git/info/exclude": "a.py", "src/.gitignore": "!a.py"},
    ],
)
@pytest.mark.parametrize("folder", [".", "src"])
def test_what_is_ignored_is_what_git_ignores(scan, repository, ignores, folder):
    result = scan(dict.fromkeys(TREE, RUNS_ON) | ignores, folder)
    command = ["git", "ls-files", "-z", "--others", "--exclude-standard", folder]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\0")
    assert files_found(result) == sorted(each for each in listed if each.endswith(".py"))


@pytest.mark.parametrize("named", ["build", "build/deep", "build/deep/a.py"])
def test_what_is_named_is_read_though_git_ignores_it(scan, repository, named):
    scan({".gitignore": "build/", "build/deep/a.py": RUNS_ON, "build/deep/kept": "", "b.py": ""})
    git("add", "--force", "build/deep/kept")
    assert found(scan({}, named)) == ["build/deep/a.py:3"]


def test_a_tracked_file_is_never_ignored(scan, repository):
    scan(dict.fromkeys(["a.py", "lib/b.py", "lib/c.py"], RUNS_ON) | {".gitignore": "lib/"})
    git("add", "--force", "lib/b.py")
    assert files_found(scan({})) == ["a.py", "lib/b.py"]


def test_outside_a_repository_nothing_is_ignored(scan):
    assert files_found(scan({"a.py": RUNS_ON, ".gitignore": "*.py"})) == ["a.py"]


@pytest.mark.parametrize("is_submodule", [False, True])
def test_a_repository_within_is_asked_itself(scan, repository, monkeypatch, is_submodule):
    git("init", "inner")
    scan({"inner/a.py": RUNS_ON, "inner/b.py": RUNS_ON, "inner/.gitignore": "*.py", "c.py": ""})
    git("-C", "inner", "add", "--force", "a.py")
    if is_submodule:
        git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    monkeypatch.setenv("GIT_INDEX_FILE", str(Path(".git/index").resolve()))
    assert files_found(scan({})) == ["inner/a.py"]


def test_what_is_tracked_and_not_there_is_named(scan, repository):
    scan({"a.py": STOPS, "gone.py": STOPS})
    git("add", ".")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    Path("module").mkdir()
    Path("gone.py").unlink()
    result = scan({})
    assert result.exit_code == 0
    assert result.notes == ("tracked by git, but deleted or not checked out: gone.py, module",)


@pytest.mark.parametrize("fault", ["damaged", "not installed"])
def test_where_git_fails_every_file_is_read(scan, repository, monkeypatch, fault):
    if fault == "damaged":
        Path(".git/index").write_text("damaged")
    else:
        monkeypatch.setenv("PATH", "")
    result = scan({"a.py": RUNS_ON, ".gitignore": "a.py"})
    assert files_found(result) == ["a.py"] and "what git ignores is read too" in result.notes[0]


def test_listing_runs_no_program_that_the_repository_names(scan, repository):
    scan({"src/a.py": STOPS})
    git("add", ".")
    git("config", "core.fsmonitor", f"touch {Path('ran').resolve()} #")
    assert scan({}, ".", "src").files == 1 and not Path("ran").exists()
    git("ls-files")
    assert Path("ran").exists()


def test_environments_and_editors_files_are_left_out(scan):
    others = [
        "py/x.py",
        "conda/x.py",
        "lib/site-packages/x.py",
        ".ipynb_checkpoints/x.py",
        "._a.py",
    ]
    marks = {"py/pyvenv.cfg": "", "conda/conda-meta/history": ""}
    Path(".#a.py").symlink_to("ada@host.123")
    result = scan(dict.fromkeys([*others, "env/a.py"], RUNS_ON) | marks)
    assert (found(result), result.skipped) == (["env/a.py:3"], ())


def test_links(scan, tmp_path_factory):
    Path("back").symlink_to(".")
    Path("self.py").symlink_to("self.py")
    Path("gone.py").symlink_to("nowhere")
    Path("shared").symlink_to(tmp_path_factory.mktemp("shared"))
    Path("shared/b.py").write_text(RUNS_ON)
    result = scan(RUNS_ON)
    assert found(result) == ["app.py:3"]
    assert [each.file for each in result.skipped] == ["gone.py", "self.py"]
    assert result.notes == ("links to folders are not followed unless you name them: shared",)
    assert found(scan({}, "shared")) == ["shared/b.py:3"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"def (", "cannot be parsed"),
        (b"print 'two'", "cannot be parsed"),
        (bytes(range(256)), "cannot be decoded"),
        (b"#" * (5 << 20), "is larger than 4 MiB"),
        (b"x = " + b"(" * 5000 + b")" * 5000, "cannot be parsed"),
        (b"x = " + b"1 + " * 200_000 + b"1", "cannot be parsed"),
        (b"".join(b" " * n + b"if x:\n" for n in range(200)), "cannot be parsed"),
    ],
    ids=["syntax", "python 2", "binary", "huge", "brackets", "sum", "blocks"],
)
def test_a_bad_file_is_listed_and_the_rest_are_scanned(scan, data, reason):
    Path("bad.py").write_bytes(data)
    result = scan(RUNS_ON)
    assert (found(result), result.exit_code, result.files) == (["app.py:3"], 1, 1)
    assert [(each.file, reason in each.reason) for each in result.skipped] == [("bad.py", True)]
    assert scan(STOPS).exit_code == 2


def test_a_pipe_is_not_waited_for(scan):
    os.mkfifo("pipe.py")
    os.mkfifo(".gitignore")
    assert [each.file for each in scan(STOPS).skipped] == ["pipe.py"]


def test_a_folder_that_cannot_be_listed_is_no_pass(scan, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    result = scan({"a.py": STOPS, "locked/b.py": RUNS_ON})
    assert (result.exit_code, result.skipped[0].file) == (2, "locked")


def exhaust(monkeypatch, error):
    """The analysis fails for each file whose name starts with `deep`."""

    def cycles(finder, file, real=CycleFinder.cycles):
        if Path(file.path).name.startswith("deep"):
            raise error
        return real(finder, file)

    monkeypatch.setattr(CycleFinder, "cycles", cycles)


@pytest.mark.parametrize(("error", "word"), [(RecursionError, "deeply"), (MemoryError, "memory")])
def test_a_file_that_exhausts_the_analysis_is_listed(scan, monkeypatch, error, word):
    exhaust(monkeypatch, error)
    result = scan(dict.fromkeys(["a.py", "deep.py", "e.py", "z/deep.py"], RUNS_ON))
    assert found(result) == ["a.py:3", "e.py:3"]
    assert [each.file for each in result.skipped if word in each.reason] == ["deep.py", "z/deep.py"]


PACKAGE = {
    "pyproject.toml": "",
    "lib/model.py": f"{HEAD}def ask():\n    return {ASK}\n",
    "src/loop.py": "from lib.model import ask\nwhile True:\n    ask()\n",
    "other.py": RUNS_ON,
}


def test_the_rest_of_the_project_is_followed_and_not_reported(scan, monkeypatch):
    assert found(scan(PACKAGE, "src/loop.py", "src", "./src/../src")) == ["src/loop.py:2"]
    monkeypatch.chdir("src")
    (cycle,) = scan({}).cycles
    assert (cycle.file, cycle.call.file) == ("loop.py", "../lib/model.py")


def test_a_file_that_could_not_be_followed_is_named(scan):
    result = scan(PACKAGE | {"lib/model.py": "def ask(:"}, "src")
    assert result.notes == ("calls are not followed into what cannot be read: lib/model.py",)


def test_a_path_outside_the_working_folder(scan, monkeypatch):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    assert found(scan({"../there/a.py": RUNS_ON}, Path.cwd().parent / "there")) == [
        "../there/a.py:3"
    ]


def test_a_named_file_is_told_by_its_suffix_or_first_line(scan):
    files = {"tool": f"#!/usr/bin/env python\n{RUNS_ON}", "A.PY": RUNS_ON, "a.txt": RUNS_ON}
    result = scan(files, *files)
    assert (found(result), result.skipped[0].file) == (["A.PY:3", "tool:4"], "a.txt")


@pytest.mark.parametrize("files", [{}, {"a.txt": ""}, {"a.py": RUNS_ON, ".gitignore": "*.py"}])
def test_finding_no_file_is_no_pass(scan, repository, files):
    with pytest.raises(InputError, match="no Python file or notebook"):
        scan(files)
