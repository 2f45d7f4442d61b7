"""Signs that a sentence is about a package's twin in another language, which has its own values."""

import re
from bisect import bisect

from probe.claims.prose.sentences import Mention
from probe.claims.prose.words import Lexicon, meant

_NAMES = (
    r"(?:js|ts|javascript|typescript|p?npm|npx|yarn|deno|java|kotlin|golang|csharp|c#|\.net|ruby"
    r"|node(?:\.?js| (?:sdk|version|port|package|client))|(?-i:in Node)|@[\w-]+/[\w-]+)(?!\w)"
)
_PYTHON = re.compile(r"(?i)\b(?:python|py|pip|pypi)\b")
# Not as a part of a file's name, such as a page's own `/js/app.js`.
_LANGUAGE = re.compile(rf"(?i)(?<![\w.-])(?<!\w/)(?<![\"']/){_NAMES}")
_LABEL = re.compile(rf"(?im)^[:* ]*{_NAMES}[:* ]*\r?$")


class Twins:
    def __init__(self, source: str, title: str, lexicon: Lexicon) -> None:
        self._lexicon, self._names, self._title = lexicon, lexicon.twin_names, title
        patterns = (_PYTHON, _LABEL, self._names, _LANGUAGE)
        self._signs = {each: list(each.finditer(source)) for each in patterns}

    def sign(self, mention: Mention) -> re.Match[str] | None:
        """The nearest words that tell a language decide, and those that tell two leave a doubt."""
        passage, is_snake = mention.passage, "_" in mention.setting.text
        first, at, last = mention.clause[0], mention.value.end, mention.clause[-1]
        near = (passage.text[first.end - len(first.text) : end] for end in (at, last.end))
        row = " ".join(text for _, text in passage.short_cells)
        earlier, above = passage.text[max(0, at - 1000) : at], (*passage.leads, *passage.headings)
        # With both Python's names, it is not about a twin in another paragraph or item of a run.
        is_own = is_snake and (meant(mention.before, "PACKAGE") or self._lexicon.packages_in(row))
        earlier = self._names.sub("", earlier) if is_own and not first.key.isalnum() else earlier
        for text in (*near, passage.column, row, earlier, *above, self._title):
            found = self._names.search(text) or _LANGUAGE.search(text)
            if found or _PYTHON.search(text):
                return found
        # Else the last sign before it, or the first after. Python's names outweigh weak signs.
        kinds = [_PYTHON, _LABEL, self._names, _LANGUAGE][: 2 if is_own else 3 if is_snake else 4]
        signs, at = filter(None, map(self._signs.get, kinds)), passage.ends[at]
        latest = (each[max(0, bisect(each, at, key=re.Match.end) - 1)] for each in signs)
        found = min(latest, key=lambda sign: (sign.end() > at, abs(sign.end() - at)), default=None)
        return None if found and found.re is _PYTHON else found
