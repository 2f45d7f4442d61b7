"""Whether a site's limit is too high. That of a graph which ends by itself is never reached."""

from dataclasses import replace

from probe.report import phrases
from probe.usage.ceilings.graphs import GraphRun
from probe.usage.ceilings.runs import Runs
from probe.usage.graphs import ending
from probe.usage.sites.limits import RUNS_ON, Limit
from probe.usage.sites.routes import FoundSite


def weighed(runs: Runs, site: FoundSite, limit: Limit, max_calls: int) -> Limit:
    """A finding holds whatever else the site may run. A pass does not."""
    found = _weighed(runs, site, limit, max_calls)
    if found.calls and (uncounted := runs.uncounted(site)):
        found = replace(found, calls=None, reason=f"{found.reason}, but {uncounted[0]}")
    if limit.rival and found.rule:
        return replace(found, reason=f"{found.reason}; {limit.rival}")
    doubt = f"`{site.fact.name}` can't be told: {limit.rival}"
    return found.in_doubt(doubt) if limit.rival else found


def _weighed(runs: Runs, site: FoundSite, limit: Limit, max_calls: int) -> Limit:
    graphs = runs.graphs.of_site(site)
    if site.is_of_graph and any(graphs):
        limit = replace(limit, calls=runs.under(site, limit).number)
    if not (site.rivals or site.is_open) and (said := _why_unreached(graphs, max_calls)):
        rule = limit.rule if limit.rule == "misplaced-limit" else None
        return replace(limit, reason=f"{limit.reason.removesuffix(RUNS_ON)}; {said}", rule=rule)
    if limit.value is None or limit.runs_on or limit.is_budget:
        return limit
    reason, most = limit.reason, limit.calls or limit.value
    if site.is_of_graph and limit.calls:
        reason += f"; that allows {phrases.count(limit.calls, 'model call')}"
    if most <= max_calls:
        return replace(limit, reason=reason)
    doubts = [e.judgement.reason for e in graphs if e and e.judgement.verdict == "unclear"]
    if doubts and all(each and each.judgement.verdict != "uncovered" for each in graphs):
        reason += f", and its graph may not end sooner: {doubts[0]}"
        return replace(limit, reason=reason, rule=limit.rule or "unknown-limit")
    reason += f", so it can run on past {max_calls}"
    return replace(limit, reason=reason, rule=limit.rule or "high-limit")


def _why_unreached(graphs: list[GraphRun | None], max_steps: int) -> str | None:
    ended = [each for each in graphs if each and each.judgement.verdict in ("covered", "driven")]
    if not ended or len(ended) < len(graphs):
        return None
    cyclic = [each for each in ended if ending.cycles(each.graph)]
    if any(each.walks and (each.walks.depth or 0) > max_steps for each in cyclic):
        return None
    return "its graph ends by itself" if cyclic else "its graph has no cycle"
