"""Publishing the snapshots as a feed and a page."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from probe.api.settings import Settings, load_targets, open_store
from probe.errors import InputError, StoreError
from probe.files import read_text
from probe.model.feed import Ledger
from probe.model.results import Comparison, Failure, Written
from probe.model.verification import MeasuredFile
from probe.track import histories, measured, stored
from probe.track.published import publish
from probe.track.snapshots import Store


def feed(
    out: str | os.PathLike[str],
    *,
    base_url: str | None = None,
    checked: str | os.PathLike[str] | None = None,
    settings: Settings | None = None,
) -> Written:
    """Write the feed and the page. `checked` is a file of today's `probe diff --format json`."""
    from probe.report.feed.bundle import bundle
    from probe.report.feed.ledger import Check, package_file
    from probe.report.feed.measured import measured_rows

    settings, base = settings or Settings(), _base(base_url)
    today = stored.today()
    check = None if checked is None else Check(today, _load_diff(Path(checked)))
    store = open_store(settings)
    packages, errors = [], []
    names = load_targets(settings)
    for name in names:
        try:
            if not ((snapshot := store.load(name)) and snapshot.facts):
                raise StoreError(f"{name} has no snapshot yet; `probe snapshot` writes one")
            packages.append(package_file(snapshot, histories.load(store, name), check, base))
        except StoreError as error:
            errors.append(Failure(name, str(error)))
    if not packages:
        return Written(errors=tuple(errors))
    rows = tuple(row for package in packages for row in package.facts)
    counted, unreadable = _measurements(store, names)
    ledger = Ledger(
        checked=today if check else max(row.checked for row in rows),
        facts=(*rows, *(row for one in counted.packages for row in measured_rows(one, base))),
        # The full messages name local paths.
        errors=tuple(Failure(error.package, "no usable snapshot") for error in errors),
    )
    errors += unreadable
    written = publish(Path(out), bundle(ledger, packages, counted, base), prune=not errors)
    return Written(written=tuple(written), errors=tuple(errors))


def _measurements(store: Store, names: Iterable[str]) -> tuple[MeasuredFile, list[Failure]]:
    from probe.report.feed.measured import measured_package

    packages, errors = [], []
    for name in names:
        try:
            if record := measured.load(store, name):
                packages.append(measured_package(record))
        except StoreError as error:
            errors.append(Failure(name, str(error)))
    public = tuple(Failure(error.package, "no usable measurement") for error in errors)
    return MeasuredFile(packages=tuple(packages), errors=public), errors


def _base(url: str | None) -> str:
    if not url:
        return ""
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise InputError(
            "--base-url must be an address such as https://pages.example/defaults/, "
            "without a login, query or fragment"
        )
    return url.rstrip("/") + "/"


def _load_diff(path: Path) -> Comparison:
    text = read_text(path)
    try:
        data = json.loads(text)
        needed = {key: data[key] for key in ("format", "errors", "changes")}
        needed["packages"] = data.get("packages", [])
        return stored.parse(path, json.dumps(needed), Comparison)
    except (ValueError, KeyError, TypeError, RecursionError, StoreError) as error:
        raise InputError(f"{path}: is not the output of `probe diff --format json`") from error
