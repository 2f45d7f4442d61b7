"""What a drift does to the marked claims of the repository, as a section of the report."""

from collections.abc import Sequence
from typing import Literal

from probe.automation.tracked import claim_files
from probe.claims.check import check
from probe.claims.results import Checked, Claim, Unjudged
from probe.claims.truth import NONE_DECLARED, is_open, is_true
from probe.errors import ProbeError
from probe.model.readings import Answer, Reading
from probe.read.allowances import allowed
from probe.report import markdown, phrases
from probe.report.blocks import Block, Heading, Line, Paragraph, Table, code
from probe.settings import Settings
from probe.watch.results import Change, Comparison

Effect = Literal["broken", "outdated", "reread", "before", "holds", "unknown"]
Row = list[Line]

_TITLE = Heading("Marked claims in this repository")
_CHANGED = ("Where", "Fact", "Claimed", "Old", "New")
_LISTS: dict[Effect, tuple[str, tuple[str, ...]]] = {
    "broken": ("Wrong because of this drift:", _CHANGED),
    "outdated": ("Still true of the release that they name, but now outdated:", _CHANGED),
    "reread": ("Still true as values, but read the sentences around them:", ("Where", "Why")),
    "unknown": ("Not checked:", ("Where", "Why")),
    "before": ("Wrong or outdated for another reason than this drift:", ("Where", "Why")),
}


def section(result: Comparison, settings: Settings, pathspecs: Sequence[str]) -> str:
    """Markdown. A failure here is said in it, and does not hold up the pull request."""
    try:
        files, unseen, seen = claim_files(pathspecs)
        # Strict, or a pinned claim would hold when the current release cannot be read.
        checked = check(*files, strict=True, settings=settings) if files else Checked()
    except ProbeError as error:
        return markdown.write([_TITLE, Paragraph(f"The claims were not checked: {error}")])
    rows: dict[Effect, list[Row]] = {effect: [] for effect in (*_LISTS, "holds")}
    for claim in checked.claims:
        effect, cells = _effect(claim, result)
        rows[effect].append([[code(f"{claim.source}:{claim.line}")], *cells])
    judged = len(checked.claims) - len(rows["unknown"])
    for each in (*_failed(checked), *unseen):
        rows["unknown"].append([[code(each.source)], each.reason])
    blocks: list[Block] = [_TITLE, Paragraph(_summary(rows, judged, seen))]
    for effect, (lead, headers) in _LISTS.items():
        if rows[effect]:
            blocks += [Paragraph(lead), Table(headers, rows[effect])]
    if examples := [f"{each.source}:{each.line}" for each in checked.skipped if each.line]:
        where = ", ".join(examples)
        blocks.append(
            Paragraph(["Markers in code are examples, and were not judged: ", code(where)])
        )
    return markdown.write(blocks)


def _failed(checked: Checked) -> list[Unjudged]:
    """The files that gave no claim, unless that is because their markers are all examples."""
    with_examples = {each.source for each in checked.skipped if each.line}
    return [each for each in checked.skipped if each.source not in with_examples]


def _effect(claim: Claim, result: Comparison) -> tuple[Effect, list[Line]]:
    if claim.verdict == "unchecked":
        return "unknown", [claim.message]
    fact = (claim.package, claim.fact)
    change = next((each for each in result.changes if (each.package, each.fact) == fact), None)
    if claim.verdict == "holds":
        is_doubted = change and change.kind == "unresolved"
        is_reworked = any((each.package, each.fact) == fact for each in result.reworked or ())
        if claim.past or not (is_doubted or is_reworked):
            return "holds", []
        why = "is unresolved against the snapshot" if is_doubted else "is enforced by other code"
        return "reread", [f"{claim.package} {claim.fact} {why}"]
    # What a named release had does not change.
    if claim.verdict == "wrong" and claim.version:
        return "before", [claim.message]
    if doubt := _doubt(claim, change, result):
        return "unknown", [f"it is {claim.verdict}, but {doubt}: {claim.message}"]
    if not (change and change.old_reading):
        return "before", [claim.message]
    old, new = change.old_reading, change.new_reading
    # A result gives None both for that value and for the words "none declared", which say more.
    meant = (None, NONE_DECLARED) if claim.claimed is None else (claim.claimed,)
    before, now = (_as_claimed(claim, each, result) for each in (old, new))
    undated = f"it is {claim.verdict}, and may have been before: {claim.message}"
    if not (before and now):
        return "unknown", [undated]
    held = {is_true(each, before) for each in meant if not is_true(each, now)}
    if len(held) > 1:
        return "unknown", [undated]
    if True not in held:
        return "before", [claim.message]
    named = f"{claim.package} {claim.version}" if claim.version else claim.package
    return "broken" if claim.verdict == "wrong" else "outdated", [
        f"{named}: {phrases.setting(new)}",
        phrases.value(claim.claimed) + (" model calls" if claim.calls else ""),
        phrases.answer(old),
        phrases.answer(new),
    ]


def _as_claimed(claim: Claim, reading: Reading, result: Comparison) -> Answer | None:
    """In the claim's unit, which may be model calls. None when those cannot be told."""
    if not claim.calls:
        return reading.answer
    own = (each for each in result.allows or () if each.package == claim.package)
    rule = next((each.rule for each in own if each.fact == claim.fact), None)
    limit = reading.answer.applied
    return Answer("found", allowed(rule, limit)) if rule and type(limit) is int else None


def _doubt(claim: Claim, change: Change | None, result: Comparison) -> str | None:
    """Why it cannot be told whether a claim that fails today held before."""
    compared = {each.package: each.version for each in result.packages}
    failed = {each.package for each in result.errors}
    if claim.package not in compared or (claim.package in failed and not change):
        return "its package was not compared with the snapshot"
    if not claim.version and claim.release != compared[claim.package]:
        return "of another release than the one compared"
    if change and (not change.old_reading or is_open(claim.claimed, change.old_reading.answer)):
        return "the snapshot does not tell whether it held"
    return None


def _summary(rows: dict[Effect, list[Row]], judged: int, seen: int) -> str:
    broken, outdated, unknown = (len(rows[each]) for each in ("broken", "outdated", "unknown"))
    among = f"Looked in {phrases.count(seen, 'tracked file')}; unmarked prose is not checked."
    if not judged:
        return f"No marked claim {'could be checked' if unknown else 'was found'}. {among}"
    said = f"This drift breaks {broken or 'none'} of the {phrases.count(judged, 'claim')} checked"
    said += f", and outdates {outdated}." if outdated else "."
    said += f" Read {len(rows['reread'])} again." if rows["reread"] else ""
    said += f" It may break what is not checked ({unknown} below)." if unknown else ""
    return f"{said} {among}"
