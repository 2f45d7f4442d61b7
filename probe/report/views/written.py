"""The files that `snapshot` and `init` wrote."""

from probe.model.results import Written
from probe.report.blocks import Block, Paragraph, Span, Table, code, view
from probe.report.phrases import count


@view.register
def written(result: Written) -> list[Block]:
    blocks: list[Block] = []
    if result.packages:
        rows = [
            (one.package, one.version, count(len(one.facts), "fact")) for one in result.packages
        ]
        blocks.append(Table(("Package", "Release", "Read"), rows))
    if result.written:
        blocks.append(Table(("Written",), [[[code(path)]] for path in result.written]))
    outcome = (
        f"Wrote {count(len(result.written), 'file')}." if result.written else "No file changed."
    )
    if result.incomplete:
        return [*blocks, Paragraph([Span("Incomplete", "bad"), f". {outcome}"])]
    return [*blocks, Paragraph(outcome)]
