"""Where a project starts, and which files under a folder are its own."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from probe import programs
from probe.errors import ProbeError

_ROOT_MARKS = ("pyproject.toml", "setup.py", ".git")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_NEVER = {".git", ".hg", ".ipynb_checkpoints", "__pycache__", "node_modules", "site-packages"}
# Emacs marks an open file with `.#name`, and macOS keeps a file's attributes in `._name`.
_STRAY = (".#", "._")
# git sets these for a hook, where they would make every folder part of the hook's repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


def _has_any(folder: str | Path, *names: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, name)) for name in names)


def repository_of(folder: Path) -> Path | None:
    real = Path(os.path.realpath(folder))
    return next((each for each in (real, *real.parents) if _has_any(each, ".git")), None)


def root_of(path: Path) -> Path:
    """The folder in which a path's imports and callers are looked for."""
    folder = path if path.is_dir() else path.parent
    above = _upwards(folder)
    for each in above:
        if _has_any(each, *_ROOT_MARKS):
            return each
    folder = Path.cwd() if Path.cwd() in above else folder
    while os.path.isfile(folder / "__init__.py") and folder.parent != folder:
        folder = folder.parent
    return folder


def enclosing(folder: Path) -> list[Path]:
    """A folder, then those above it whose locks and settings apply to it.

    They end at the top of the repository, or else at the outermost project or the working folder.
    """
    above = _upwards(folder)
    # In a container, the project is often the home folder itself.
    if len(above) <= len(folder.parents) and Path.cwd() == Path.home():
        above.append(Path.home())
    tops = [at for at, each in enumerate(above) if _has_any(each, ".git")][:1]
    tops = tops or [
        at for at, each in enumerate(above) if each == Path.cwd() or _has_any(each, *_ROOT_MARKS)
    ]
    return above[: max(tops) + 1] if tops else [folder]


def _upwards(folder: Path) -> list[Path]:
    """A repository of dotfiles must not make the whole home folder one project."""
    home = Path(os.path.expanduser("~"))
    return list(takewhile(lambda each: each != home, (folder, *folder.parents)))


@dataclass
class Listing:
    """Paths are strings, as a tree can hold very many."""

    files: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    """Links to folders, which are not followed, as one may close a loop."""
    absent: list[str] = field(default_factory=list)
    """What git tracks and the disk lacks: deleted, or not checked out."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""
    notes: list[str] = field(default_factory=list)


def list_files(
    top: Path, wanted: Callable[[str], bool], enters: Callable[[str], bool] = lambda _: True
) -> Listing:
    """The files of a wanted name, in the folders that are to be entered.

    In a repository they are those that git lists, unless it ignores `top` itself. Elsewhere, and
    where git fails, they are all.
    """
    found = Listing()
    from_git: dict[str, set[str]] = {}
    pending = [str(top)]
    while pending:
        folder = pending.pop()
        # git does not look into a submodule or a nested repository, so each is asked by itself.
        if folder == str(top) or _has_any(folder, ".git"):
            try:
                from_git |= _git_tree(folder)
            except ProbeError as error:
                found.notes.append(f"what git ignores is read too, as {error}")
        try:
            names = from_git.get(folder) or {entry.name for entry in os.scandir(folder)}
        except OSError as error:
            found.unreadable[folder] = f"cannot be listed: {error.strerror}"
            continue
        if not names and os.path.dirname(folder) in from_git:
            found.absent.append(folder)  # git lists no empty folder but a submodule.
        for name in sorted(names - _NEVER):
            path = os.path.join(folder, name)
            is_wanted = wanted(name) and not name.startswith(_STRAY)
            if not os.path.isdir(path):
                if is_wanted or path in from_git:
                    is_there = folder not in from_git or os.path.lexists(path)
                    (found.files if is_there else found.absent).append(path)
            elif os.path.islink(path):
                found.links.append(path)
            elif not _has_any(path, *_ENVIRONMENT_MARKS) and enters(path):
                pending.append(path)
    return found


def _git_tree(top: str) -> dict[str, set[str]]:
    """For each folder, the names in it that git tracks or would add."""
    folder = Path(top).resolve()
    root = repository_of(folder)
    if root is None or (root != folder and git_ignores(folder, "--no-index")):
        return {}
    tree = defaultdict(set)
    listed = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for path in listed.split("\0"):
        parent = top
        for name in filter(None, path.split("/")):
            tree[parent].add(name)
            parent = os.path.join(parent, name)
    return tree


def git_ignores(path: Path, *options: str) -> bool:
    return bool(_git(path.parent, "check-ignore", *options, "--", f"./{path.name}"))


def _git(folder: Path, *arguments: str) -> str:
    """A repository's settings can name programs: a file monitor, and what fetches missing objects.

    Both are turned off, so that listing files runs nothing of the project's.
    """
    variables = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=", *arguments]
    done = programs.finished(command, variables=variables | {"GIT_ALLOW_PROTOCOL": ""})
    # Of a folder that it cannot open, git only warns. Exit 1 is the "no" of check-ignore.
    if done.stderr or done.returncode not in (0, 1):
        said = done.stderr.decode(errors="replace").partition("\n")[0]
        raise ProbeError(f"git failed: {said or f'exit {done.returncode}'}")
    return os.fsdecode(done.stdout)
