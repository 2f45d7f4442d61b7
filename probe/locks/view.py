"""The bounds at a lock's versions, and the drift between two locks."""

from dataclasses import replace
from textwrap import shorten

from probe.locks.results import LockComparison, LockedReading, Pinned
from probe.report import phrases
from probe.report.blocks import Block, Entries, Heading, Line, Paragraph, Span, Table, code, view
from probe.report.entries import reading_entry
from probe.watch.results import Change
from probe.watch.view import change_blocks, headline_blocks, meaning_blocks, only_moved, verdict


@view.register
def pinned(result: Pinned) -> list[Block]:
    blocks: list[Block] = [Paragraph(_summary(result)), *_left_out(result)]
    blocks += change_blocks(result.changes) + meaning_blocks(result.meanings)
    for package in result.packages:
        entries = [reading_entry(one, result.allowance(package, one.id)) for one in package.facts]
        blocks += [Heading(f"{package.package} {package.version}"), *_marker(package)]
        blocks.append(Entries(("Fact", phrases.DECLARED, "Where"), entries))
        blocks += _upgrade(result, package)
    if result.has_status("found"):
        blocks.append(Paragraph([Span(phrases.NOT_MEASURED, "quiet")]))
    return blocks


def _summary(result: Pinned) -> Line:
    lead: Line = [Span("Incomplete", "bad"), ": "] if result.incomplete else []
    if not result.packages:
        said = ": no watched package was read." if result.errors else " holds no watched package."
        return [*lead, code(result.lock), said]
    read = phrases.count(len({each.package for each in result.packages}), "watched package")
    sure = [each for each in result.changes if each.drift]
    doubts = len(result.changes) - len(sure)
    if sure:
        names = ", ".join(dict.fromkeys(each.package for each in sure))
        upgrade = f"An upgrade would change {phrases.count(len(sure), 'default')}: {names}."
        upgrade += f" It may change {doubts} more." if doubts else ""
    elif doubts or result.incomplete:
        upgrade = "That an upgrade would change a default cannot be ruled out."
    else:
        upgrade = "An upgrade would change none of their watched defaults."
    return [*lead, f"Read {read} of ", code(result.lock), f". {upgrade}", *_not_compared(result)]


@view.register
def between_locks(result: LockComparison) -> list[Block]:
    title = Paragraph(["From ", code(result.against), " to ", code(result.lock)])
    markers = [block for package in result.packages for block in _marker(package)]
    moved = [change for change in result.changes if only_moved(change)]
    news = [change for change in result.changes if change not in (*moved, *result.passed)]
    return [
        Paragraph([*_verdict(result), *_not_compared(result)]),
        title,
        *_left_out(result),
        *change_blocks(tuple(news)),
        *([Paragraph("These only got tighter, and pass:")] if result.passed else []),
        *change_blocks(result.passed),
        *meaning_blocks(result.meanings),
        *_moved(moved),
        *headline_blocks(result),
        *markers,
    ]


def _moved(changes: list[Change]) -> list[Block]:
    """In an upgrade nearly every fact moves, so these get a row a package."""
    facts: dict[str, list[str]] = {}
    for change in changes:
        releases = f"{change.package} {change.old_version} -> {change.new_version}"
        facts.setdefault(releases, []).append(phrases.setting(change.new_reading))
    rows = [(releases, ", ".join(names)) for releases, names in facts.items()]
    return (
        [Heading("Moved, with the same value"), Table(("Releases", "Facts"), rows)] if rows else []
    )


def _verdict(result: LockComparison) -> Line:
    failing = tuple(change for change in result.changes if change not in result.passed)
    tighter = f" Passed as only tighter: {phrases.count(len(result.passed), 'fact')}."
    if result.incomplete or result.has_finding:
        return [*verdict(replace(result, changes=failing)), tighter if result.passed else ""]
    if not result.compared:
        return ["Neither lock holds a watched package."]
    packages = f" in {phrases.count(len(result.compared), 'package')}."
    if result.passed:
        return [Span("Nothing looser", "good"), packages, tighter]
    return [Span("No drift", "good"), packages]


def _not_compared(result: Pinned | LockComparison) -> Line:
    names = ", ".join(dict.fromkeys(each.package for each in result.skipped))
    return [" ", Span("Not compared", "warning"), f": {names} (skipped)."] if names else []


def _marker(package: LockedReading) -> list[Block]:
    if not package.marker:
        return []
    # uv lists every platform and Python that it resolved for, which can fill a screen.
    marker = shorten(package.marker, 200, placeholder=" ... (--format json has the rest)")
    return [Paragraph([f"{package.package} {package.version} applies when ", code(marker)])]


def _upgrade(result: Pinned, package: LockedReading) -> list[Block]:
    current = next((each for each in result.current if each.package == package.package), None)
    if current is None:
        return []
    if current.version == package.version:
        return [Paragraph("This is the current release.")]
    differs = any(
        (change.package, change.old_version) == (package.package, package.version)
        for change in result.changes
    )
    said = "differs, as above" if differs else "has the same values"
    return [Paragraph(f"The current release, {current.version}, {said}.")]


def _left_out(result: Pinned | LockComparison) -> list[Block]:
    return [
        Paragraph(
            [
                Span("Skipped", "warning"),
                f" {each.package} in {each.lock}: {each.reason}",
                f" (when {each.marker})." if each.marker else ".",
            ]
        )
        for each in dict.fromkeys(result.skipped)
    ]
