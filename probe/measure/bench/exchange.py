"""A request to the model and its reply, apart from any API's format."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Kind = Literal[
    "call",
    "say",
    "answer",
    "structured",
    "summary",
    "unparsable",
    "cut-off",
    "empty",
    "paused",
    "error",
]
Choice = Literal["auto", "none", "required"]

DROPPED = 0
"""In place of a status: the connection is closed with no reply."""
_OPENING_LENGTH = 24


@dataclass(frozen=True)
class Message:
    text: str
    answers: str | None = None
    """For a tool's result: the call's id, or the tool's name in an API that has no ids."""
    is_error: bool = False

    @property
    def first_letters(self) -> str:
        return re.sub(r"[\d\W]", "", self.text[:_OPENING_LENGTH])


@dataclass(frozen=True, kw_only=True)
class Request:
    messages: list[Message]
    tools: dict[str, Any] = field(default_factory=dict)
    """The schema of each tool that is offered."""
    choice: Choice = "auto"
    named: tuple[str, ...] = ()
    """The tools that the choice is narrowed to."""
    schema: Any = None
    """What a text reply must fit. Empty for any JSON object."""
    is_continued: bool = False
    """Whether the server is to hold the conversation's earlier messages."""
    has_text_arguments: bool = True
    """False in an API whose arguments are an object, and so always parse."""
    can_pause: bool = False
    """Whether it offers a tool that runs on the server, during which a turn may be paused."""

    @property
    def callable(self) -> dict[str, Any]:
        if self.choice == "none":
            return {}
        return {name: self.tools.get(name) for name in self.named} or self.tools

    @property
    def forced(self) -> str | None:
        """The tool that a real model would have to call."""
        is_forced = self.choice == "required" and len(self.callable) == 1
        return next(iter(self.callable)) if is_forced else None

    @property
    def kind(self) -> str:
        """What the requests of one loop share: their tools, and the fields of their reply."""
        fields = self.schema.get("properties") if isinstance(self.schema, dict) else None
        return repr((sorted(self.callable), sorted(fields or ())))

    @property
    def opening(self) -> str:
        """What the requests of one conversation share, however its middle is trimmed."""
        return self.messages[0].text[:_OPENING_LENGTH] if self.messages else ""

    @property
    def prompt(self) -> str:
        """Tells the places in a program apart, as far as their first words do."""
        return self.messages[0].first_letters if self.messages else ""

    @property
    def place(self) -> tuple[str, str, str]:
        """Also tells apart the phases of one conversation: after a tool, or after new words."""
        return self.kind, self.prompt, "" if self.last.answers else self.last.first_letters

    @property
    def last(self) -> Message:
        return self.messages[-1] if self.messages else Message("")

    def shortened(self) -> "Request":
        """Each request holds the whole conversation, so keeping them would take its square."""
        return replace(self, messages=self.messages[:1] + self.messages[1:][-1:])


@dataclass(frozen=True, order=True)
class Turn:
    """A reply's place in a run."""

    kind: str
    """Of the request that began the conversation."""
    conversation: int
    """Among those of that kind, from 0."""
    number: int
    goes_on: bool = False


@dataclass(frozen=True)
class Reply:
    kind: Kind
    text: str = ""
    tool: str | None = None
    arguments: str = ""
    status: int = 200
    turn: Turn | None = field(default=None, compare=False)
    """In `costliest`, of every reply but a faulty one."""


def call_id(number: int) -> str:
    """Of the tool call in the reply to a run's request of that number."""
    return f"call_{number}"
