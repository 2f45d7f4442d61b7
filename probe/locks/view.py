"""The bounds at a lock's versions, and the drift between two locks."""

from textwrap import shorten

from probe.locks.results import LockComparison, LockedReading, Pinned
from probe.report import phrases
from probe.report.blocks import Block, Entries, Heading, Paragraph, Span, code, view
from probe.report.entries import reading_entry
from probe.watch.view import change_blocks, comparison


@view.register
def pinned(result: Pinned) -> list[Block]:
    blocks: list[Block] = [Paragraph(["Locked in ", code(result.lock)])]
    for package in result.packages:
        entries = [reading_entry(reading) for reading in package.facts]
        blocks += [Heading(f"{package.package} {package.version}"), *_marker(package)]
        blocks.append(Entries(("Fact", phrases.DECLARED, "Where"), entries))
        blocks += _upgrade(result, package)
    blocks += _skipped(result)
    if not (result.packages or result.skipped or result.errors):
        blocks.append(Paragraph("It holds no watched package."))
    if result.has_status("found"):
        blocks.append(Paragraph([Span(phrases.NOT_MEASURED, "quiet")]))
    return blocks


@view.register
def between_locks(result: LockComparison) -> list[Block]:
    title = Paragraph(["From ", code(result.against), " to ", code(result.lock)])
    markers = [block for package in result.packages for block in _marker(package)]
    return [title, *markers, *_skipped(result), *comparison(result)]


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
    changes = tuple(
        change
        for change in result.changes
        if (change.package, change.old_version) == (package.package, package.version)
    )
    if changes:
        return [
            Paragraph(f"The current release, {current.version}, differs:"),
            *change_blocks(changes),
        ]
    if current.version == package.version:
        return [Paragraph("This is the current release.")]
    return [Paragraph(f"The current release, {current.version}, has the same values.")]


def _skipped(result: Pinned | LockComparison) -> list[Block]:
    return [
        Paragraph(
            [
                Span("Skipped", "warning"),
                f" {each.package} in {each.lock}: {each.reason}",
                f" (when {each.marker})." if each.marker else ".",
            ]
        )
        for each in result.skipped
    ]
