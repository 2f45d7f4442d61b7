"""What a fact's history adds to a verdict, and what it cannot."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from packaging.version import Version

from probe import limits
from probe.claims.results import Claim
from probe.claims.truth import is_open, is_true
from probe.errors import ProbeError
from probe.model.facts import Fact, Target
from probe.model.readings import Answer, Value
from probe.read.workspace import Workspace
from probe.watch.history import timeline
from probe.watch.span_view import span_releases, start_of, unread
from probe.watch.spans import Since, ValueSpan, held_since


@dataclass(frozen=True)
class Background:
    spans: tuple[ValueSpan, ...] = ()
    unread_before: str | None = None
    problems: tuple[str, ...] = ()

    def true_of(self, claimed: Value) -> list[ValueSpan]:
        """Each unbroken stretch of releases, as one span."""
        groups = groupby(self.spans, lambda span: is_true(claimed, span.answer))
        runs = [list(group) for true, group in groups if true]
        return [replace(run[0], last=run[-1].last) for run in runs]

    def later_in(self, release: str) -> list[ValueSpan]:
        """What dependencies made of a release while it was current."""
        return [s for s in self.spans if s.dependency and Version(s.first) == Version(release)]

    def since(self, current: str, answer: Answer) -> Since | None:
        spans = [span for span in self.spans if Version(span.first) <= Version(current)]
        since = held_since(spans, answer)
        return since if since and not since.earliest else None

    def first_change(self, claimed: Value, release: str) -> ValueSpan | None:
        """Where a claim stopped being true, if every release from its own to there was read."""
        spans = [span for span in self.spans if Version(span.last) >= Version(release)]
        if not spans or Version(spans[0].first) > Version(release):
            return None
        for old, new in pairwise(spans):
            if is_open(claimed, old.answer) or is_open(claimed, new.answer):
                return None
            if is_true(claimed, old.answer) and not is_true(claimed, new.answer):
                return new
        return None

    def qualify(self, claim: Claim) -> Claim:
        """The claim, with what its history leaves out."""
        gaps = [span for span in self.spans if span.status == "unresolved"]
        said = [unread(self.unread_before)] if self.unread_before else []
        if gaps:
            said.append(f"not read or not known: {', '.join(map(span_releases, gaps))}")
        if self.problems:
            said.append(f"its history is incomplete: {self.problems[0]}")
        return replace(
            claim,
            message="; ".join([claim.message, *said]),
            unread_before=self.unread_before,
            not_known=tuple((span.first, span.last) for span in gaps) or None,
        )


def background(space: Workspace, target: Target, fact: Fact) -> Background:
    """It only explains a verdict, so it reads few releases, and its failure is no error."""
    try:
        found = timeline(space, target, [fact], most=limits.RELEASES_EXPLAINED)
    except ProbeError as error:
        return Background(problems=(str(error),))
    spans = found.facts[0].spans if found.facts else ()
    return Background(spans, found.unread_before, tuple(each.message for each in found.errors))


def began(span: ValueSpan) -> str:
    return start_of(span.first, span.dependency)
