"""Keeping one pull request in step with the drift, and otherwise keeping quiet."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from probe import limits
from probe.automation.branch import Branch
from probe.automation.programs import run
from probe.automation.proposal import Proposal
from probe.automation.runner import cut
from probe.errors import ProbeError

# Matched at the very start of a body, where no text from a wheel can stand.
_MARK = re.compile(r"<!-- probe: ([0-9a-f ]+) -->")
_INTRO = "Merging accepts these readings as the snapshots. Closing declines them.\n"
_PARTIAL = "**Not everything could be checked.** What failed keeps its last reading.\n"
_FORBIDDEN = "not permitted to create"


@dataclass(frozen=True)
class PullRequest:
    number: str
    state: str
    created: datetime
    base: str
    drift: frozenset[str]


def propose(proposal: Proposal, branch: Branch, base: str) -> str:
    """Open, update or close the pull request. Says what was done."""
    last = _last(branch, base)
    opened = last if last and last.state == "OPEN" else None
    if last and last.state != "MERGED" and _covers(last, proposal):
        return f"Pull request {last.number} already has this drift."
    if not (proposal.drift and proposal.files):
        if not proposal.complete:
            return "The check was incomplete, so nothing was changed."
        if opened and (opened.drift or not proposal.files):
            branch.refuse_to_lose_work()
            reason = "The current releases agree with the snapshots."
            # With no drift in its mark it does not count as declined, should the drift come back.
            run("gh", "pr", "edit", opened.number, "--body-file", "-", stdin=_body(proposal))
            run("gh", "pr", "close", opened.number, "--comment", reason)
            return f"Closed pull request {opened.number}. {reason}"
        if not _wants_refresh(proposal, last):
            return "Nothing to propose."
    if opened:
        branch.refuse_to_lose_work()
    branch.replace(proposal.files, proposal.title)
    return _publish(proposal, opened, branch, base)


def _covers(last: PullRequest, proposal: Proposal) -> bool:
    """Whether the drift is waiting in `last`, or was declined there."""
    drift = frozenset(proposal.drift)
    if not drift:
        return False
    if last.state == "OPEN" and last.base != proposal.base:
        return False
    # A package that was not checked today may still have the drift that it had.
    return drift == last.drift if proposal.complete else drift <= last.drift


def _wants_refresh(proposal: Proposal, last: PullRequest | None) -> bool:
    if not (proposal.files and proposal.refresh_due):
        return False
    if last and last.state == "OPEN":
        return last.base != proposal.base
    return not last or datetime.now(UTC) - last.created >= timedelta(days=limits.REFRESH_DAYS)


def _last(branch: Branch, base: str) -> PullRequest | None:
    fields = "number,state,createdAt,body,isCrossRepository"
    options = ("--head", branch.name, "--base", base, "--state", "all", "--json", fields)
    # Anyone can open a pull request from a fork's branch of the same name.
    own = [r for r in json.loads(run("gh", "pr", "list", *options)) if not r["isCrossRepository"]]
    if not own:
        return None
    row = max(own, key=lambda row: (row["state"] == "OPEN", row["number"]))
    mark = _MARK.match(row["body"])
    digest, *drift = mark[1].split(" ") if mark else [""]
    created = datetime.fromisoformat(row["createdAt"])
    return PullRequest(str(row["number"]), row["state"], created, digest, frozenset(drift))


def _body(proposal: Proposal) -> str:
    mark = f"<!-- probe: {' '.join([proposal.base, *proposal.drift])} -->\n"
    parts = [mark, _INTRO, *([] if proposal.complete else [_PARTIAL]), proposal.report]
    return cut("\n".join(parts), limits.PULL_REQUEST_BYTES)


def _publish(proposal: Proposal, opened: PullRequest | None, branch: Branch, base: str) -> str:
    body = _body(proposal)
    text = ("--title", proposal.title, "--body-file", "-")
    if opened:
        run("gh", "pr", "edit", opened.number, *text, stdin=body)
        return f"Updated pull request {opened.number}."
    try:
        url = run("gh", "pr", "create", "--head", branch.name, "--base", base, *text, stdin=body)
    except ProbeError as error:
        if _FORBIDDEN not in str(error):
            raise
        raise ProbeError(
            f"{error}; allow it under Settings > Actions > General > Workflow permissions"
        ) from error
    return f"Opened {url.strip()}"
