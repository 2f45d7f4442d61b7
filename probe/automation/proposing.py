"""Keeping one pull request in step with the drift, and otherwise keeping quiet."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from probe import limits
from probe.automation.branch import Branch
from probe.automation.proposal import REFRESH_TITLE, Proposal
from probe.automation.runner import cut
from probe.errors import ProbeError
from probe.programs import run

# Matched at the very start of a body, where no text from a wheel can stand.
_MARK = re.compile(r"<!-- probe: ([0-9a-f ]+) -->")
_INTRO = "Merging accepts these readings as the snapshots. Closing declines them.\n"
_PARTIAL = "**Not everything could be checked.** What failed keeps its last reading.\n"
# Text from a draft or a wheel is escaped, so it cannot start a line with either comment.
_CLAIMS = re.compile(r"^<!-- claims -->\n.*?^<!-- /claims -->\n", re.MULTILINE | re.DOTALL)
_FORBIDDEN = "not permitted to create"


@dataclass(frozen=True)
class PullRequest:
    number: str
    state: str
    created: datetime
    base: str
    drift: frozenset[str]
    body: str


def propose(proposal: Proposal, branch: Branch, base: str) -> str:
    """Open, update or close the pull request. Says what was done."""
    pulls = _pulls(branch, base)
    last = pulls[0] if pulls else None
    opened = last if last and last.state == "OPEN" else None
    # A refresh since then does not undo that a drift was declined.
    asked = next((pull for pull in pulls if pull.drift), None)
    if asked and asked.state != "MERGED" and _covers(asked, proposal):
        if asked is opened:
            return _update_claims(asked, proposal)
        if not (proposal.complete and _wants_refresh(proposal, last)):
            return f"This drift was declined in pull request {asked.number}."
        return _publish(_without_drift(proposal, asked), opened, branch, base)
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
        if not (proposal.files and _wants_refresh(proposal, last)):
            return "Nothing to propose."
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
    if not proposal.refresh_due:
        return False
    if last and last.state == "OPEN":
        return last.base != proposal.base
    return not last or datetime.now(UTC) - last.created >= timedelta(days=limits.REFRESH_DAYS)


def _without_drift(proposal: Proposal, declined: PullRequest) -> Proposal:
    """The refresh of the other packages. Even an empty one is activity, which a schedule needs."""
    files = {n: text for n, text in proposal.files.items() if n not in proposal.drifted_files}
    report = f"The packages whose drift was declined in #{declined.number} are left out. "
    report += (
        "The others have the same values as before.\n"
        if files
        else "No other has a new release, so the commit is empty. Merging keeps the schedule on.\n"
    )
    title = REFRESH_TITLE if files else "Refresh the watch: keep its schedule on"
    changed = {"title": title, "verdict": report, "report": "", "claims": ""}
    return proposal.model_copy(update={**changed, "drift": [], "files": files})


def _update_claims(opened: PullRequest, proposal: Proposal) -> str:
    """Drafts change while a drift waits. The rest of the body is of the branch, and stays."""
    body = _CLAIMS.sub(lambda _: _claims(proposal), opened.body, count=1)
    if body == opened.body or not proposal.complete:
        return f"Pull request {opened.number} already has this drift."
    stdin = cut(body, limits.PULL_REQUEST_BYTES)
    run("gh", "pr", "edit", opened.number, "--body-file", "-", stdin=stdin)
    return f"Updated the claims in pull request {opened.number}."


def _pulls(branch: Branch, base: str) -> list[PullRequest]:
    """The open one first, then the newest."""
    fields = "number,state,createdAt,body,isCrossRepository"
    options = ("--head", branch.name, "--base", base, "--state", "all", "--json", fields)
    rows = json.loads(run("gh", "pr", "list", *options, "--limit", "200"))
    # Anyone can open a pull request from a fork's branch of the same name.
    own = [row for row in rows if not row["isCrossRepository"]]
    own.sort(key=lambda row: (row["state"] == "OPEN", row["number"]), reverse=True)
    return list(map(_pull, own))


def _pull(row: dict[str, Any]) -> PullRequest:
    mark = _MARK.match(row["body"])
    digest, *drift = mark[1].split(" ") if mark else [""]
    created = datetime.fromisoformat(row["createdAt"])
    # An edit in the browser saves CRLF.
    body = row["body"].replace("\r\n", "\n")
    return PullRequest(str(row["number"]), row["state"], created, digest, frozenset(drift), body)


def _claims(proposal: Proposal) -> str:
    if not proposal.claims:
        return ""
    section = cut(proposal.claims, limits.PULL_REQUEST_BYTES // 2)
    return f"<!-- claims -->\n{section}\n<!-- /claims -->\n"


def _body(proposal: Proposal) -> str:
    mark = f"<!-- probe: {' '.join([proposal.base, *proposal.drift])} -->\n"
    parts = [
        mark,
        proposal.verdict,
        _INTRO,
        "" if proposal.complete else _PARTIAL,
        _claims(proposal),
        proposal.report,
    ]
    return cut("\n".join(filter(None, parts)), limits.PULL_REQUEST_BYTES)


def _publish(proposal: Proposal, opened: PullRequest | None, branch: Branch, base: str) -> str:
    if opened:
        branch.refuse_to_lose_work()
    branch.replace(proposal.files, proposal.title)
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
