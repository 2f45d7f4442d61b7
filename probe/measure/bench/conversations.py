"""Which earlier reply a request follows on from."""

from dataclasses import dataclass, replace

from probe.measure.bench.exchange import Message, Reply, Request, call_id


@dataclass(frozen=True)
class Comeback:
    """The program has come back after a tool call, or after the model's text."""

    reply: Reply
    message: Message
    """What it brought: the tool's result, or else its last message."""


@dataclass(frozen=True)
class _Turn:
    request: Request
    reply: Reply
    lends_tools: bool


def _first_word(request: Request) -> str:
    return request.opening.partition(" ")[0]


class Conversations:
    def __init__(self) -> None:
        self._by_call: dict[str | None, _Turn] = {}
        self._by_opening: dict[str, _Turn] = {}
        self._by_first_word: dict[str, _Turn] = {}
        self._latest: _Turn | None = None

    def with_earlier_tools(self, request: Request) -> Request:
        """Some clients send their tools in a conversation's first request only.

        One that sent them again and then leaves them out is asking for a last answer.
        """
        turn = self._by_call.get(request.last.answers)
        if request.tools or not (turn and turn.lends_tools):
            return request
        schema = turn.request.schema if request.schema is None else request.schema
        return replace(request, tools=turn.request.tools, schema=schema)

    def comeback(self, request: Request) -> Comeback | None:
        results = (each for each in reversed(request.messages) if each.answers in self._by_call)
        turn = self._latest if request.is_continued else self._by_opening.get(request.opening)
        # A loop may put each reply into a new prompt, which then starts with the same word.
        quoted = self._by_first_word.get(_first_word(request))
        if not turn and quoted and any(quoted.reply.text in each.text for each in request.messages):
            turn = quoted
        if turn and turn.reply.kind == "say":
            return Comeback(turn.reply, request.last)
        if result := next(results, None):
            return Comeback(self._by_call[result.answers].reply, result)
        # Some programs hand a result over as a plain message. Asking anew is no result.
        is_result = turn and turn.reply.tool and request.last != turn.request.last
        return Comeback(turn.reply, request.last) if turn and is_result else None

    def add(self, sent: Request, played: Request, reply: Reply, number: int) -> None:
        """`played` is the request with its earlier tools."""
        is_first = not any(each.answers for each in sent.messages)
        lends = (is_first or not sent.tools) and not played.forced
        turn = _Turn(played.shortened(), reply, lends)
        self._latest = self._by_opening[sent.opening] = turn
        if reply.kind == "say":
            self._by_first_word[_first_word(sent)] = turn
        if reply.tool:
            self._by_call[call_id(number)] = self._by_call[reply.tool] = turn
