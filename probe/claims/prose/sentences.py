"""The values that a passage gives with a setting, each with the words that belong to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from probe.claims.prose import phrasing
from probe.claims.prose.passages import Passage
from probe.claims.prose.words import ORDINARY, Lexicon, Word, as_text, meant, shape

_ABBREVIATIONS = {"e.g", "i.e", "vs", "etc", "approx"}
_JOINTS = {",", ";", "and", "but", "then", "while", "whereas", "to", "->", "@"}
# A value is read with this many on each side, so a long sentence takes linear time.
_NEIGHBOURS = 4
_RANGE = re.compile(
    r"(?:up|prior|VERSION) to (?:version |PACKAGE )?VERSION |\S+ and (?:earli|lat)er "
)
# The author's own choice, a supposition or a question.
_NO_CLAIM = re.compile(
    r"(?:^| )(?:(?:our|my) (?:(?!PACKAGE 's)\w+ ){0,4}(?:default|SETTING)|(?:in|for|of) (?:our|my)"
    r"|(?:we|i) (?:\w+ )?(?:default|(?:sets?|use|ha[sv]e|made|make|chose|give|keep) "
    r"(?:(?:an?|the) default|[^(;]{0,300}by default))"
    r"|(?:this|the) (?:project|repo|repository|app|script|template|example|wrapper|demo)"
    r"|(?:if|whether|suppose|imagine|assuming) (?:the |PACKAGE |'s )*(?:default|SETTING default)s?"
    r"|(?:set|change|make|recommend|suggest|pick|choose|use) (?:the|an?|your) default SETTING"
    r"|(?:good|better|best|sensible|sane|reasonable|safer?|recommended|suggested|ideal) default"
    r"|(?:its|the|that) default to"
    r"|(?:should|would|could|might|will|may|must|not|t|never|longer) (?:\w+ )?default to) |\? $"
)
_HEARSAY = re.compile(
    r"\b(?:say|says|said|claims?|claimed|thinks?|thought|assumed?|believed?|told|tell you|myth"
    r"|according to|documented|wrong|wrongly|incorrect|incorrectly|outdated|stale"
    r"|states? that|no longer|not true|any ?more)\b",
    re.IGNORECASE,
)
# An item of a run that starts with a name that is not known: `· orbit 1.0.5 max_iter default 7`.
_UNKNOWN_ITEM = re.compile(
    rf"(?:^|[^\w\s] )(?!(?:{'|'.join(ORDINARY)}) )[a-z][\w-]* (?:VERSION )?SETTING default VALUE"
)
# Also by a marker that stands a little too late, which `check` reports.
_MARKED = re.compile(r"(?:(?!VALUE)\S+ ){0,3}MARK ")
_NOT_SAID = "its words do not plainly give it as the default"


class DoubtError(Exception):
    """Why a sentence is listed as skipped: no verdict on it would be fair."""


@dataclass(frozen=True)
class Mention:
    """A value that is given with a setting."""

    value: Word
    setting: Word
    before: Sequence[Word]
    after: Sequence[Word]
    """With `before`, its share of the sentence."""
    sentence: Sequence[Word]
    """Of a long one, the start, the last words on a package or release, and the nearest."""
    earlier: Sequence[Word]
    """The passage up to that sentence."""
    passage: Passage
    doubt: str | None
    """Why it may be no claim about the default."""

    @property
    def clause(self) -> list[Word]:
        return [*self.before, self.value, *self.after]


def numbers(passage: Passage, lexicon: Lexicon) -> Iterator[tuple[Word, Mention, list[Mention]]]:
    """Each that has a setting and no marker, with its mention and the defaults around that."""
    around_it = (passage.text, passage.column, *passage.labels, *passage.previous)
    if not lexicon.may_name_setting(" ".join(around_it)):
        return
    words = _named_once(lexicon.words(passage.text), passage, lexicon)
    row = lexicon.words(" ".join((passage.column, *(text for _, text in passage.cells))))
    above = [word for text in (*passage.previous, *passage.leads) for word in lexicon.words(text)]
    for start, end in pairwise([0, *_ends(words), len(words)]):
        sentence, earlier = words[start:end], words[max(0, start - 100) : start]
        defaults = _defaults(sentence, earlier, passage, lexicon)
        every = _settings(sentence, row, [*earlier[::-1], *above]) | defaults
        # A setting that has no default still takes a share of the sentence, by its first number.
        firsts = {each: at for at, each in (*reversed(every.items()), *defaults.items())}
        found = {at: every[at] for at in sorted({*firsts.values(), *defaults})}
        cuts = [0, *(_joint(sentence, *pair) for pair in pairwise(found)), len(sentence)]
        shares = [sentence[first:last] for first, last in pairwise(cuts)]
        unknown = {n for n, each in enumerate(shares) if _UNKNOWN_ITEM.search(shape(each))}
        voice, said, named = _voice(sentence), [], 0
        for n, (at, setting) in enumerate(found.items()):
            near = {0, named, *range(max(0, n - _NEIGHBOURS), min(n + _NEIGHBOURS + 1, len(found)))}
            around = [word for each in sorted(near - unknown | {n}) for word in shares[each]]
            before, after = sentence[cuts[n] : at], sentence[at + 1 : cuts[n + 1]]
            doubt = voice or _hedge(sentence[at], setting, around) if at in defaults else _NOT_SAID
            doubt = "it may be that of a package that is not watched" if n in unknown else doubt
            said += [Mention(sentence[at], setting, before, after, around, earlier, passage, doubt)]
            named = n if {"PACKAGE", "VERSION"} & {word.key for word in shares[n]} else named
        told = {}
        for n, mention in enumerate(said):
            others = [e for e in said[max(0, n - _NEIGHBOURS) : n + _NEIGHBOURS + 1] if not e.doubt]
            for value in (mention.value, *phrasing.calls_allowed(mention.after)):
                told[value] = (mention, others)
        for at, setting in sorted(every.items()):
            rest = Mention(word := sentence[at], setting, [], [], [], earlier, passage, _NOT_SAID)
            if word.end in passage.ends and not _MARKED.match(shape(sentence[at + 1 : at + 5])):
                yield word, *told.get(word, (rest, []))


def _voice(sentence: Sequence[Word]) -> str | None:
    if _NO_CLAIM.search(shape(sentence)):
        return "it may be the author's own choice, a supposition or a question"
    said = _HEARSAY.search(as_text(sentence))
    return said and f'it may report what others say ("{said[0]}")'


def _hedge(value: Word, setting: Word, sentence: Sequence[Word]) -> str | None:
    if value.quotes % 2 and value.quotes == setting.quotes:
        return "it may report what others say, in quotes"
    # In `x and y default to 25 and 20`, the nearest setting is not that of the first value.
    is_listed = phrasing.LIST_GOES_ON.match(shape(w for w in sentence if w.end > value.end))
    return "it is one of a list of values" if is_listed else None


def _settings(sentence: Sequence[Word], row: list[Word], behind: list[Word]) -> dict[int, Word]:
    """The nearest setting of every number, by its index, so that none is dropped unsaid."""
    # Where nothing shows it to be a name, "timeout" is an ordinary word.
    is_named = bool(meant([*sentence, *row], "PACKAGE"))
    words = [word for word in (*sentence, *row) if word.means and word.key != "PACKAGE"]
    names = [w for w in words if w.in_code or "_" in w.means or (is_named and w.key == "SETTING")]
    names = names or (words if is_named else [])
    # "It defaults to 15" may be about the last name before it, if that is a setting's.
    if not names and re.search(r"default|_call|_request", shape([*sentence, *row])):
        named = [w for w in (*sentence, *row, *behind) if w.is_identifier or w.in_code]
        names = [word for word in [w for w in named if w.key != "VALUE"][:1] if word.means]
    settings, setting, found = set(names), next(iter(names), None), {}
    for at, word in enumerate(sentence):
        setting = word if word in settings else setting
        if setting and word.key == "VALUE" and word.text.lower() != "one":
            found[at] = setting
    return found


def _named_once(words: list[Word], passage: Passage, lexicon: Lexicon) -> list[Word]:
    """After a name in code, "maximum iterations" describes it, and is no second setting."""
    texts = (words, *map(lexicon.words, passage.labels))
    has_name = any(each[0].is_identifier for each in texts if each)
    kept: list[Word] = []
    for word in words:
        is_owned = kept and kept[-1].key in ("PACKAGE", "'s", "default", "VERSION", "CLASS")
        is_loose = word.key == "SETTING" and not (word.is_identifier or is_owned)
        is_plain = is_loose and (has_name or ("_" not in word.means and kept))
        kept.append(replace(word, key=word.text.lower().split()[-1]) if is_plain else word)
    return kept


def _ends(words: Sequence[Word]) -> Iterator[int]:
    for at, (previous, word) in enumerate(pairwise(words), 2):
        is_stop = word.key in (".", "!", "?") and not word.in_code
        if is_stop and previous.text.lower() not in _ABBREVIATIONS and at < len(words):
            yield at


def _defaults(
    sentence: Sequence[Word], earlier: Sequence[Word], passage: Passage, lexicon: Lexicon
) -> dict[int, Word]:
    """The setting of each such value, by its index."""
    found: dict[int, Word] = {}
    has_releases = any(word.key == "VERSION" for word in sentence)
    last = None
    values = (at for at, w in enumerate(sentence) if w.key == "VALUE" and w.end in passage.ends)
    for at in values:
        setting = phrasing.setting_of(sentence, at, earlier, passage, lexicon)
        if not setting and last is not None and has_releases:
            setting = found[last] if phrasing.continues(sentence, last, at) else None
        if setting:
            found[at], last = setting, at
    return found


def _joint(sentence: Sequence[Word], left: int, right: int) -> int:
    """Where the words of one value end, and those of the next begin."""
    depth, joints = 0, []
    for at in range(left + 1, right):
        key = sentence[at].key
        depth += {"(": 1, ")": -1}.get(key, 0)
        # A sign such as a bullet parts the items of a run, whatever commas they hold.
        if depth <= 0 and len(key) == 1 and (key in ";|" or not key.isascii()):
            return at
        is_range = _RANGE.match(shape(sentence[at - 1 : at + 3]))
        opens = key == "PACKAGE" and "SETTING" in shape(sentence[at : min(at + 5, right)])
        if depth <= 0 and (key in _JOINTS or opens) and not is_range:
            joints.append(at)
    opened = (at for at in range(right, left, -1) if sentence[at].key == "(")
    return next(chain(joints, opened), right)
