"""Signs that a sentence is about a package's twin in another language, which has its own values."""

import re
from bisect import bisect, insort
from collections import defaultdict
from itertools import pairwise, product

from probe.claims.prose.passages import FENCED
from probe.claims.prose.sentences import Mention
from probe.claims.prose.words import Lexicon, as_text, names_of

_NAMES = (
    r"(?:js|ts|javascript|typescript|p?npm|npx|yarn|deno|java|kotlin|golang|csharp|c#|\.net|ruby"
    r"|node(?:\.?js| (?:sdk|version|port|package|client))|@[\w-]+/[\w-]+"
    r"|(?:(?:[io]n|for|under|with) |(?<=\())(?-i:Node|Bun))(?!\w)"
)
_PYTHON = re.compile(r"(?i)\b(?:python|py|pip|pypi)\b")
# Not as a part of a file's name, such as a page's own `/js/app.js`.
_LANGUAGE = re.compile(rf"(?i)(?<![\w.-])(?<!\w/)(?<![\"']/){_NAMES}")
_LABEL = re.compile(rf"(?im)^[:* ]*{_NAMES}[:* ]*\r?$")
_HEADING = re.compile(rf"(?m){FENCED}|^(?P<marks>#+) |<[hH](?P<level>[1-6])")
_SENTENCE = re.compile(r"(?s).+?(?:[.!?]\s+(?=[A-Z`])|\n(?=[ \t]*[\r\n|*#-])|\Z)")
# From where to where in the source a sign speaks, and the sign.
Sign = tuple[int, int, str]


class Twins:
    def __init__(self, source: str, title: str, lexicon: Lexicon) -> None:
        self._lexicon, self._names, self._title = lexicon, lexicon.twin_names, title
        self._signs: dict[tuple[re.Pattern[str], str], list[Sign]] = defaultdict(list)
        for kind in (_PYTHON, _LABEL):
            self._signs[kind, ""] = [(m.end(), len(source), m[0]) for m in kind.finditer(source)]
        marks = (m for m in _HEADING.finditer(source) if not m["code"])
        heads = [(m.start(), min(6, int(m["level"] or len(m["marks"])))) for m in marks]
        ends, about = [len(source)] * 7, self._families(source)
        # Backwards, to know where each section ends, with those below it.
        for (start, level), (stop, _) in [*pairwise([(0, 0), *heads, (len(source), 0)])][::-1]:
            for said in [*_SENTENCE.finditer(source, start, stop)][::-1]:
                # A sentence that names no package is taken to be about the next that is named.
                about = self._families(said[0]) or about
                for kind, family in product((self._names, _LANGUAGE), about):
                    if sign := kind.search(source, *said.span()):
                        # An example in the other language also speaks for the words above it.
                        since = start if source.endswith("```", 0, sign.start()) else said.start()
                        insort(self._signs[kind, family], (since, ends[level], sign[0]))
            ends[level:] = [start] * (7 - level)

    def sign(self, mention: Mention) -> str | None:
        """The nearest words that tell a language decide, and those that tell two leave a doubt."""
        passage, is_snake = mention.passage, "_" in mention.setting.text
        first, at, last = mention.clause[0], mention.value.end, mention.clause[-1]
        near = (passage.text[first.end - len(first.text) : end] for end in (at, last.end))
        row = " ".join(text for _, text in passage.short_cells)
        named = self._families(f"{as_text(mention.before)} {row}")
        having = (t.name for t, f in self._lexicon.facts if mention.setting.means in names_of(f))
        own = named or self._families(" ".join(having))
        *others, this = ["", *_SENTENCE.findall(passage.text[max(0, at - 1000) : at])]
        earlier = "".join(each for each in others if own & (self._families(each) or own)) + this
        # With both Python's names, it is not about a twin in another paragraph or item of a run.
        is_own, above = is_snake and named, (*passage.leads, *passage.headings)
        earlier = self._names.sub("", earlier) if is_own and not first.key.isalnum() else earlier
        for text in (*near, passage.column, row, earlier, *above, self._title):
            found = self._names.search(text) or _LANGUAGE.search(text)
            if found or _PYTHON.search(text):
                return found and found[0]
        # Else the last sign that speaks for it. Python's names outweigh weak signs.
        kinds = [_PYTHON, _LABEL, self._names, _LANGUAGE][: 2 if is_own else 3 if is_snake else 4]
        lists, at = [self._signs[key] for key in product(kinds, ("", *own))], passage.ends[at]
        latest = (each[n - 1] for each in lists if (n := bisect(each, (at,))))
        *_, sign = max((each for each in latest if at <= each[1]), default=(0, 0, ""))
        return None if _PYTHON.fullmatch(sign) else sign

    def _families(self, text: str) -> set[str]:
        """`langchain` of `langchain-core`, and of `LangChain.js`."""
        named = self._lexicon.packages_in(re.sub(r"(?i)[.-]?js\b", "", text))
        return {name.partition("-")[0] for name in named}
