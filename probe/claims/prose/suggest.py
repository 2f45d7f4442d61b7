"""From a draft to its unmarked claims, each with the verdict that its marker would get."""

from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from packaging.version import Version

from probe.claims import drafts, figures
from probe.claims.prose import marking, passages, sentences, timing
from probe.claims.prose.marking import Insertion
from probe.claims.prose.owners import Owner, Owners
from probe.claims.prose.sentences import DoubtError, Mention
from probe.claims.prose.timing import When
from probe.claims.prose.twins import Twins
from probe.claims.prose.words import Lexicon
from probe.claims.results import Claim, Unjudged
from probe.claims.statements import Statement
from probe.claims.truth import figure
from probe.claims.verdicts import Judge
from probe.errors import ProbeError
from probe.model.readings import Reading
from probe.report import phrases

_NO_PLACE = "no marker can stand after the value, as it is written"


@dataclass
class Suggested:
    text: str
    """The draft with the marker of each claim that has one."""
    claims: list[Claim] = field(default_factory=list)
    skipped: list[Unjudged] = field(default_factory=list)


@dataclass(frozen=True)
class _Option:
    """One fact in one release that a sentence may mean."""

    owner: Owner
    target: str
    """`name` or `name==version`, as the sentence has it, so perhaps an umbrella."""
    past: bool
    reading: Reading

    def marker(self, syntax: drafts.Syntax, calls: bool) -> str:
        fact, mdx = self.owner.fact.id, syntax == "mdx"
        return drafts.write_marker(self.target, fact, calls=calls, past=self.past, mdx=mdx)


class Suggester:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._lexicon = Lexicon(judge.targets)

    def suggest(self, source: str, text: str, syntax: drafts.Syntax) -> Suggested:
        found = Suggested(text)
        if not self._lexicon.may_name_setting(text):
            return found
        prose = passages.read(text, syntax)
        wanted = dict(self._wanted(source, prose, syntax, found))
        said = marking.insert(text, list(wanted), syntax)[1] if wanted else {}
        on_page = cache(lambda package: list(timing.on_page(prose, package, self._lexicon)))
        kept = []
        for each, (line, mention, option) in wanted.items():
            claim = self._judge.judge(source, said[each]) if each in said else None
            doubt = _doubt(claim, mention, option, on_page) if claim else _NO_PLACE
            if doubt or not claim:
                reason = f"{mention.setting.means} {each.written} is not judged: {doubt}"
                found.skipped.append(Unjudged(source, line, reason))
            elif claim.verdict == "unchecked":
                found.claims.append(claim)
            else:
                kept.append(replace(each, marker=option.marker(syntax, claim.calls)))
                found.claims.append(replace(claim, marker=kept[-1].marker))
        found.text = marking.insert(text, kept, syntax)[0] if kept else text
        found.claims.sort(key=lambda each: each.line)
        found.skipped.sort(key=lambda each: each.line or 0)
        return found

    def _wanted(
        self, source: str, prose: passages.Prose, syntax: drafts.Syntax, found: Suggested
    ) -> Iterator[tuple[Insertion, tuple[int, Mention, _Option]]]:
        """The marker of each claim that has one meaning. The others are added to `found`."""
        page, twins = Owners(prose, self._lexicon), Twins(found.text, prose.title, self._lexicon)
        numbers = (each for one in prose.passages for each in sentences.numbers(one, self._lexicon))
        starts = drafts.line_starts(found.text)
        for value, mention, others in numbers:
            end, said = mention.passage.ends[value.end], f"{mention.setting.means} {value.text}"
            line, calls, markers = bisect(starts, end), value is not mention.value, []
            try:
                if sign := twins.sign(mention):
                    raise DoubtError(f'it may not be about the Python package ("{sign}")')
                if mention.doubt:
                    raise DoubtError(mention.doubt)
                options = self._options(mention, others, owners := page.of(mention))
                markers = list(dict.fromkeys(each.marker(syntax, calls) for each in options))
                if len(markers) > 1:
                    raise ProbeError(f"it is ambiguous; mark it with one of {', '.join(markers)}")
                yield Insertion(end, value.text, markers[0]), (line, mention, options[0])
            except DoubtError as error:
                found.skipped.append(Unjudged(source, line, f"{said} is not judged: {error}"))
            except ProbeError as error:
                packages = {each.target.name for each in owners}
                unread = Statement(
                    line=line,
                    target=owners[0].target.name if len(packages) == 1 else "",
                    fact=owners[0].fact.id if len(owners) == 1 else "",
                    value=figures.plainly(value.text),
                    problem=f"{said}: {error}",
                )
                claim = self._judge.judge(source, unread)
                found.claims.append(replace(claim, choices=tuple(markers) or None))

    def _options(
        self, mention: Mention, others: list[Mention], owners: list[Owner]
    ) -> list[_Option]:
        """One, unless the sentence may mean several that differ."""
        main = [each for each in owners if each.is_main] or owners
        names = dict.fromkeys(each.target.name for each in main)
        times = {name: timing.when(mention, others, name, self._lexicon) for name in names}
        # A version is that of the package that was named, and not of its family.
        pinned = [each for each in owners if times.get(each.target.name, When()).version]
        timed = ((each, times.get(each.target.name, When())) for each in pinned or owners)
        options = [one for owner, time in timed for one in self._in_releases(owner, time, mention)]
        name = mention.setting.means
        options = [e for e in options if e.reading.status != "absent" and e.reading.name == name]
        if not options:
            raise DoubtError("no watched setting has that name in the release")
        first = [each for each in options if each.owner.is_main]
        is_one = first and all(each.owner == first[0].owner for each in first)
        values = {(each.reading.status, repr(figure(each.reading.answer))) for each in options}
        return first[-1:] if is_one and len(values) == 1 else options

    def _in_releases(self, owner: Owner, time: When, mention: Mention) -> list[_Option]:
        """A series such as `1.2`, or a range, stands for its last release if all others agree."""
        # An umbrella has version numbers of its own, and no history.
        written = {word.text.lower().replace("_", "-") for word in mention.sentence if time.version}
        name = owner.target.name
        package = next((each for each in owner.target.umbrellas if each in written), name)

        def turns() -> list[str]:
            spans = self._judge.background(name, owner.fact.id).spans if package == name else ()
            return [each.first for each in spans]

        options = []
        for version in timing.releases(self._judge.space.index, package, time, turns):
            target = f"{package}=={version}" if version else package
            (choice,) = self._judge.space.choose(self._judge.targets, [target])
            _, reading = self._judge.read(name, choice.version, owner.fact.id)
            options.append(_Option(owner, target, time.past and bool(version), reading))
        if all(each.reading.answer == options[0].reading.answer for each in options):
            return options[:1] if time.relation in ("about", "from") else options[-1:]
        if time.relation == "about" or any(each.reading.status == "absent" for each in options):
            raise DoubtError(f"it changed around {time.version}, and the release is not clear")
        return options


def _doubt(
    claim: Claim, mention: Mention, option: _Option, on_page: Callable[[str], list[Version]]
) -> str | None:
    """Why a sentence that does not hold may be true all the same."""
    if claim.verdict in ("holds", "outdated") or claim.version:
        return None
    if option.owner.is_guess and not claim.true_of:
        real = phrases.answer(option.reading)
        return f"it may be another program's; if it is {claim.package}'s, that is {real}"
    # A page that says "tested with 1.0.5" is not wrong to give the default of 1.0.5.
    for named in () if timing.is_now(mention) else on_page(str(claim.package)):
        if any(Version(first) <= named <= Version(last) for first, last in claim.true_of or ()):
            return f"it is true of {named}, which the page names, but not of {claim.release}"
    return None
