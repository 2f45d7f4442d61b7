"""Signs that a sentence is about a package's twin in another language, which has its own values."""

import re

from probe.claims.prose.passages import Prose
from probe.claims.prose.sentences import Mention
from probe.claims.prose.words import Lexicon, meant

_PYTHON = re.compile(r"(?i)\b(?:python|py|pip|pypi)\b")
_LANGUAGE = re.compile(
    r"(?i)(?<!\w)(?:\w*js|ts|javascript|typescript|p?npm|npx|yarn|deno|node sdk|(?-i:in Node)"
    r"|java|kotlin|golang|csharp|c#|\.net|ruby|@[\w-]+/[\w-]+)(?!\w)"
)


class Twins:
    def __init__(self, prose: Prose, lexicon: Lexicon) -> None:
        self._lexicon, self._names, self._title = lexicon, lexicon.twin_names, prose.title
        self._name, self._language = self._names.search(prose.text), _LANGUAGE.search(prose.text)
        self._has_python = bool(_PYTHON.search(prose.text))

    def doubt(self, mention: Mention) -> str | None:
        sign = self._sign(mention)
        return sign and f'it may be about another language ("{sign[0]}"), and probe reads Python'

    def _sign(self, mention: Mention) -> re.Match[str] | None:
        """The nearest words that tell a language decide, and those that tell two leave a doubt."""
        passage, is_snake = mention.passage, "_" in mention.setting.text
        first, at, last = mention.clause[0], mention.value.end, mention.clause[-1]
        near = (passage.text[first.end - len(first.text) : end] for end in (at, last.end))
        row = " ".join(text for _, text in passage.cells if len(text) < 40)
        earlier, above = passage.text[max(0, at - 1000) : at], (*passage.leads, *passage.headings)
        # With both Python's names, it is not about a twin in another paragraph or item of a run.
        is_own = is_snake and (meant(mention.before, "PACKAGE") or self._lexicon.packages_in(row))
        earlier = self._names.sub("", earlier) if is_own and not first.key.isalnum() else earlier
        for text in (*near, passage.column, row, earlier, *above, self._title):
            found = self._names.search(text) or _LANGUAGE.search(text)
            if found or _PYTHON.search(text):
                return found
        if self._name and not (is_own or (is_snake and self._has_python)):
            return self._name
        return None if is_snake or self._has_python else self._language
