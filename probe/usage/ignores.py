"""`# probe: ignore REASON`, on a finding's own lines or on a line of its own above them."""

import io
import re
import tokenize
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import get_args

from probe.errors import unknown
from probe.python.index import File
from probe.usage.results import Rule

_COMMENT = re.compile(
    r"#\s*probe\s*:\s*ignore(?![\w-])(?:\s*\[([^\]]*)\])?[\s:,;=\u2013\u2014-]*(.*)", re.IGNORECASE
)
_NEXT_COMMENT = re.compile(r"(?:^|\s)#(?!\d)")


@dataclass(frozen=True)
class Excuse:
    line: int
    rules: tuple[str, ...]
    """None of them stands for all."""
    reason: str

    @property
    def flaw(self) -> str | None:
        """Why it does not count."""
        if stray := [each for each in self.rules if each not in get_args(Rule)]:
            return f"names the {unknown('rule', stray[0], get_args(Rule))}"
        return None if self.reason and self.reason not in get_args(Rule) else "gives no reason"

    def covers(self, rule: str) -> bool:
        return not self.flaw and (not self.rules or rule in self.rules)


class Excuses:
    def __init__(self) -> None:
        self._of = cache(_in_file)

    def find(self, code: File, first: int, last: int) -> list[Excuse]:
        return [each for line in range(first, last + 1) for each in self._of(code).get(line, ())]


def _in_file(code: File) -> dict[int, list[Excuse]]:
    """By the line that each is about."""
    found: dict[int, list[Excuse]] = {}
    if not _COMMENT.search(code.text):
        return found
    waiting: list[Excuse] = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(code.text).readline):
            line = token.start[0]
            if token.type != tokenize.COMMENT:
                if waiting and token.string.strip():
                    found[line], waiting = waiting, []
            elif said := _COMMENT.search(token.string):
                is_alone = token.line.lstrip().startswith("#")
                (waiting if is_alone else found.setdefault(line, [])).append(_excuse(line, said))
    return found


def _excuse(line: int, said: re.Match[str]) -> Excuse:
    rules = tuple(re.findall(r"[\w-]+", (said[1] or "").lower()))
    # Another tool's comment on the same line is no reason.
    reason = _NEXT_COMMENT.split(said[2])[0].strip()
    is_wrapped = reason[:1] + reason[-1:] in ("()", '""', "''")
    return Excuse(line, rules, reason[1:-1].strip() if is_wrapped else reason)
