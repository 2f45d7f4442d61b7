"""Which release a sentence is about."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from packaging.version import Version

from probe.claims.prose.passages import Prose
from probe.claims.prose.sentences import DoubtError, Mention
from probe.claims.prose.words import Lexicon, Word, as_text, meant, shape
from probe.fetch.index import Index
from probe.fetch.versions import finals

Relation = Literal["in", "from", "up to", "before", "about"]

_FILL = r"(?:(?:PACKAGE|version|release|versions|releases|==|@|\(|the) )*HERE "
_AND = "HERE (?:and|or) "
_RELATIONS: dict[Relation, re.Pattern[str]] = {
    "before": re.compile(rf"(?:^| )(?:before|prior to|below|<|(?:older|earlier) than) {_FILL}"),
    # Writers use these both with and without the release itself.
    "about": re.compile(rf"(?:^| )(?:until|till|after|>|above|around|than) {_FILL}"),
    "up to": re.compile(rf"(?:^| )(?:up to|through|<=|VERSION (?:to|-|and)) {_FILL}|{_AND}earlier"),
    "from": re.compile(rf"(?:^| )(?:since|from|starting \w+|as of|>=) {_FILL}|{_AND}later|HERE \+"),
}
_RANGE = re.compile(r"VERSION (?:to|-|through) VERSION |between VERSION and VERSION ")
_PAST = re.compile(
    r"\b(?:was|were|had|used to|(?<!has )(?<!have )defaulted|became|rose|went|raised|lowered"
    r"|changed|increased|jumped|bumped|shipped|old|older|earlier|early|legacy|historically"
    r"|once upon|back then"
    r"|(?:former|previous|original|initial)(?:ly)?|at the time|years? ago|in 20\d\d)\b",
    re.IGNORECASE,
)
_NEW_SUBJECT = re.compile(r".*(?=(?:, and|[:;]) (?:the )?PACKAGE .*(?:defaults|is) )")
_LEFT_BEHIND = re.compile(r"(?:upgrad|migrat|mov|updat|com|switch)(?:e|ed|ing) (?:\w+ )?from ")
_NOW = re.compile(r"\b(?:now|nowadays|today|current|currently|latest)\b", re.IGNORECASE)
_STILL = re.compile(r"\b(?:still (?:is|does|defaults)|is still)\b", re.IGNORECASE)
_ALWAYS = re.compile(r"\b(?:(?:every|all|any) (?:\w+ )?(?:release|version)s?|always been)\b", re.I)
_DATED = re.compile(r"(?i)\b(?:version|release)s?\b|^$")
_FEATURE_NOTE = re.compile(r"(?i)\b(?:added|introduced|new in|available|removed|was|requires)\b")
_OLD_TITLE = re.compile(
    r"(?i)\b(?:(?:old|older|earlier|previous|past|legacy) (?:\w+ )?(?:version|release|default)s?"
    r"|myths?|misconceptions?)\b|^\W*(?:old|previous|former|new) (?:\w+ \W )?default"
)


@dataclass(frozen=True)
class When:
    version: str | None = None
    """As written, so perhaps a series: `1.2`. None for the current release."""
    relation: Relation = "in"
    past: bool = False
    first: str | None = None
    """Where a range of releases starts. `version` is where it ends."""


def when(mention: Mention, others: Sequence[Mention], package: str, lexicon: Lexicon) -> When:
    """`others` are it and those near it. Raises if it cannot be held against any one release."""
    clause, packages = as_text(mention.clause), meant(mention.clause, "PACKAGE")
    if said := _ALWAYS.search(clause):
        raise DoubtError(f'it speaks of many releases ("{said[0]}"); see `probe history`')
    series = [each for each in others if each.setting.means == mention.setting.means]
    series = [e for e in series if not packages or meant(e.clause, "PACKAGE") in ([], packages)]
    own = _own(mention, series, package)
    rest = [_own(each, series, package) for each in series if each is not mention]
    if own.version and own.past and (said := _NOW.search(clause) or _STILL.search(clause)):
        raise DoubtError(f'it speaks of an old release, and of today too ("{said[0]}")')
    if own.version:
        is_over = any(map(is_now, series)) and not is_now(mention)
        later = (Version(each.version) > Version(own.version) for each in rest if each.version)
        return replace(own, past=own.past or is_over or any(later))
    if is_now(mention):
        return When()
    if not all(each.past for each in rest):
        raise DoubtError("it gives several values, and no release for this one")
    own = own if rest else _inherited(mention, package, lexicon) or own
    if (said := _PAST.search(_tense(mention))) and not own.version:
        raise DoubtError(f'it may be about an old release ("{said[0]}"), and names none')
    return replace(own, past=True) if said else own


def releases(
    index: Index, package: str, time: When, turns: Callable[[], Iterable[str]]
) -> list[str | None]:
    """The outermost that the words may mean, and those between at which the value `turns`.

    None is the current one.
    """
    if not time.version:
        return [None]
    listed = [Version(each.version) for each in finals(index.releases(package))]
    inside = _named(time.version, listed)
    before, after = [v for v in listed if v < inside[0]], [v for v in listed if v > inside[-1]]
    ends = {
        "in": [inside[0], inside[-1]],
        "from": [inside[0], inside[-1]],
        "up to": inside[-1:],
        "before": before[-1:],
        "about": [inside[0], *before[-1:], *after[:1]],
    }[time.relation]
    if not ends or (time.relation != "in" and inside[0] not in listed):
        raise DoubtError(f"{package} has no release {time.relation} {time.version}")
    if time.first:
        start = _named(time.first, listed)[0]
        ends[:0] = [v for v in listed if start <= v <= ends[-1]][:1]
    if time.relation != "about" and ends[0] != ends[-1]:
        ends[1:1] = [v for v in map(Version, turns()) if ends[0] < v < ends[-1]]
    return [str(each) for each in dict.fromkeys(ends)]


def _named(written: str, listed: list[Version]) -> list[Version]:
    """One release, or those of a series such as `1.2`."""
    named = Version(written)
    parts = len(named.release)
    is_series = parts < 3 and not named.is_prerelease
    return [v for v in listed if is_series and v.release[:parts] == named.release] or [named]


def on_page(prose: Prose, package: str, lexicon: Lexicon) -> Iterator[Version]:
    """The releases that the page may have been written for."""
    for line in f"{prose.title}\n{prose.text}".splitlines():
        if package in lexicon.packages_in(line) and not _FEATURE_NOTE.search(line):
            named = versions(lexicon.words(line), package)
            yield from (Version(str(e.version)) for e in named if e.relation == "in" and not e.past)


def is_now(mention: Mention) -> bool:
    return bool(_NOW.search(as_text(mention.clause))) and not _PAST.search(as_text(mention.before))


def versions(words: Sequence[Word], package: str) -> list[When]:
    """Those that follow the package's name, or no name."""
    found = []
    for at, word in enumerate(words):
        if word.key == "VERSION" and _whose(words, at) in (package, None):
            near = f"{shape(words[max(0, at - 6) : at])}HERE {shape(words[at + 1 : at + 3])}"
            matching = (name for name, pattern in _RELATIONS.items() if pattern.search(near))
            relation: Relation = next(matching, "in")
            version = word.text.removeprefix("v").removesuffix(".x").removesuffix(".*")
            found.append(When(version, relation, past=relation in ("before", "up to", "about")))
    is_range = len(found) == 2 and _RANGE.search(shape(words))
    return [replace(found[1], first=found[0].version)] if is_range else found


def _whose(words: Sequence[Word], at: int) -> str | None:
    passed = ("version", "release", "==", ">=", "<=", "<", ">", "@", "(")
    nearest = [word for word in words[max(0, at - 3) : at] if word.key not in passed][-1:]
    named = (word for word in nearest if word.key in ("PACKAGE", "STRANGER", "NAME", "python"))
    return next((word.means or word.text for word in named), None)


def _own(mention: Mention, series: Sequence[Mention], package: str) -> When:
    """From its own share of the sentence."""
    named = versions(mention.clause, package)
    if change := _change(mention, series, package):
        return change
    if len(named) > 1:
        raise DoubtError("it names several releases")
    if named and (_is_aside(mention) or _LEFT_BEHIND.search(shape(mention.before).lower())):
        raise DoubtError("it names a release, but perhaps not for this value")
    # Another watched package may be what brings the default.
    if not named and any(versions(mention.clause, e) for e in meant(mention.clause, "PACKAGE")):
        raise DoubtError("it names a release of something else")
    is_past = bool(_PAST.search(_tense(mention)))
    return replace(named[0], past=named[0].past or is_past) if named else When(past=is_past)


def _change(mention: Mention, series: Sequence[Mention], package: str) -> When | None:
    """In `from 25 to 10,000 in 1.0.6`, the first value is that of the release before."""
    if [shape(each.before[-1:]) for each in series] != ["from ", "to "] or series[1].before[1:]:
        return None
    named = versions(mention.sentence, package)
    if len(named) != 1 or named[0].relation not in ("in", "from"):
        raise DoubtError("it tells of a change, but not of one release")
    return When(named[0].version, "before" if mention is series[0] else "from", past=True)


def _is_aside(mention: Mention) -> bool:
    """`25, but 1.0.6 raised it`: after the value, only a few words may lead to its release."""
    lead, found, _ = shape(mention.after).partition("VERSION")
    return bool(found) and not re.fullmatch(
        r"(?:MARK )?(?:(?!but |and |which |so )[\w-]+ ){0,4}(?:[,()] )*"
        r"(?:(?:in|as|of|since|from|up|to|before|prior|until|through|PACKAGE|version|[<>=]=?) )*",
        lead,
    )


def _inherited(mention: Mention, package: str, lexicon: Lexicon) -> When | None:
    """From the start of its sentence, its row or column, or what it stands under."""
    passage = mention.passage
    leading = [word for word in mention.sentence if word.end < mention.value.end]
    cells = [f"version {t}" if _DATED.search(head) else t for head, t in passage.short_cells]
    for words in (leading, *map(lexicon.words, (passage.column, *cells))):
        if named := versions(words, package):
            if words is not leading and any(word.key == "VALUE" for word in words):
                raise DoubtError("its row names a release, but perhaps not for this value")
            if len(named) > 1:
                raise DoubtError("it names several releases")
            return named[0]
    for label in (passage.column, *passage.leads, *passage.headings):
        # A heading may start with the number of its section.
        words = lexicon.words(re.sub(r"^\d+(?:\.\d+)+\.? +(?=[^\W\d])", "", label))
        named = versions(words, package)
        if len(named) == 1 and any(word.means == package for word in words):
            return named[0]
        if named or _OLD_TITLE.search(label):
            raise DoubtError(f'it stands under "{label[:60]}", which may be another release')
    return None


def _tense(mention: Mention) -> str:
    """Up to the value and a little beyond: `25 in older releases`."""
    # In "it had failed, and LangGraph defaults to", the first verb is another clause's.
    start = _NEW_SUBJECT.match(shape(mention.before))
    cut = start[0].count(" ") if start else 0
    words = [*mention.before[:cut], *mention.after[:5]]
    kept = [word for word in words if word.key not in ("was", "were", "had")]
    return as_text([*mention.before[cut:], mention.value, *kept])
