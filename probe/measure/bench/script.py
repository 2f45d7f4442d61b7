"""What the model says next, whatever the wire format."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from probe.measure.bench.arguments import arguments_for
from probe.measure.bench.scenarios import ANSWER, UNKNOWN_TOOL, Scenario

Kind = Literal["call", "answer", "summary", "unparsable", "error"]

_REACT_TOOLS = re.compile(r"one of \[([\w.-]+)")
_REPAIR = "did not satisfy the constraints"


@dataclass(frozen=True)
class Request:
    tools: dict[str, Any]
    """The schema of each tool that the model may call."""
    conversation: Any


@dataclass(frozen=True)
class Reply:
    kind: Kind
    text: str = ""
    tool: str | None = None
    arguments: str = ""


class Script:
    """One run of a scenario. It counts across conversations, as a bill would."""

    def __init__(self, scenario: Scenario, answer_on: int | None, tool: str | None) -> None:
        self._scenario = scenario
        # Only an answer that is tied to a limit depends on how the driver counts steps.
        movable = scenario.answer_on is not None and scenario.limit is not None
        self._answer_on = answer_on if movable and answer_on else scenario.answer_on
        self._tool = UNKNOWN_TOOL if scenario.calls_unknown_tool else tool
        self._errors = 0
        self._replies = 0
        self._repairs = 0
        self._saw_tools = False
        self._react_tool: str | None = None

    def reply(self, request: Request) -> Reply:
        errors = self._scenario.errors
        if errors == "always" or self._errors < errors:
            self._errors += 1
            return Reply("error")
        self._errors = 0
        if not request.tools:
            return self._react(request) or Reply("summary", self._scenario.summary)
        self._saw_tools = True
        self._replies += 1
        if self._answer_on is not None and self._replies >= self._answer_on:
            return Reply("answer", ANSWER)
        name = self._tool or next(iter(request.tools))
        kind: Kind = "unparsable" if self._scenario.unparsable else "call"
        return Reply(kind, tool=name, arguments=self._arguments(request.tools.get(name)))

    def _arguments(self, schema: Any) -> str:
        style = self._scenario.arguments
        if style == "not-json":
            return "{not json"
        number = {"same": 1, "alternating": 2 - self._replies % 2}.get(style, self._replies)
        text = json.dumps(arguments_for(schema, number))
        if style == "truncated":
            return text[: text.rindex('"')] if '"' in text else '{"query'
        return text

    def _react(self, request: Request) -> Reply | None:
        """For an agent that parses text: nonsense at each step, until the last repair."""
        if self._scenario.repaired_on is None or self._saw_tools:
            return None
        prompt = json.dumps(request.conversation)
        if self._react_tool and _REPAIR in prompt:
            self._repairs += 1
        elif "Action Input" in prompt and (offered := _REACT_TOOLS.search(prompt)):
            self._react_tool = self._tool or offered[1]
            self._repairs = 0
        else:
            return None
        if self._repairs < self._scenario.repaired_on:
            return Reply("unparsable", "This is in no format at all.")
        self._replies += 1
        action = f"Action: {self._react_tool}\nAction Input: item {self._replies}"
        return Reply("call", f"Thought: I need more.\n{action}")
