"""Every file of a feed, by its path in the folder."""

from collections.abc import Mapping, Sequence

from packaging.utils import canonicalize_name

from probe.model.encoding import document, dumps, plain
from probe.model.facts import Target
from probe.publish.atom import atom
from probe.publish.formats import Badge, Ledger, MeasuredFile, PackageFile, Row
from probe.publish.json_feed import json_feed
from probe.publish.page.html import page
from probe.publish.schemas import schemas


def bundle(
    ledger: Ledger,
    packages: Sequence[PackageFile],
    measured: MeasuredFile,
    targets: Mapping[str, Target],
    base_url: str,
    repository: str | None,
) -> dict[str, str]:
    feed = json_feed(ledger, packages, base_url)
    data = {"facts.json": document(ledger), "feed.json": plain(feed)}
    if measured.packages or measured.errors:
        data["measured.json"] = document(measured)
    for package in packages:
        name = canonicalize_name(package.package)
        data[f"packages/{name}.json"] = document(package)
        data[f"badges/{name}.json"] = plain(_badge(*package.headlines))
    data |= {f"schemas/{name}.json": schema for name, schema in schemas().items()}
    files = {path: dumps(content) for path, content in data.items()}
    return files | {
        "feed.xml": atom(feed, packages, base_url),
        "index.html": page(ledger, packages, feed, measured, targets, repository),
    }


def _badge(row: Row, *others: Row) -> Badge:
    # A list of ways to stop would hide that none of them is on by default.
    is_unlimited = any(each.allows and each.allows.unlimited_for for each in others)
    shown = f"{row.display}, no default limit" if row.members and is_unlimited else row.display
    return Badge(
        schemaVersion=1,
        label=f"{row.package} {row.name}",
        message=f"{shown} (as of {row.checked})" if row.stale else shown,
        color="blue" if row.status == "found" and not row.stale else "orange",
    )
