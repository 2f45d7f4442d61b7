"""One line a claim, which an editor can jump to."""

from collections import Counter

from probe.claims.results import Checked, Citation, Claim, Unjudged
from probe.report.blocks import Block, Paragraph, Tone, Verbatim, code, view

_TONES: dict[str, Tone] = {"wrong": "bad", "outdated": "warning", "unchecked": "warning"}


@view.register
def citation(result: Citation) -> list[Block]:
    return [Verbatim(f"{result.sentence}\n", markdown=f"{result.sentence}\n")]


@view.register
def checked(result: Checked) -> list[Block]:
    blocks: list[Block] = [
        Paragraph([code(_line(each), _TONES.get(_word(each), "plain"))]) for each in result.claims
    ]
    blocks += [Paragraph([code(_skipped(each), "warning")]) for each in result.skipped]
    tally = Counter([*map(_word, result.claims), *["skipped"] * len(result.skipped)])
    summary = ", ".join(f"{word}: {number}" for word, number in tally.items())
    return [*blocks, Paragraph(summary)] if blocks else []


def _skipped(item: Unjudged) -> str:
    place = item.source if item.line is None else f"{item.source}:{item.line}"
    return f"{place}: skipped: {item.reason}"


def _word(claim: Claim) -> str:
    return "fixed" if claim.fixed else claim.verdict


def _line(claim: Claim) -> str:
    name = f"{claim.id}: " if claim.id else ""
    return f"{claim.source}:{claim.line}: {_word(claim)}: {name}{claim.message}"
