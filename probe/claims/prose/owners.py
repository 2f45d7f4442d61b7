"""Whose setting a sentence means. The nearest words that name a package decide."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from probe.claims.prose.passages import Prose
from probe.claims.prose.sentences import DoubtError, Mention
from probe.claims.prose.words import Lexicon, Word, classes_of, meant, names_of, shape
from probe.model.facts import Fact, Target

# Any program may have these, so a package that is merely on the page is not their owner.
_COMMON = re.compile(
    r"[a-z]+|timeout_\w+|\w+_timeout|(?:max|maximum|num)_(?:retries|attempts|iterations|steps|rounds)"
)
_STRANGER = re.compile(
    r"(?:STRANGER|NAME) (?:VERSION |VALUE (?=default))?"
    r"(?:'s (?:\S+ ){0,2}|\( )?(?:default )?SETTING "
    r"|STRANGER (?:VERSION )?(?:'s default|defaults|sets|uses|has) (?!.*PACKAGE 's)"
    r"|(?:^| )(?:SETTING|VALUE|default|parameter|steps|seconds) (?:in|of|on|for) (?:the )?STRANGER "
    r"|^(?:(?:in|for|with|on) (?:the )?STRANGER (?!VALUE|VERSION)|STRANGER : )(?!.*PACKAGE)"
    r"|(?:(?:built|builds|based) (?:on|with)|top of|wraps|like|unlike|than) PACKAGE (?!.*PACKAGE)"
)
_PART = r"(?:agent|graph|crew|run|runner|framework|library|package|practice|short|fact|general)s? "
_QUALIFIER = re.compile(
    r"(?:^| )(?:(?:the|an?|its) (?:(?!(?:of|for|to) )[a-z][\w-]*(?<!s) ){1,2}"
    rf"|(?!{_PART})[a-z][\w-]* 's |in (?!{_PART})[a-z][\w-]* , (?:the )?)$"
)
_OPTION = re.compile(r"--.+|[A-Z\d]+(?:_[A-Z\d]+)+")
# "The LangGraph recursion limit" tells which limit is meant, and not whose default.
_ATTRIBUTE = re.compile(r"PACKAGE (?:default |CLASS )?SETTING ")
_IMPORT = re.compile(r"\bfrom ([\w.]+) import ([\w, ]+)")
_CLAUSE_ENDS = {",", ";", "and", "but", "so", "which", "(", "-"}
_SECTION = re.compile(r"(?:VALUE \. )?PACKAGE (?:VERSION )?")
_PRODUCT_COLUMN = re.compile(r"(?i)\b(?:framework|library|package|sdk|product|provider)s?\b")
# How many times as often as any other a page must name a package, for it to be the subject.
_LEAD = 3
# A name that more watched facts have is one that many programs have too.
_FEW = 2
_OPENING = 200
Scopes = list[Sequence[Word]]


@dataclass(frozen=True)
class Owner:
    target: Target
    fact: Fact
    is_main: bool = False
    """Whether it is what the name usually means in the package that was named."""
    is_guess: bool = False
    """Whether the default may be that of a program built on the package."""


class Owners:
    def __init__(self, prose: Prose, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._on_page = Counter(lexicon.packages_in(f"{prose.title}\n{prose.text}"))
        titles = map(lexicon.words, prose.sections)
        self._apart = {w.means for each in titles if _SECTION.fullmatch(shape(each)) for w in each}
        self._code = set(re.findall(r"(?<=\.)\w+|\b\w+(?=\()", prose.text))
        self._imported = {
            (package, name.strip())
            for module, names in _IMPORT.findall(prose.text)
            for package in lexicon.packages_in(module)
            for name in names.split(",")
        }
        # A class that the page imports, and opens with, is its subject as much as its title is.
        opening = lexicon.words(_IMPORT.sub("", prose.text).strip()[:_OPENING])
        imported = {name for _, name in self._imported}
        self._title = [*lexicon.words(prose.title), *(w for w in opening if w.text in imported)]

    def of(self, mention: Mention) -> list[Owner]:
        """The facts that it may mean. Raises if the setting may well be someone else's."""
        name, (near, far) = mention.setting.means, self._scopes(mention)
        facts = [Owner(*each) for each in self._lexicon.facts if name in names_of(each[1])]
        classes = ({*meant(scope, "CLASS")} for scope in (*near, *far))
        having = ([each for each in facts if classes_of(each.fact) & named] for named in classes)
        by_class = next(filter(None, having), [])
        if packages := next(filter(None, (meant(scope, "PACKAGE") for scope in near)), []):
            owners = _narrowed(_in(facts, packages), by_class)
            # The sentence may name one package, and a class of another.
            told = (each for each in by_class if self._is_told(each, near[:1]))
            owners += [each for each in told if all(each.fact != one.fact for one in owners)]
        else:
            owners = self._from_afar(mention, facts, far, by_class)
        if not owners or _is_foreign(mention, facts) or (not packages and _is_qualified(mention)):
            raise DoubtError("no watched package is plainly the one whose setting it is")
        # A list of someone's parameters: `recursion_limit`: the LangGraph recursion limit.
        labels = [words for words in map(self._lexicon.words, mention.passage.labels) if words]
        heads = [(mention.earlier or mention.sentence)[0], *(words[0] for words in labels)]
        if rival := _option(mention, labels) or self._rival(mention, owners, near + far):
            raise DoubtError(f"it may be that of {rival}, which is not watched")
        is_listed = _ATTRIBUTE.search(shape(mention.before)) and any(w.is_identifier for w in heads)
        return [replace(each, is_guess=True) for each in owners] if is_listed else owners

    def _rival(self, mention: Mention, owners: list[Owner], scopes: Scopes) -> str | None:
        """A method or a class under which the same name often has another default."""
        said = {w.text.rpartition(".")[2] for w in mention.sentence if w.in_code or "_" in w.text}
        uses = [each.fact.use for each in owners]
        if methods := said & {m for use in uses if use for d in use.detours for m in d.methods}:
            return f"a run under {min(methods)}"
        # The limit of a run is the same whatever class the page is about.
        if meant(scopes[0], "PACKAGE") or all(use and use.site == "run" for use in uses):
            return None
        own = {name for each in owners for name in classes_of(each.fact)}
        nearer = takewhile(lambda scope: own.isdisjoint(meant(scope, "CLASS")), scopes)
        names = (word.text for scope in nearer for word in scope if _is_product(word))
        return next((name for name in names if name in self._code), None)

    def _from_afar(
        self, mention: Mention, facts: list[Owner], scopes: Scopes, by_class: list[Owner]
    ) -> list[Owner]:
        """By a class, a title, or else the page. A common name takes more evidence."""
        titled = next(filter(None, (_in(facts, meant(each, "PACKAGE")) for each in scopes)), [])
        owners = _narrowed(titled or _in(facts, self._subjects(facts, mention)), by_class)
        if _COMMON.fullmatch(mention.setting.means):
            first = _in(facts, [name for name, _ in self._on_page.most_common(1)])
            is_clear = titled or (len(facts) <= _FEW and mention.setting.is_identifier and first)
            is_own = is_clear and not any(map(_is_product, mention.earlier))
            owners = owners if is_own and any(map(_is_loop_limit, owners)) else []
            told = [e for e in by_class if self._is_told(e, scopes) and _is_kin(e, self._on_page)]
            owners = _in(told, [each.target.name for each in told]) or owners
        # A project's own docs also have the framework in their headings, but seldom first.
        topics = meant((word for scope in scopes[1:] for word in scope[:1]), "PACKAGE")
        named = {name for scope in scopes for name in meant(scope, "CLASS")}
        topics += [package for package, name in self._imported if name in named]
        return [replace(each, is_guess=not _is_kin(each, topics)) for each in owners]

    def _scopes(self, mention: Mention) -> tuple[Scopes, Scopes]:
        """The words of its own sentence and row, and then those around and above them."""
        passage, words, clause = mention.passage, self._lexicon.words, mention.clause
        leading = [word for word in mention.sentence if word.end <= mention.value.end]
        named = [at for at, word in enumerate(leading) if word.key == "PACKAGE"]
        row = [word for _, text in passage.short_cells for word in words(text)]
        above = map(words, (*passage.leads, *passage.headings))
        near: Scopes = [_own_words(mention), leading[named[-1] :] if named else [], row]
        return [*near, words(passage.column)], [clause, mention.earlier, *above, self._title]

    def _subjects(self, facts: list[Owner], mention: Mention) -> list[str]:
        """What the page as a whole is about, unless each product has a section of its own."""
        if any(map(_is_product, self._lexicon.words(" ".join(mention.passage.headings[:1])))):
            return []
        most = max((self._on_page[each.target.name] for each in facts), default=0)
        return list({name for name, n in self._on_page.items() if n * _LEAD > most} - self._apart)

    def _is_told(self, owner: Owner, scopes: Scopes) -> bool:
        """By a class that is its alone: `LoopAgent` by its name, and `Swarm` by its import."""
        named = classes_of(owner.fact) & {name for each in scopes for name in meant(each, "CLASS")}
        return any(_is_rare(name) or (owner.target.name, name) in self._imported for name in named)


def _is_foreign(mention: Mention, facts: list[Owner]) -> bool:
    # A class of some other fact is as strange as one that nobody knows.
    own = {name for each in facts for name in classes_of(each.fact)}
    after = takewhile(lambda word: word.key not in _CLAUSE_ENDS, mention.after)
    keys = (
        "STRANGER" if w.key == "CLASS" and w.text not in own and _is_rare(w.text) else w.key
        for w in (*mention.before, mention.value, *after)
    )
    return bool(_STRANGER.search("".join(f"{key} " for key in keys)))


def _option(mention: Mention, labels: list[list[Word]]) -> str | None:
    """The variable or flag that is described, unless the default is said to be a package's."""
    if meant(mention.before, "PACKAGE") and not _ATTRIBUTE.search(shape(mention.before)):
        return None
    near = (*mention.earlier[:1], *mention.before, *(each[0] for each in labels if len(each) == 1))
    return next((w.text for w in near if w.key == "NAME" and _OPTION.fullmatch(w.text)), None)


def _own_words(mention: Mention) -> list[Word]:
    """Of packages, the last before the value, and one right after it: `25 steps in LangGraph`."""
    # "6 for OpenAI" may be what a wrapper passes to it.
    is_common = _COMMON.fullmatch(mention.setting.means)
    lead = r"(?:\w+ ){0,2}in (?:the )?" if is_common else r"(?:\w+ ){0,4}(?:in|for|of|on|is|\() "
    after = re.match(f"{lead}(?=PACKAGE )", shape(mention.after))
    named = [word for word in mention.before if word.key in ("PACKAGE", ";")]
    # Of those in an earlier part of the sentence, the last is no likelier than the rest.
    kept = {*(named if shape(named[-1:]) == "; " else named[-1:])}
    kept |= {mention.after[after[0].count(" ")]} if after else set()
    return [word for word in mention.clause if word.key != "PACKAGE" or word in kept]


def _is_qualified(mention: Mention) -> bool:
    """Of a sentence that names no package: `the sub-agent recursion limit`, `in scikit-learn,`."""
    if any(_PRODUCT_COLUMN.search(head) for head, _ in mention.passage.cells):
        return True
    words = [*mention.earlier, *mention.sentence]
    before = words[: words.index(mention.setting)] if mention.setting in words else []
    is_qualified = _QUALIFIER.search(shape(word for word in before if word.key != "default"))
    return bool(is_qualified) or any(map(_is_product, before[len(mention.earlier) :]))


def _is_product(word: Word) -> bool:
    """By its inner capital. A framework's own errors have one too."""
    is_camel = word.key == "STRANGER" and re.search(r"[a-z][A-Z]", word.text)
    return bool(is_camel) and not word.text.endswith(("Error", "Exception", "Exceeded"))


def _is_kin(owner: Owner, packages: Iterable[str]) -> bool:
    return any(f"{owner.target.name}-".startswith(f"{name}-") for name in packages)


def _in(facts: list[Owner], packages: list[str]) -> list[Owner]:
    """A name also stands for the headlines of its family, as `langchain` for `langchain-core`."""
    named = [each for each in facts if each.target.name in packages]
    packages = [each.target.name for each in named]
    # "LangGraph API" may also be the API of LangGraph.
    lesser = [each for each in named if each.fact is not each.target.facts[0]]
    heads = [each for each in facts if each.fact is each.target.facts[0] and each not in named]
    packages += [e.target.name for e in heads if any(_is_kin(x, [e.target.name]) for x in lesser)]
    kin = [each for each in heads if _is_kin(each, packages)]
    return [*(replace(each, is_main=each.fact.id == each.fact.name) for each in named), *kin]


def _narrowed(owners: list[Owner], by_class: list[Owner]) -> list[Owner]:
    return [each for each in owners if replace(each, is_main=False) in by_class] or owners


def _is_rare(name: str) -> bool:
    """`LoopAgent` and `create_agent` tell a framework, and `Agent` does not."""
    return not name[1:].islower() or "_" in name


def _is_loop_limit(owner: Owner) -> bool:
    """What a page about a framework means by `max_steps`. Its `timeout` could be any."""
    meaning = owner.fact.meaning
    return owner.fact is owner.target.facts[0] and (not meaning or meaning.bounds == "steps")
