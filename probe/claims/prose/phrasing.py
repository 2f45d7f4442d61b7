"""The ways in which English says that a value is a setting's default.

Patterns are matched against the `shape` of the words on each side of a value. They list what may
stand between the setting and its value, so a phrase that is not known gives no claim.
"""

import re
from collections.abc import Sequence

from probe.claims.prose.passages import Passage
from probe.claims.prose.words import Lexicon, Word, shape

_REACH = 45
_WHEN = r"(?:in|of|for|on|since|from|before|until|as of|up to|through|starting (?:in|with|from))"
_OWNER = r"(?:the |an? )?(?:(?:PACKAGE|CLASS|VERSION|version|release|'s|==|\( \)|client|agents?) )+"
_PLACE = rf"(?:{_WHEN} {_OWNER})*"
_KIND = r"(?:(?:param(?:eter)?|setting|option|argument|attribute|field|value|config|limit|steps) )*"
_SETTING = rf"SETTING (?:[)\]] )?{_KIND}{_PLACE}(?:constructor |class |is (?:reached|exceeded) )?"
_ADVERBS = r"(?:(?:now|still|currently|just|only|actually|also|today|already|then) )*"
_IS = rf"{_ADVERBS}(?:is|was|remains|stays at|used to be|has been|became) {_ADVERBS}(?:set to )?"
_EQUALS = rf"(?:{_IS}|(?:of|=|:|-|\(|, which is) {_ADVERBS})"
_DEFAULT = rf"default (?:value |limit |cap |setting )?{_PLACE}"
_DEFAULTS = (
    rf"(?:{_ADVERBS}(?:used to default|default(?:s|ed|ing)?) {_ADVERBS}(?:to|at) {_ADVERBS}"
    rf"|{_DEFAULT}{_EQUALS}?|defaults : )(?:SETTING = )?"
)
_BY_DEFAULT = r"(?:by default|out of the box)"
_CALLS = r"(?:model|llm)_(?:call|request)s? "
_UNIT = (
    r"(?:MARK )?(?:- )?(?:(?:graph|agent|model|llm|tool|STRANGER|total|reasoning|super) )?"
    r"(?:(?:(?:super-?)?step|iteration|turn|call|request|round|attempt|second|sec|minute|min"
    rf"|hour|token|loop|execution|handoff)s? |retries |retry |m?s |{_CALLS})?(?:MARK )?"
)
_LINK = r"(?:(?:,|\(|:|-|'s|which|that|whose|it|its|the|has|had|have|with|an?|from|and) )*"
_VERBS = r"(?:sets?|has|had|uses|applies|enforces|imposes|ships with|comes with|caps|gets)"
_GIVES = rf"{_OWNER}{_VERBS} (?:\w+ ){{0,3}}SETTING (?:of|to|at|=) "
_THEN_BY_DEFAULT = rf"{_UNIT}(?:\) |, )?{_PLACE}{_BY_DEFAULT} "
_ALLOWS = r"(?:should |can )?(?:allows?|permits|makes?|means|gives) (?:up to |at most )?"
_NAMED = r"\( SETTING \) "
_DEFAULT_OF = r"default (?:(?:value )?(?:of|for) )?"
_CHANGED = rf"(?:default (?:{_OWNER})?{_SETTING}|SETTING default )(?:\w+ ){{0,2}}from "
_ENDED = re.compile(rf"{_UNIT}(?:$|[^\w\s]|(?:by|in|and|so|since|unless|if|which|for) )")
_PAIR = rf"(?:{_OWNER})?SETTING (?:[^\w\s]+ )?"
_PAIRS = re.compile(rf"(?:{_PAIR}VALUE {_UNIT}(?:[^\w\s]+ |and )*)*{_PAIR}")

# The setting stands right by its value, on either side: what comes before the value, and after.
_BESIDE = [
    (re.compile(rf"(?:^| )(?:{before})$"), re.compile(after))
    for before, after in (
        (rf"{_SETTING}{_LINK}{_DEFAULTS}", ""),
        (rf"SETTING (?:to|=|of) VALUE {_UNIT}(?:\(|,|;) (?:up from )?(?:the )?{_DEFAULTS}", ""),
        (rf"{_DEFAULT_OF}(?:{_OWNER}|the )?{_SETTING}{_EQUALS}?", ""),
        (rf"{_OWNER}defaults (?:to (?:an? )?SETTING (?:of|=)|(?:the |its )?SETTING to) ", ""),
        (rf"default {_PLACE}(?:is|was|of|:) SETTING = ", ""),
        (rf"{_BY_DEFAULT} (?:, )?{_PLACE}(?:, )?(?:{_OWNER}|the )?{_SETTING}(?:{_IS}|= )", ""),
        (rf"{_BY_DEFAULT} (?:, )?{_GIVES}", ""),
        (rf"PACKAGE .*{_BY_DEFAULT} \( SETTING = ", r"\) "),
        (rf"{_OWNER}(?:ships|comes) with an? SETTING of ", ""),
        (rf"defaults to VALUE {_UNIT}(?:, )?(?:and |, )(?:{_OWNER})?SETTING to ", ""),
        (rf"(?:leave|omit|t set|not set|without) (?:an? )?SETTING (?:\w+ )?, it {_DEFAULTS}", ""),
        (rf"^defaults : (?=PACKAGE ){_PAIRS.pattern}", _ENDED.pattern),
        (_GIVES, _THEN_BY_DEFAULT),
        (rf"(?<! a )(?<! to )(?<! sets )(?<! uses ){_SETTING}{_EQUALS}?", _THEN_BY_DEFAULT),
        (rf"{_SETTING}{_EQUALS}?", rf"{_UNIT}(?:\( (?:the )?default \)|[ia]s the default) "),
        (rf"{_SETTING}{_EQUALS}?", rf"{_UNIT}default (?:\.|is (?!VALUE)\w+) "),
        (rf"default (?:, )?(?:{_OWNER}|the )?{_SETTING}{_ALLOWS}", _CALLS),
        (rf"{_SETTING}{_ALLOWS}", rf"(?:MARK )?{_CALLS}{_BY_DEFAULT} "),
        (_CHANGED, rf"{_UNIT}to VALUE .*VERSION"),
        (rf"VERSION .*{_CHANGED}", rf"{_UNIT}to VALUE "),
        # With no word of a default, only the package's own value can be meant.
        (r"^(?:in )?PACKAGE (?:'s |VERSION (?:'s |, )?(?:the )?)SETTING (?:is|was) ", ""),
        ("(?:[,:;] |^)", rf"{_UNIT}is (?:the |{_OWNER}){_DEFAULT_OF}SETTING "),
        ("default (?:value )?(?:of|is) ", rf"{_UNIT}for (?:{_OWNER}|the )?SETTING "),
        (r"PACKAGE (?:VERSION )?stops (?:\w+ ){0,2}(?:after|at) ", rf"{_UNIT}by default {_NAMED}"),
        (r"PACKAGE (?:VERSION )?defaults to ", _UNIT + _NAMED),
    )
]
# The setting was named earlier, and the default starts a clause of its own.
_APART = re.compile(
    rf"(?:^|[(,;:.-] |and |with )(?:{_WHEN} {_OWNER}(?:, )?)?"
    rf"(?:(?:(?:it|its|the|this|an?|which|PACKAGE 's) )?{_DEFAULTS}"
    rf"|{_BY_DEFAULT} (?:, )?(?:it|this|this value|this limit|the limit) (?:{_IS}|'s ))$"
)
# Between a setting and its default, these bring in something else that the default may be of.
_DIGRESSION = re.compile(
    r"(?:^| )(?:NAME|VALUE|unlike|than|whereas|while|but|besides|plus|also|alongside|separate"
    r"|separately|versus|vs|another|timeout|temperature|delay|interval|backoff|and (?:the|an?)) "
)
_TOPIC = re.compile(
    rf"(?:: : : \w+ )?(?:(?:the|an?|set|use|pass|raise|increase|tune|note|:|,|in|is) "
    rf"|{_VERBS} |{_OWNER}|(?:STRANGER |max |maximum |limit )+(?:\( optional \) )?[(:] )*SETTING "
)
# The value is a part of something longer: a range, a product, an alternative.
_UNFINISHED = re.compile(
    r"(?:MARK )?(?:(?:-|/|x|\*|\xd7|\+|\^|or) VALUE|%|k|of|per|times|hundred) "
)
_COLUMN = re.compile(
    rf"(?:{_OWNER}|current |latest |new |old )?defaults? {_KIND}(?:cap |STRANGER )?"
    rf"(?:SETTING )?{_PLACE}(?:now |today )?(?:\( (?:\S+ ){{1,3}}\) )?"
)
# Under "Setting / default", a cell has one setting with its value, or several.
_PAIR_COLUMN = re.compile(rf"(?:\w+ ){{1,3}}(?:\W+ |and )(?:its )?{_COLUMN.pattern}(?:\) )?")
_PACKAGE_ALLOWS = re.compile(
    rf"(?!.*VALUE)(?=.*{_BY_DEFAULT}).*PACKAGE (?:VERSION )?(?![\w ]*makes? @){_ALLOWS}@ {_CALLS}"
)
# Words that only restate a default, and a count that no condition follows.
_FOLLOWING = re.compile(
    rf"{_UNIT}(?:by default )?(?:(?:[,()=-]|and|or|which|so|it|PACKAGE|an?|run|agent|that is) )*"
    rf"(?:{_ALLOWS}|(?<!and )(?:up to |at most )?)(?=VALUE (?:MARK )?{_CALLS}"
    r"(?!(?:\W+ )*(?:if|when|with) )(?:$|\W|(?:in (?:all|total)|by default|per run|before|and) ))"
)
LIST_GOES_ON = re.compile(rf"{_UNIT}(?:, VALUE )*(?:, )?and VALUE (?!.*VERSION)|.*respectively ")
_CELL_END = re.compile(rf"{_UNIT}(?:$|[^\w\s.]|(?:{_WHEN}|and|SETTING) )")
_TYPE = r"(?:\( (?:\S+ ){0,5}\) |[:=] (?:\S+ ){0,3})"
_TERM = re.compile(rf"(?:{_OWNER})?(?:\( )?{_SETTING}{_TYPE}?(?:\) )?")
_NEXT_IN_SERIES = re.compile(
    rf"{_UNIT}(?:(?:{_WHEN}|VERSION|PACKAGE|version|release|[(),;+-]|[<>=]=|<|->|and|but|then|to"
    r"|it|is|was|'s|now|today|became|rose|has|been|later|earlier|on|onwards?|prior|by default"
    r"|after|currently|previously|up|the|default|defaults) )+"
)


def setting_of(
    sentence: Sequence[Word], at: int, earlier: Sequence[Word], passage: Passage, lexicon: Lexicon
) -> Word | None:
    """The setting of which the value at this index is said to be the default.

    `earlier` are the words of the passage before the sentence.
    """
    left, right = sentence[max(0, at - _REACH) : at], sentence[at + 1 : at + _REACH]
    before, after = shape(left), shape(right)
    # "one" and "none" are also ordinary words.
    is_word = sentence[at].text[0].isalpha() and sentence[at].text != "None"
    if _UNFINISHED.match(after) or (is_word and not _ENDED.match(after)):
        return None
    for opening, rest in _BESIDE if "SETTING" in before + after else ():
        if rest.match(after) and (said := opening.search(before)):
            return _settings(left)[-1] if "SETTING" in said[0] else _settings(right)[0]
    limits = [lexicon.loop_limits.get(word.means) for word in left if word.key == "PACKAGE"]
    if limits and limits[-1] and _PACKAGE_ALLOWS.match(f"{before}@ {after}"):
        return Word("SETTING", "model calls", sentence[at].end, means=limits[-1])
    is_pair = _PAIRS.fullmatch(before)
    if passage.column and not earlier and (is_pair or not left) and _CELL_END.match(after):
        column = lexicon.words(passage.column.removeprefix("Python "))
        if _COLUMN.fullmatch(shape(column)) or (is_pair and _PAIR_COLUMN.fullmatch(shape(column))):
            noted = right if re.fullmatch(_UNIT + _NAMED, after) else []
            named = _settings([*left[::-1], *noted, *column])
            return named[0] if named else _of_row(passage, lexicon)
    cue = _APART.search(before)
    if cue or (before.endswith("( ") and re.match(rf"{_THEN_BY_DEFAULT}\) ", after)):
        lead = left[: before[: cue.start()].count(" ")] if cue else left[:-1]
        return _topic(lead, earlier, passage, lexicon)
    return None


def continues(sentence: Sequence[Word], last: int, at: int) -> bool:
    """Whether a value is the same default in another release: `25 in 1.0.5, 10,000 from 1.0.6`."""
    # The calls that a default allows are not another value of it.
    kinds = {bool(re.search(_CALLS, shape(sentence[n + 1 : n + 3]))) for n in (last, at)}
    is_alike = len(kinds) == 1 and at - last <= _REACH
    return is_alike and bool(_NEXT_IN_SERIES.fullmatch(shape(sentence[last + 1 : at])))


def calls_allowed(after: Sequence[Word]) -> list[Word]:
    """The 26 of `defaults to 25, which allows 26 model calls`, or of `25 (26 model calls)`."""
    match = _FOLLOWING.match(shape(after[:_REACH]))
    return [after[match[0].count(" ")]] if match else []


def _settings(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.key == "SETTING"]


def _topic(
    lead: Sequence[Word], earlier: Sequence[Word], passage: Passage, lexicon: Lexicon
) -> Word | None:
    """The one setting that the sentence, else the passage, else its row or term, is about."""
    for words in (lead, [*earlier, *lead]):
        if named := _settings(words):
            rest = shape(words[words.index(named[0]) :])
            is_alone = len({each.means for each in named}) == 1 and not _DIGRESSION.search(rest)
            is_near = rest.count(" ") < _REACH
            # It opens the passage, or else closes the sentence before: "Set `x`. Default is 5."
            is_topic = _TOPIC.match(shape(words)) or (not lead and rest == "SETTING . ")
            return named[0] if is_alone and is_near and is_topic else None
    if _DIGRESSION.search(shape([*earlier, *lead])) or len(earlier) > _REACH:
        return None
    if passage.cells:
        return _of_row(passage, lexicon)
    # Under a heading, a passage that starts with a label of its own is about something else.
    if ": " in shape([*earlier, *lead]):
        return None
    above = [*passage.leads, *passage.headings][:1]
    return next((_term(lexicon.words(each)) for each in above), None)


def _of_row(passage: Passage, lexicon: Lexicon) -> Word | None:
    """The real name counts before a title in words, and no cell may be another setting's name."""
    cells = [lexicon.words(text) for _, text in passage.cells]
    terms = [term for cell in cells if (term := _term(cell))]
    exact = [term for term in terms if term.text == term.means] or terms
    if any(shape(cell) == "NAME " for cell in cells) or len({each.means for each in exact}) != 1:
        return None
    return exact[0]


def _term(words: Sequence[Word]) -> Word | None:
    return _settings(words)[0] if len(words) < _REACH and _TERM.fullmatch(shape(words)) else None
