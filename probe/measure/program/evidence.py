"""What a run shows of the program's tools."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from probe.measure.bench.conversations import Comeback
from probe.measure.bench.exchange import Request
from probe.measure.bench.scenarios import UNKNOWN_TOOL
from probe.measure.bench.script import is_finishing
from probe.measure.run.command import Seen, Trial

_START_LENGTH = 200
_FLAGS = {"ok": False, "success": False, "error": True, "is_error": True, "isError": True}
_ERROR = re.compile(
    r"(?i)^\W*(an? |tool |\d+ )?(\w*(error|exception)|traceback|validation error)s?\b"
    r"|^\W*(invalid|failed|tool (call |execution )?failed)\b"
)
# A working tool may say these too, as one that reads logs does.
_COMPLAINT = re.compile(
    r"(?i)\b(\w*error|\w*exception|invalid|unknown|unsupported|not found|no such|not exist|must be"
    r"|not (a )?(valid|allowed|supported|available|recogni[sz]ed)|failed to|could not|unable to)\b"
)

_NOT_PARSED = re.compile(
    r"(?i)(could not|couldn't|failed to|unable to) parse|pars(e|ing) (error|failed)|code parsing"
    r"|(invalid|unknown) (format|action|json|response|tool)|not (a )?valid (tool|action|json)"
)


def comebacks(seen: Seen) -> list[Comeback]:
    return [call.comeback for call in seen.log if call.comeback]


def was_understood(seen: Seen) -> bool:
    """Whether it came back after `--say` with anything but a complaint about the text's form."""
    # A prompt may warn of the same faults.
    usual = sum(len(_NOT_PARSED.findall(each.text)) for each in seen.log[0].request.messages[-1:])
    said = (each.message.text for each in comebacks(seen) if each.reply.kind == "say")
    return any(len(_NOT_PARSED.findall(text)) <= usual for text in said)


def tools_that_ran(runs: Iterable[Seen], trial: Trial) -> set[str]:
    ran = set()
    for seen in runs:
        for before, call in pairwise(seen.log):
            if not (result := call.comeback) or result.reply.tool in (None, UNKNOWN_TOOL):
                continue
            # One that called a model itself did its work, though its result may be its own limit.
            is_nested = (
                before.reply is not result.reply and before.request.kind != call.request.kind
            )
            if is_nested or not is_refusal(result, trial):
                ran.add(str(result.reply.tool))
    return ran


def is_refusal(result: Comeback, trial: Trial) -> bool:
    """Whether a result says that the tool did not do its work. Only some APIs have a flag for it.

    Where probe chose the arguments, any complaint counts: it may be what ends the loop.
    """
    try:
        data = json.loads(result.message.text)
    except (ValueError, RecursionError):
        data = result.message.text
    fields = list(_fields(data))
    values = [value for _, value in fields if not isinstance(value, dict | list)]
    text = " ".join(each for each in values if isinstance(each, str))[:_START_LENGTH]
    is_flagged = any(_FLAGS.get(key) is bool(value) for key, value in fields)
    if result.message.is_error or is_flagged or _ERROR.match(text):
        return True
    if result.reply.arguments == "{}" or trial.cues.has_arguments_for(result.reply.tool):
        return False
    # All that a KeyError says is its key, in quotes.
    is_key = text[:1] == text[-1:] == "'" and json.dumps(text[1:-1]) in result.reply.arguments
    is_empty = all(each in (None, "", "None", "undefined") for each in values)
    return is_key or is_empty or bool(_COMPLAINT.search(text))


def _fields(data: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each value at any depth, with its key. A key in a list's item says nothing of the whole."""
    yield key, data
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _fields(value, name)
    elif isinstance(data, list):
        yield from (("", value) for each in data for _, value in _fields(each))


def offers(runs: Iterable[Seen]) -> list[tuple[str, ...]]:
    """Each set of tools that the model could choose from. Each may belong to a loop of its own."""
    free = (call.request.callable for seen in runs for call in seen.log if not call.request.forced)
    working = (tuple(name for name in tools if not is_finishing(name)) for tools in free)
    return list(dict.fromkeys(filter(None, working)))


def longest_of_each(runs: Sequence[Seen]) -> list[Seen]:
    """`costliest` takes many runs."""
    names = dict.fromkeys(seen.scenario.name for seen in runs)
    groups = ([seen for seen in runs if seen.scenario.name == name] for name in names)
    return [max(group, key=lambda seen: len(seen.log)) for group in groups]


def offered(runs: Iterable[Seen]) -> set[str]:
    return {name for seen in runs for call in seen.log for name in call.request.callable}


def plain_requests(runs: Iterable[Seen]) -> list[Request]:
    """Those that want free text, and follow on from no tool call."""
    calls = (call for seen in runs for call in seen.log if call.comeback is None)
    return [c.request for c in calls if not c.request.callable and c.request.schema is None]


def repeated_itself(seen: Seen) -> bool:
    """Whether the model sent one call, or one text, twice."""
    sent = [call.reply for call in seen.log if call.reply.kind in ("call", "say")]
    return len(set(sent)) < len(sent)
