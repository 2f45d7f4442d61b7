"""A scan as SARIF 2.1.0, which code scanning services and editors read."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote

from probe.model.results import Result
from probe.project_files import repository_of
from probe.report.escaping import visible
from probe.report.render import failure_text
from probe.usage import view
from probe.usage.paths import shown
from probe.usage.results import (
    DOUBTS,
    CodePlace,
    Entry,
    LimitChange,
    LimitSite,
    ModelCycle,
    Rule,
    Scan,
)
from probe.usage.rules import RULES, RuleText

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_TO_IGNORE = "To accept it, write `# probe: ignore[{}] REASON` on the line, or above it."


def sarif(result: Result) -> dict[str, Any]:
    rules = [_rule(name, text) for name, text in RULES.items()]
    tool = {"name": "probe", "version": version("framework-defaults-probe"), "rules": rules}
    run = {"tool": {"driver": tool}, "invocations": [_invocation(result)]}
    # An empty list says that the tool looked and found nothing, so a failed run has none.
    if isinstance(result, Scan):
        run["results"] = list(_results(result))
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(name: str, text: RuleText) -> dict[str, Any]:
    advice = f"{text.advice} {_TO_IGNORE.format(name)}" if name in get_args(Rule) else text.advice
    return {
        "id": name,
        "shortDescription": {"text": f"{text.title}."},
        "fullDescription": {"text": text.description},
        "help": {"text": advice, "markdown": advice},
        "defaultConfiguration": {"level": "warning" if name in DOUBTS else "error"},
    }


def _invocation(result: Result) -> dict[str, Any]:
    skipped = result.skipped if isinstance(result, Scan) else ()
    assumed = [view.assumptions(result)] if isinstance(result, Scan) else []
    notices = [
        *(("error", failure_text(each)) for each in result.errors),
        *(("warning", f"Skipped {each.file}: {each.reason}") for each in skipped),
        *(("note", each) for each in (*(result.notes or ()), *assumed)),
    ]
    return {
        "executionSuccessful": not (result.errors or skipped),
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notices
        ],
    }


def _results(scan: Scan) -> Iterator[dict[str, Any]]:
    """GitHub opens an alert even for a suppressed result, so what is let pass is left out."""
    seen: Counter[tuple[str, ...]] = Counter()
    failing = [each for each in scan.judged if each.fails]
    found: list[LimitSite | ModelCycle | Entry | LimitChange] = [*failing, *scan.changes]
    for each in found:
        if isinstance(each, LimitChange):
            rule, level = "changed-limit", "note" if each.passed else "error"
            key = (_uri(each), rule, each.package, each.fact)
        else:
            rule, level = str(each.rule), "error" if each.finding else "warning"
            key = (_uri(each), rule, each.name, each.about)
        seen[key] += 1
        # As in a baseline, no line has a part in it. GitHub reads a fingerprint of this name only.
        digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:16]
        result: dict[str, Any] = {
            "ruleId": rule,
            "ruleIndex": list(RULES).index(rule),
            "level": level,
            "message": _message(view.message(each, scan)),
            "locations": [_location(each)],
            "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[key]}"},
        }
        if isinstance(each, ModelCycle):
            call = _location(each.call) | {"id": 1, "message": {"text": "The model call"}}
            result["relatedLocations"] = [call]
            # GitHub shows a related location only where the message links to it.
            result["message"]["text"] += " See [the model call](1)."
        yield result


def _message(text: str) -> dict[str, str]:
    # Even in SARIF's plain text, `[a](b)` is a link and `{0}` is a placeholder.
    unlinked = re.sub(r"[\[\]\\]", r"\\\g<0>", visible(text))
    return {"text": unlinked.replace("{", "{{").replace("}", "}}")}


def _location(place: CodePlace) -> dict[str, Any]:
    file = {"uri": _uri(place)}
    return {"physicalLocation": {"artifactLocation": file, "region": {"startLine": place.line}}}


def _uri(place: CodePlace) -> str:
    """From the top of the working folder's repository, in which a submodule is a folder."""
    folder, name = os.path.split(place.file)
    path = Path(os.path.realpath(folder), name)
    tops = (repository_of(Path.cwd()), repository_of(path.parent))
    top = next((each for each in tops if each and path.is_relative_to(each)), None)
    return quote(shown(str(path), str(top)) if top else place.file, errors="surrogateescape")
