"""index.html. Each section is a template of its own, which `index.html.j2` includes."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.measure import outcomes
from probe.model.facts import Target
from probe.publish.formats import JsonFeed, Ledger, MeasuredFile, PackageFile
from probe.publish.json_feed import DESCRIPTION
from probe.publish.ledger import row_id
from probe.publish.measured import CLAIMED
from probe.publish.page import calls, search
from probe.publish.page.lookup import lookup
from probe.publish.page.timeline import charts
from probe.report import entries, phrases
from probe.report.blocks import spans
from probe.report.escaping import visible
from probe.watch.span_view import fact_answer, redefined, span_releases, start_of, unread


def page(
    ledger: Ledger,
    packages: Sequence[PackageFile],
    feed: JsonFeed,
    measured: MeasuredFile,
    targets: Mapping[str, Target],
    repository: str | None,
) -> str:
    loops = calls.loops(measured.packages)
    terms = {
        key: each
        for package in packages
        for key, each in search.terms(package, targets[package.package], loops).items()
    }
    used = {bound for each in terms.values() for bound in each.bounds}
    template = _environment().get_template("index.html.j2")
    return template.render(
        ledger=ledger,
        packages=packages,
        feed=feed,
        measured=measured,
        description=DESCRIPTION,
        loops=loops,
        rows={row.id: row for row in ledger.facts},
        histories={
            row_id(package.package, fact.id): fact
            for package in packages
            for fact in package.history
        },
        titles={name: target.title for name, target in targets.items()}
        | {package.package: package.title for package in packages},
        charts=[chart for package in packages for chart in charts(package)],
        lookups={each.package: lookup(each, targets[each.package]) for each in packages},
        terms=terms,
        bounds={bound: label for bound, label in search.BOUNDS.items() if bound in used},
        repository=repository,
        # probe is on no index, where its name is someone else's.
        install=shlex.join(["pip", "install", f"git+{repository}" if repository else "."]),
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("probe.publish.page"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"day": _day, "file_name": canonicalize_name}
    environment.globals |= {
        "claimed": CLAIMED,
        "is_later": lambda one, other: Version(one) > Version(other),
        "outcomes": outcomes,
        "phrases": phrases,
        "row_id": row_id,
        "sentence": lambda text: spans(entries.sentence(text)),
        "fact_answer": fact_answer,
        "redefined": redefined,
        "span_releases": span_releases,
        "start_of": start_of,
        "unread": unread,
        "width": calls.width,
    }
    return environment


def _shown(item: object) -> object:
    return visible(item) if isinstance(item, str) and not isinstance(item, Markup) else item


def _day(text: str) -> str:
    # Not strftime, whose month names follow the locale.
    _, month, day, _, year = date.fromisoformat(text).ctime().split()
    return f"{day} {month} {year}"
