"""One line a claim, which an editor can jump to."""

from collections import Counter

from probe.claims.results import Checked, Citation, Claim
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
    tally = Counter(map(_word, result.claims))
    summary = ", ".join(f"{word}: {number}" for word, number in tally.items())
    return [*blocks, Paragraph(summary)] if blocks else []


def _word(claim: Claim) -> str:
    return "fixed" if claim.fixed else claim.verdict


def _line(claim: Claim) -> str:
    name = f"{claim.id}: " if claim.id else ""
    return f"{claim.source}:{claim.line}: {_word(claim)}: {name}{claim.message}"
