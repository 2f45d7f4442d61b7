"""`feed`: publishing the snapshots."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from probe.catalog import load_targets
from probe.errors import InputError, StoreError
from probe.files import read_text
from probe.measure import stored
from probe.model.results import Failure
from probe.publish.bundle import bundle
from probe.publish.folder import publish
from probe.publish.formats import Ledger, MeasuredFile
from probe.publish.ledger import Check, as_described, package_file
from probe.publish.measured import measured_package, measured_rows
from probe.read import allowances
from probe.settings import Settings
from probe.store import days
from probe.store.file import StoredFile
from probe.store.folder import Store, open_store
from probe.watch import history_file, snapshot_file
from probe.watch.results import Comparison, Written


def feed(
    out: str | os.PathLike[str],
    *,
    base_url: str | None = None,
    checked: str | os.PathLike[str] | None = None,
    repository: str | None = None,
    settings: Settings | None = None,
) -> Written:
    """Write the feeds and the page.

    `checked` is a file of today's `probe diff --format json`. `repository` is where probe itself
    is hosted, for the page's install line.
    """
    settings = settings or Settings()
    base = _address("--base-url", base_url, "https://pages.example/defaults/")
    base = base and f"{base}/"
    repository = _address("--repository", repository, "https://git.example/owner/probe")
    check = None if checked is None else Check(days.today(), _load_diff(Path(checked)))
    store = open_store(settings)
    packages, errors = [], []
    names = load_targets(settings)
    notes: list[str] = []

    def note(package: str, message: str) -> None:
        notes.append(f"{package}: {message}")

    for name, target in names.items():
        try:
            if not ((snapshot := snapshot_file.file(store, name).load()) and snapshot.facts):
                raise StoreError(f"{name} has no snapshot yet; `probe snapshot` writes one")
            history = history_file.load(store, name)
            history.start_at(target.history_from)
            snapshot = as_described(snapshot, target)
            current = [one for one in snapshot.facts if not snapshot.kept_from(one.id)]
            allowed = allowances.of_package(settings, target, snapshot.version, current, note)
            packages.append(package_file(settings, target, snapshot, history, allowed, check, base))
        except StoreError as error:
            errors.append(Failure(name, str(error)))
    if not packages:
        return Written(errors=tuple(errors))
    rows = tuple(row for package in packages for row in package.facts)
    counted, unreadable = _measurements(store, names)
    ledger = Ledger(
        checked=min(row.checked for row in rows),
        not_confirmed=tuple(dict.fromkeys(row.package for row in rows if row.stale)) or None,
        facts=(*rows, *(row for one in counted.packages for row in measured_rows(one, base))),
        # The full messages name local paths.
        errors=tuple(Failure(error.package, "no usable snapshot") for error in errors),
    )
    errors += unreadable
    files = bundle(ledger, packages, counted, names, base, repository)
    written = publish(Path(out), files, prune=not errors)
    return Written(written=tuple(written), errors=tuple(errors), notes=tuple(notes) or None)


def _measurements(store: Store, names: Iterable[str]) -> tuple[MeasuredFile, list[Failure]]:
    packages, errors = [], []
    for name in names:
        try:
            if record := stored.file(store, name).load():
                packages.append(measured_package(record))
        except StoreError as error:
            errors.append(Failure(name, str(error)))
    public = tuple(Failure(error.package, "no usable measurement") for error in errors)
    return MeasuredFile(packages=tuple(packages), errors=public), errors


def _address(option: str, url: str | None, example: str) -> str:
    if not url:
        return ""
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise InputError(
            f"{option} must be an address such as {example}, without a login, query or fragment"
        )
    return url.rstrip("/")


def _load_diff(path: Path) -> Comparison:
    text = read_text(path)
    try:
        data = json.loads(text)
        needed = {key: data[key] for key in ("format", "errors", "changes")}
        needed["packages"] = data.get("packages", [])
        needed["not_current"] = data.get("not_current")
        if "lock" in data:
            raise ValueError("it is of a lock's releases")
        return StoredFile(path, Comparison).parse(json.dumps(needed))
    except (ValueError, KeyError, TypeError, RecursionError, StoreError) as error:
        raise InputError(f"{path}: is not the output of `probe diff --format json`") from error
