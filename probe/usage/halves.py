"""A large scan in two processes. Programs that no import joins need nothing of each other.

The halves depend on the files alone, and not on the machine's cores, so the report does not either.
"""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from probe import limits
from probe.locks.pins import Lock
from probe.locks.tighter import FailOn
from probe.read.workspace import open_workspace
from probe.settings import Settings
from probe.usage.options import ScanOptions
from probe.usage.paths import shown, some
from probe.usage.project.layout import Project
from probe.usage.results import Scan
from probe.usage.scanner import Scanner
from probe.workers import Job, Worker, WorkerError

_STACK = 8000


@dataclass(frozen=True)
class Request:
    files: list[str]
    """All of the project's, whether or not they are reported on."""
    wanted: list[str]
    options: ScanOptions
    lock: Lock | None
    against: Lock | None
    fail_on: FailOn
    settings: Settings


def scan(request: Request) -> list[Scan]:
    """The scan of each half, or of the whole."""
    with _room():
        project = Project(request.files)
        own, other = _halves(project, request.wanted)
        if not other:
            return [scan_part(request, own, project)]
        sent = replace(request, settings=replace(request.settings, listener=None))
        job = Job(f"{__name__}:scan_part", (sent, other), "the scan", limits.SCAN_HALF_SECONDS)
        worker = Worker(__name__, is_capped=False)
        with ThreadPoolExecutor(1) as thread, closing(worker):
            worker.start()
            running = thread.submit(worker.run, job)
            first = scan_part(request, own, project)
            try:
                return [first, running.result()]
            except WorkerError:
                # The system may end it for lack of memory while both halves are held.
                return [first, scan_part(request, other, Project(request.files))]


def scan_part(request: Request, part: list[str], project: Project | None = None) -> Scan:
    project = project or Project(request.files)
    with _room(), open_workspace(request.settings) as space:
        scanner = Scanner(space, project, part, request.options, request.lock)
        found = scanner.run(request.against, request.fail_on)
    notes = [*(space.notes or ()), *(found.notes or ())]
    around = sorted(project.files.keys() - set(request.wanted))
    if unread := [shown(each) for each in around if project.files[each].problems]:
        notes.append(f"calls are not followed into what cannot be read: {some(unread)}")
    return replace(found, notes=tuple(notes))


def _halves(project: Project, wanted: list[str]) -> tuple[list[str], list[str]]:
    """The second is empty where it would not pay for the start of a process."""

    def size(paths: list[str]) -> int:
        return sum(len(project.files[each].text) for each in paths)

    if len(wanted) < 2 or size(wanted) < 2 * limits.SCAN_HALF_CHARACTERS:
        return wanted, []
    programs: dict[int, list[str]] = {}
    for path in wanted:
        # A test goes with what it imports, which it would otherwise read a second time.
        file = project.files[path]
        member = min(project.imports(file), key=lambda each: each.path, default=file)
        programs.setdefault(id(project.programs[member]), []).append(path)
    halves, sizes = (list[str](), list[str]()), [0, 0]
    for program in sorted(programs.values(), key=size, reverse=True):
        lighter = sizes.index(min(sizes))
        halves[lighter].extend(program)
        sizes[lighter] += size(program)
    is_worth_it = min(sizes) >= limits.SCAN_HALF_CHARACTERS
    return (sorted(halves[0]), sorted(halves[1])) if is_worth_it else (wanted, [])


@contextmanager
def _room() -> Iterator[None]:
    """Syntax trees are deep, and are millions of objects that stay until the end."""
    depth, collects = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(depth, _STACK))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        if not gc.get_freeze_count():
            # This makes them old at no cost. As young ones, they would all be searched at once.
            gc.freeze()
            gc.unfreeze()
        if collects:
            gc.enable()
