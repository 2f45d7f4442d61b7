"""Text as words, with the packages, settings and classes that the targets know among them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from probe.claims.prose.passages import VALUE_WORDS
from probe.claims.statements import MARK
from probe.model.facts import BySubclasses, Fact, Target

_N = "[0-9]{1,9}"
_REST = (
    r"(?P<reference>https?://\S+|\d{4}-\d\d-\d\d|(?<=\.py):\d+)"
    rf"|(?P<version>(?<![\w.])(?:v{_N}(?:\.{_N})*|{_N}\.{_N}\.{_N}|{_N}(?:\.{_N})?(?=\.[x*](?!\w)))"
    rf"(?:\.[x*]|(?:a|b|rc|\.post|\.dev){_N})?(?!\w|\.\d))"
    r"|(?P<number>(?<![\w.])-?(?:\d{1,3}(?:[,_\xa0\u2009\u202f]\d{3})+|\d{1,3} 0\d\d|\d+)"
    r"(?:\.\d+)?(?![.,]?\d)(?=(?:m?s|k)?(?!\w)))"
    r"|(?P<calls>\b(?i:(?:model|llm)\s(?:call|request)s?)\b)"
    r"|(?P<word>(?:--)?\w+(?:[.-]\w+)*)|(?P<sign>['\u2019]s\b|[=<>]=|->|\S)"
)
_SIGNS = {"\u2019s": "'s", "\u2014": "-", "\u2013": "-", "\u2192": "->", MARK: "MARK"}
_SIGNS |= {"\u2265": ">=", "\u2264": "<="}
# Neither quotes nor these words change what a sentence claims.
_UNSPOKEN = set("\"'*\u201c\u201d\u2018\u2019") | {"built-in", "native", "own", "sdk"}
_SHORT = re.compile(rf"{_N}\.{_N}")
_BEFORE_VERSION = re.compile(
    r"PACKAGE|version|release|in|since|from|before|until|after|through|[=<>]=|[<>@]"
)
# Capitalised, any other word may be the name of some other product.
ORDINARY = set(
    """a add adjust after also an and another as at because before both but by change check
    configure current currently default defaults each every for from here however i if in increase
    it its keep latest limit lower max maximum my new no note now old on once only optional or our
    override parameter pass raise remember set setting since so starting that the their then there
    these they this tip today tune unless until up use using version warning we what when where
    while with without yes you your""".split()  # noqa: SIM905
)
# Through these, a dotted name is still the framework's own setting.
_HOLDERS = {"config", "agent", "self", "client"}


@dataclass(frozen=True)
class Word:
    key: str
    """The word in lower case, or its kind.

    PACKAGE, SETTING and CLASS are known to the targets, and NAME and STRANGER are a setting and a
    product or class that are not. The others are VALUE, VERSION and MARK.
    """
    text: str
    end: int
    means: str = ""
    """The real name of a package or setting, or of the setting that a NAME resembles."""
    in_code: bool = False
    quotes: int = 0
    """How many quotation marks come before it, so odd inside a quotation."""

    @property
    def is_identifier(self) -> bool:
        return self.key in ("SETTING", "NAME") and (self.in_code or "_" in self.text)


def shape(words: Iterable[Word]) -> str:
    """What patterns are matched against: `PACKAGE 's SETTING defaults to VALUE `."""
    return "".join(f"{word.key} " for word in words)


def as_text(words: Iterable[Word]) -> str:
    return " ".join(word.text for word in words)


def meant(words: Iterable[Word], key: str) -> list[str]:
    return list(dict.fromkeys(word.means or word.text for word in words if word.key == key))


def names_of(fact: Fact) -> set[str]:
    """In any release."""
    return {fact.name, *(each.changes.get("name") or fact.name for each in fact.clauses)}


def classes_of(fact: Fact) -> set[str]:
    """What tells each entry point: `Runner` of `Runner.run`, `as_tool` of `Agent.as_tool`."""
    paths = [fact.meaning.entry] if fact.meaning else []
    paths += [*fact.use.made_by, *fact.use.types] if fact.use else []
    telling = (re.findall(r"\b(?:[A-Z]\w+|[a-z]+_\w+)", path) for path in paths)
    return {parts[-1] for parts in telling if parts}


class Lexicon:
    def __init__(self, targets: Mapping[str, Target]) -> None:
        self.facts = [
            (target, fact)
            for target in targets.values()
            for fact in target.facts
            if not (isinstance(fact.locator, BySubclasses) or fact.says)
        ]
        self.loop_limits = {t.name: t.facts[0].name for t in targets.values() if t.facts[0].calls}
        self._settings = {name for _, fact in self.facts for name in names_of(fact)}
        self._classes = {name for _, fact in self.facts for name in classes_of(fact)}
        self._packages = {
            _squeezed(name): (target.name, name)
            for target in targets.values()
            for name in (*target.also_called, *target.umbrellas, target.title, target.name)
        }
        spelled = _any_of(name for _, name in self._packages.values())
        package = rf"(?<![\w-])(?i:{spelled})\)?(?!\w|-(?!based|powered)\w|\.js)"
        self._package = re.compile(package)
        spaced = [name.replace("_", " ") for name in self._settings if "_" in name]
        phrase = "|".join(re.escape(name).replace(r"\ ", r"\s") for name in sorted(spaced)[::-1])
        self._word = re.compile(
            rf"(?P<package>{package})|(?P<spaced>\b(?i:{phrase or '(?!)'})\b)|{_REST}"
        )
        self._spelled = {_squeezed(name): name for name in sorted(self._settings)}
        camel = (re.sub("_(.)", lambda m: m[1].upper(), name) for name in self._settings)
        camel = (name for name in camel if not (name.islower() or name.isupper()))
        on_npm = rf"(?i:@(?=[\w/-]*(?:{spelled}))[\w-]+/[\w-]+|\b(?:{spelled})[-. ]?js\b)"
        self.twin_names = re.compile("|".join([on_npm, *camel]))

    def may_name_setting(self, text: str) -> bool:
        """A quick test, which spares most text a close reading."""
        squeezed = _squeezed(text)
        return any(name in squeezed for name in (*self._spelled, "calls"))

    def packages_in(self, text: str) -> list[str]:
        """Once for each time that one is named."""
        return list(filter(None, map(self._named, self._package.findall(text))))

    def words(self, text: str) -> list[Word]:
        words: list[Word] = []
        in_code, quotes = False, 0
        for match in self._word.finditer(text):
            quotes += match[0] in '"\u201c\u201d'
            if match[0] == "`":
                in_code = not in_code
            elif match[0] == "Python" and shape(words[-1:]) == "PACKAGE ":
                continue  # "The OpenAI Python SDK" is the package itself.
            elif match[0].lower() not in _UNSPOKEN:
                word = Word(match[0].lower(), match[0], match.end(), in_code=in_code, quotes=quotes)
                words += self._kinds(word, str(match.lastgroup), words[-1].key if words else "")
        return words

    def _named(self, text: str) -> str | None:
        """In lower case and apart, "agent framework" and "browser use" are ordinary words."""
        found = self._packages.get(_squeezed(text))
        is_ordinary = " " in text and text.split()[-1].islower() and text[1:].islower()
        return found[0] if found and not is_ordinary else None

    def _kinds(self, word: Word, group: str, previous: str) -> Iterator[Word]:
        if group == "package" and (package := self._named(word.text)):
            yield replace(word, key="PACKAGE", means=package)
        elif group == "spaced":
            yield replace(word, key="SETTING", means=self._spelled.get(_squeezed(word.text), ""))
        elif group == "version" and "." not in word.text and previous not in ("PACKAGE", "in"):
            # A bare "v2" is more often that of an API.
            yield word
        elif group in ("version", "number"):
            is_short = _SHORT.fullmatch(word.text) and _BEFORE_VERSION.fullmatch(previous)
            yield replace(word, key="VERSION" if group == "version" or is_short else "VALUE")
        elif group == "word":
            yield from self._dotted(word)
        else:
            yield replace(word, key=_SIGNS.get(word.text, "_".join(word.key.split())))

    def _dotted(self, word: Word) -> Sequence[Word]:
        *holders, last = parts = word.text.split(".")
        known = [replace(word, key="CLASS", text=part) for part in parts if part in self._classes]
        if last not in self._settings:
            return known[-1:] or self._plain(word)
        setting = replace(word, key="SETTING", text=last, means=last)
        return [*known[-1:], setting] if known or {*holders} <= _HOLDERS else self._plain(word)

    def _plain(self, word: Word) -> Sequence[Word]:
        text, name = word.text, word.key.removeprefix("default_")
        if text.startswith("DEFAULT_") and name in self._settings:
            return [replace(word, key="default"), replace(word, key="SETTING", means=name)]
        if all(part in VALUE_WORDS for part in word.key.split("-")):
            return [replace(word, key="VALUE")]
        like = self._spelled.get(_squeezed(text.rpartition(".")[2]), "")
        if re.search(r"_|^--|^[a-z]+[A-Z]\w*$", text) or (like and "-" in text):
            return [replace(word, key="NAME", means=like)]
        is_stranger = text[0].isupper() and word.key not in ORDINARY
        return [replace(word, key="STRANGER")] if is_stranger else [word]


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def _any_of(names: Iterable[str]) -> str:
    """The longest first, and with any separator: `pydantic-ai`, `Pydantic AI`, `PydanticAI`."""
    ordered = sorted(names, key=lambda name: (-len(name), name))
    parts = (re.findall(r"[^\W_]+", name) for name in ordered)
    return "|".join(r"(?:[-_./\s]| \()?".join(each) for each in parts) or "(?!)"
