"""What the model says next, whatever the API."""

import json
import re
from dataclasses import dataclass
from typing import Any

from probe.measure.bench import values
from probe.measure.bench.exchange import Reply, Request
from probe.measure.bench.scenarios import ANSWER, CUT_OFF, UNKNOWN_TOOL, Scenario

COUNTER = "{n}"
_JUNK = "This is in no format at all."
# The common parsers of ReAct text all take this for the end.
_TEXT_ANSWER = f"Thought: I can answer now.\nFinal Answer: {ANSWER}"
_FINISHING = re.compile(r"(?i)(final|submit)_?(answer|result|output|response)\w*|finish|done")


@dataclass(frozen=True, kw_only=True)
class Cues:
    """What the user has told the model to do. `{n}` in a text is the reply's number."""

    tools: tuple[str, ...] = ()
    """The tools that it may call. With none, it calls only a made-up one."""
    all_tools: bool = False
    """Whether it may call any other too."""
    arguments: dict[str, Any] | None = None
    """For the first of them."""
    prefers: str | None = None
    """Which of the allowed tools it calls, if not the first."""
    say: str | None = None
    answer: str | None = None
    finish: str | None = None
    """The tool through which it hands in its answer, even where it is free to send text."""

    def allowed(self, request: Request) -> list[str]:
        """Those of a request's tools that it may call, the named ones first."""
        others = (name for name in request.callable if self.all_tools and not is_finishing(name))
        names = () if request.forced else dict.fromkeys((*self.tools, *others))
        return [name for name in names if name in request.callable]

    def can_play(self, scenario: Scenario, request: Request) -> bool:
        """Whether the request lets the model send what the scenario is about."""
        if scenario.arguments == "invented":
            return '"example' in json.dumps([request.tools.get(n) for n in self.allowed(request)])
        return Script(scenario, self).reply(request, None).kind in scenario.shown_by

    def has_arguments_for(self, tool: str | None) -> bool:
        return self.arguments is not None and self.tools[:1] == (tool,)


def fitting(text: str | None, request: Request) -> str | None:
    """A text that was given for the program's plain requests is no reply to one with a schema."""
    return None if request.schema and not (text or "").lstrip().startswith(("{", "[")) else text


def is_finishing(tool: str) -> bool:
    """Whether a tool is only a way to hand in the answer."""
    return bool(_FINISHING.fullmatch(tool))


class Script:
    """One run of a scenario. It counts across conversations, as a bill would."""

    def __init__(self, scenario: Scenario, cues: Cues) -> None:
        self._scenario, self._cues = scenario, cues
        self._padding = " It goes on." * scenario.padding
        self._errors = 0
        self._replies = 0
        self._structured = 0

    def reply(self, request: Request, follows: Reply | None) -> Reply:
        scenario = self._scenario
        if scenario.errors == "always" or self._errors < scenario.errors:
            self._errors += 1
            return Reply("error", status=scenario.status)
        self._errors = 0
        if scenario.only == "cut-off":
            return Reply("cut-off", CUT_OFF)
        if scenario.only == "empty":
            return Reply("empty")
        if scenario.only == "paused" and request.can_pause:
            return Reply("paused", CUT_OFF)
        if scenario.only in ("structured", "paused"):
            return self._finish(request)
        if tool := self._tool_for(request):
            return self._finish(request) if self._is_over(request) else self._call(tool, request)
        if scenario.unparsable and (request.schema is not None or self._cues.say):
            return Reply("unparsable", _JUNK if request.schema is None else self._broken('{"a": "'))
        if (say := fitting(self._cues.say, request)) and not scenario.calls_unknown_tool:
            return (
                self._finish(request) if self._is_over(request) else Reply("say", self._fill(say))
            )
        if request.callable or request.schema is not None or self._cues.answer:
            return self._finish(request)
        return Reply("summary", scenario.summary + self._padding)

    def _tool_for(self, request: Request) -> str | None:
        if request.forced or not request.callable or self._scenario.only == "say":
            return request.forced
        if self._scenario.calls_unknown_tool:
            return UNKNOWN_TOOL
        if self._cues.tools or self._cues.all_tools:
            return self._cues.prefers or next(iter(self._cues.allowed(request)), None)
        return None if self._cues.say and not self._scenario.unparsable else UNKNOWN_TOOL

    def _is_over(self, request: Request) -> bool:
        self._replies += 1
        cannot_break = self._scenario.unparsable and not request.has_text_arguments
        return cannot_break or 0 < self._scenario.answer_on <= self._replies

    @property
    def _number(self) -> int:
        styles = {"same": 1, "alternating": 2 - self._replies % 2}
        return styles.get(self._scenario.arguments, self._replies)

    def _fill(self, text: str) -> str:
        return text.replace(COUNTER, str(self._number))

    def _call(self, tool: str, request: Request) -> Reply:
        style, schema = self._scenario.arguments, request.tools.get(tool)
        # Either value of a boolean may end the loop, so two scenarios hold one each.
        made = values.arguments_for(
            schema, self._number, use_examples=style != "invented", booleans=style == "same"
        )
        text = self._arguments(tool, schema, made)
        if self._scenario.unparsable:
            return Reply("unparsable", tool=tool, arguments=self._broken(text))
        return Reply("call", tool=tool, arguments=text)

    def _arguments(self, tool: str, schema: Any, made: dict[str, Any]) -> str:
        """The user's own, with those that the tool requires besides."""
        cues = self._cues
        if not cues.has_arguments_for(tool):
            return json.dumps(made)
        required = {name: made[name] for name in made if name in (schema or {}).get("required", ())}
        return json.dumps(required | json.loads(self._fill(json.dumps(cues.arguments))))

    def _broken(self, text: str) -> str:
        if self._scenario.arguments == "not-json":
            return "{not json"
        return text[: text.rindex('"')] if '"' in text else '{"query'

    def _finish(self, request: Request) -> Reply:
        """The nearest to an answer that the request allows."""
        ways_out = filter(is_finishing, request.callable) if request.choice == "required" else ()
        told = self._cues.finish if self._cues.finish in request.callable else None
        if tool := request.forced or told or next(iter(ways_out), None):
            schema = request.tools.get(tool)
            made = self._structure(schema or {})
            return Reply("structured", tool=tool, arguments=self._arguments(tool, schema, made))
        is_about_structure = self._scenario.only == "structured" and request.schema
        if (answer := fitting(self._cues.answer, request)) and not is_about_structure:
            return Reply("answer", answer)
        if request.schema:
            return Reply("structured", json.dumps(self._structure(request.schema)))
        if request.schema is not None:
            return Reply("answer", json.dumps({"answer": ANSWER}))
        return Reply("answer", _TEXT_ANSWER if self._cues.say else ANSWER + self._padding)

    def _structure(self, schema: Any) -> Any:
        """Either value of a boolean may mean "done", so a model that wants to end tries both."""
        self._structured += 1
        wanted = self._scenario.structure
        if wanted is None:
            wanted = "true" if self._structured % 2 else "false"
        return values.structured(schema, self._structured, wanted)
