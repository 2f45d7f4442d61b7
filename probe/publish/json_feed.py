"""Every change of a default or of its meaning, as a JSON Feed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from packaging.version import Version

from probe.publish.formats import Item, JsonFeed, Ledger, PackageFile, Shift, ShiftKind
from probe.publish.ledger import row_id, row_url
from probe.publish.sentences import clause, plain
from probe.watch.span_view import fact_answer, redefined, start_of
from probe.watch.spans import FactHistory, Redefinition, ValueSpan

TITLE = "Agent framework defaults"
DESCRIPTION = "The defaults that stop each agent framework's loop, read from its published wheels."


@dataclass(frozen=True)
class _Step:
    """From one reading of a fact to the next."""

    old: ValueSpan
    new: ValueSpan
    meaning: Redefinition | None


def json_feed(ledger: Ledger, packages: Sequence[PackageFile], base_url: str) -> JsonFeed:
    items = [
        _item(package, fact, step, base_url)
        for package in packages
        for fact in package.history
        for step in _steps(fact)
        if "unresolved" not in (step.old.status, step.new.status)
    ]
    items = sorted(_numbered(items), key=_age, reverse=True)
    return JsonFeed(
        version="https://jsonfeed.org/version/1.1",
        title=TITLE,
        description=f"{DESCRIPTION} {_checked(ledger)}",
        home_page_url=base_url or None,
        feed_url=f"{base_url}feed.json" if base_url else None,
        items=tuple(items),
    )


def _checked(ledger: Ledger) -> str:
    """A quiet feed looks like a dead one."""
    later = " or later" if ledger.newest > ledger.checked else ""
    lacking = [*(ledger.not_confirmed or ()), *(str(error.package) for error in ledger.errors)]
    rest = f" Not confirmed: {', '.join(lacking)}." if lacking else ""
    return f"Last checked {ledger.checked}{later}.{rest}"


def _steps(fact: FactHistory) -> Iterator[_Step]:
    """A release that changes both the value and its meaning makes one step."""
    meanings = {change.release: change for change in fact.meanings or ()}
    for old, new in pairwise(fact.spans):
        if old.answer != new.answer:
            yield _Step(old, new, None if new.dependency else meanings.pop(new.first, None))
    for change in meanings.values():
        old, new = fact.spans_at(change.previous_release)[-1], fact.spans_at(change.release)[0]
        yield _Step(
            replace(old, last=change.previous_release),
            replace(new, first=change.release, uploaded=change.uploaded, dependency=None),
            change,
        )


def _numbered(items: list[Item]) -> Iterator[Item]:
    """A release of a dependency that is yanked and restored brings its change twice."""
    seen: Counter[str] = Counter()
    for item in items:
        seen[item.id] += 1
        yield replace(item, id=f"{item.id}~{seen[item.id]}") if seen[item.id] > 1 else item


def _age(item: Item) -> tuple[str, Version, Version]:
    shift = item.shift
    later = shift.dependency.version if shift.dependency else "0"
    return item.date_published or "", Version(shift.release), Version(later)


def _kind(old: ValueSpan, new: ValueSpan) -> ShiftKind:
    if old.answer == new.answer:
        return "meaning"
    if old.status != new.status:
        return "added" if old.status == "absent" else "removed"
    return "value" if old.answer.surely_differs(new.answer) else "possible"


def _item(package: PackageFile, fact: FactHistory, step: _Step, base_url: str) -> Item:
    old, new = step.old, step.new
    before, after = fact_answer(fact, old, old.last), fact_answer(fact, new, new.first)
    anchor = row_id(package.package, fact.id)
    start = start_of(new.first, new.dependency)
    cause = f"+{new.dependency.package}@{new.dependency.version}" if new.dependency else ""
    meaning, before_it = fact.meaning_at(new.first), fact.meaning_at(old.last)
    name, earlier = ((each and each.name) or fact.id for each in (meaning, before_it))
    setting = f"{name} of {meaning.entry}" if meaning and name != fact.id else name
    was = before if earlier == name or old.status == "absent" else f"{before} (as {earlier})"
    text = f"{setting} was {was} in {package.title} {old.last}, and is {after} in {start}."
    headline = f"{setting} goes from {before} to {after}"
    kind = _kind(old, new)
    if fact.statement:
        headline = f"{after} ({setting})"
        now, then = (clause(fact.statement, span.status) for span in (new, old))
        text = f"In {package.title} {start}, {now} ({setting}). In {old.last}, {then}."
    if kind == "possible":
        headline = f"{setting} may have changed"
        text += " The code that may replace it differs, so a change cannot be ruled out."
    if step.meaning:
        if kind == "meaning":
            headline, cause = f"{setting} {redefined(step.meaning)}", ":meaning"
            text = f"From {package.title} {old.last} to {start}, {headline}."
        elif step.meaning.previous_release != old.last:
            text += f" It last had a default in {step.meaning.previous_release}."
        text = " ".join([text, *map(plain, step.meaning.differences)])
    if isinstance(old.value, list) and isinstance(new.value, list):
        for verb, one, other in (
            ("Added", new.value, old.value),
            ("Removed", old.value, new.value),
        ):
            if names := [name for name in one if name not in other]:
                text += f" {verb}: {', '.join(names)}."
    return Item(
        id=f"{anchor}@{new.first}{cause}",
        title=f"{package.title} {start}: {headline}",
        content_text=text,
        tags=(package.package, fact.id),
        url=row_url(anchor, base_url) if base_url else None,
        date_published=f"{new.uploaded}T00:00:00Z" if new.uploaded else None,
        _probe=Shift(
            kind=kind,
            package=package.package,
            fact=fact.id,
            name=name,
            release=new.first,
            previous_release=old.last,
            uploaded=new.uploaded,
            old_status=old.status,
            new_status=new.status,
            old=old.value,
            new=new.value,
            old_display=fact_answer(fact, old, old.last, unit=False),
            new_display=after,
            dependency=new.dependency,
            meaning=step.meaning,
        ),
    )
