"""Where the cache is, and what it holds."""

from probe.fetch.cache_usage import CacheUsage
from probe.report.blocks import Block, Paragraph, Span, Table, code, view


@view.register
def cache(result: CacheUsage) -> list[Block]:
    rows = [(each.kind, str(each.entries), _size(each.bytes)) for each in result.kinds]
    total = f"{_size(result.bytes)} in all; the limit is {_size(result.limit)}."
    if result.freed is not None:
        total = f"Removed {_size(result.freed)}. {total}"
    return [
        Paragraph(["The cache is in ", code(result.folder)]),
        Table(("Kind", "Entries", "Size"), rows),
        Paragraph([Span("Incomplete", "bad"), f". {total}"] if result.incomplete else total),
    ]


def _size(count: int) -> str:
    for power, unit in ((4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if count >= 1024**power:
            return f"{count / 1024**power:.1f} {unit}"
    return f"{count} B"
