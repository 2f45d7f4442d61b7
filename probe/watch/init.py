"""`init`: starting a watch from the packaged one."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from probe.catalog import load_targets, packaged_names, packaged_targets
from probe.catalog.tables import Mistake
from probe.errors import InputError, ProbeError, StoreError
from probe.files import read_text, write_file
from probe.project_files import git_ignores, repository_of
from probe.settings import SNAPSHOTS, TARGETS, Settings, packaged
from probe.store import locking
from probe.store.folder import file_name
from probe.watch.results import Written
from probe.watch.workflow import ActionReference, for_user

_LONGEST_LINE = 90
_ALLOW = (
    "commit and push these files, then allow pull requests under Settings > Actions > General > "
    'Workflow permissions. The feed is not published until you set PUBLISH to "true" in the file'
)


def init(
    directory: str | os.PathLike[str] = ".",
    workflow: str | None = None,
    *,
    packages: Sequence[str] = (),
) -> Written:
    """Start a watch of these packaged targets, or of all. No file is ever overwritten.

    `workflow` is OWNER/REPOSITORY@REF, where probe is hosted. With it, a daily workflow is written
    too, and a watch that is already there is left as it is.
    """
    folder, names = Path(directory), _packaged_names(packages)
    reference = None if workflow is None else ActionReference.parse(workflow)
    _need_folders(folder, folder / SNAPSHOTS)
    files: dict[Path, bytes] = {}
    notes = []
    if str(folder) in packaged_targets() and not folder.exists():
        notes.append(f'"{folder}" was taken for the folder: the packages come after it')
    if reference:
        path, text = for_user(reference, folder)
        _need_folders(path.parent.parent, path.parent)
        if not _is_saved(path, text):
            files[path] = text.encode()
            notes += _advice(reference)
    try:
        if (reference or packages) and os.path.lexists(folder / TARGETS):
            # So that a file which is not probe's is refused now, and not by every run.
            watched = load_targets(Settings(targets=folder / TARGETS))
            files |= _lacking(folder, names if packages else [], watched)
            notes.insert(0, f"{folder / TARGETS} and the snapshots that it had are unchanged")
        else:
            # The targets come last: a folder counts as a watch once it has them.
            files |= _copies(folder, names) | {folder / TARGETS: _targets_text(names).encode()}
        with locking.locked(folder / SNAPSHOTS, {path.parent for path in files}):
            _refuse_to_overwrite(files)
            written = [str(path) for path, data in files.items() if write_file(path, data)]
    except OSError as error:
        raise StoreError(f"{error.filename}: cannot be read: {error.strerror}") from error
    notes = [*_obstacles(folder), *notes] if reference else notes
    return Written(written=tuple(written), notes=tuple(notes) or None)


def _packaged_names(packages: Sequence[str]) -> list[str]:
    try:
        return packaged_names([*packages] or [*packaged_targets()])
    except Mistake as mistake:
        advice = "`probe discover NAME --toml` prints the tables for any other package"
        raise InputError(f"{mistake.message}; nothing written. {advice}") from None


def _targets_text(names: Sequence[str]) -> str:
    listed = json.dumps(names)
    if len(listed) > _LONGEST_LINE:
        listed = "[\n" + "".join(f'    "{name}",\n' for name in names) + "]"
    return f"# These come from the installed probe. Tables below add to them.\nuse = {listed}\n"


def _copies(folder: Path, names: Sequence[str]) -> dict[Path, bytes]:
    """The packaged snapshots, histories and measurements of these packages."""
    source = packaged()
    originals = (path for name in names for path in (source / SNAPSHOTS).rglob(file_name(name)))
    return {folder / path.relative_to(source): path.read_bytes() for path in sorted(originals)}


def _lacking(folder: Path, names: Sequence[str], watched: Collection[str]) -> dict[Path, bytes]:
    """For packages that were added to `use`, so that their histories need not be read anew."""
    if name := next((each for each in names if each not in watched), None):
        raise InputError(
            f'{folder / TARGETS}: already exists, and init never overwrites; add "{name}" to its '
            "`use`, and run this again for the snapshots; nothing written"
        )
    copies = _copies(folder, names)
    return {path: data for path, data in copies.items() if not os.path.lexists(path)}


def _advice(reference: ActionReference) -> list[str]:
    if reference.repository == "OWNER/REPOSITORY":
        return ["in the workflow, replace OWNER/REPOSITORY by where probe is hosted", _ALLOW]
    moving = f"{reference.ref} can be moved to other code, which would run with write rights; "
    return [_ALLOW] if reference.is_commit else [_ALLOW, moving + "a full commit cannot"]


def _obstacles(folder: Path) -> list[str]:
    """What would keep the watch from reaching GitHub."""
    if not repository_of(folder):
        return [f"{folder} is in no git repository yet; make it the root of one"]
    snapshots = folder.resolve() / SNAPSHOTS
    needed = (snapshots.with_name(TARGETS), *snapshots.glob("*.json"))
    with suppress(ProbeError):
        if any(map(git_ignores, needed)):
            return [f"git ignores {TARGETS} or {SNAPSHOTS}/, and the workflow needs both committed"]
    return []


def _is_saved(path: Path, text: str) -> bool:
    """A checkout's own line ends are no edit."""
    with suppress(InputError):
        return path.is_file() and read_text(path) == text
    return False


def _need_folders(*folders: Path) -> None:
    for needed in folders:
        if os.path.lexists(needed) and not needed.is_dir():
            raise InputError(f"{needed}: is not a folder")


def _refuse_to_overwrite(files: dict[Path, bytes]) -> None:
    # Identical files are let through, so that an interrupted init can be run again.
    for path, data in reversed(files.items()):
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == data):
            raise InputError(f"{path}: already exists, and init never overwrites; nothing written")
