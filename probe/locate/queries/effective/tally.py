"""What the uses of a value get in its place."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from probe.locate.engine.values import Known, Value
from probe.locate.queries.effective.options import TEXT, Carried, Option, Options, entry


def is_open(option: Option) -> bool:
    """Whether later code may yet put something in its place."""
    return option.kind in ("unset", "unsure", "missing") or option.is_none


def is_number(option: Option) -> bool:
    return bool(numbers_in([option]))


def numbers_in(options: Iterable[Option]) -> list[float]:
    values = [each.value.value for each in options if isinstance(each.value, Known)]
    return [each for each in values if isinstance(each, int | float) and not isinstance(each, bool)]


def may_mean_no_limit(option: Option) -> bool:
    """In `report(limit or 0)`, the 0 may be a limit or may stand for none. So may -1."""
    return numbers_in([option]) in ([0], [-1])


@dataclass
class Tally:
    is_sure: bool = True
    """False for code that may be reading another object's attribute of the same name."""
    has_sure_value: bool = False
    values: list[tuple[Option, Known]] = field(default_factory=list)
    unknown: list[Option] = field(default_factory=list)
    """Replacements whose value cannot be told."""
    lost: list[Option] = field(default_factory=list)
    """Where the default goes into code that is not followed."""
    unreplaced: list[Value | None] = field(default_factory=list)

    unused: list[tuple[Carried, Options]] = field(default_factory=list)
    """Variables that were given a replacement and then left. They count if nothing else does."""
    context: list[Option] = field(default_factory=list)
    """The literals of the calls that were followed, which may choose between replacements."""
    variables: list[str] = field(default_factory=list)
    """The environment variables that were taken to be unset."""

    def __len__(self) -> int:
        return len(self.values) + len(self.unknown) + len(self.lost) + len(self.unreplaced)

    def see(
        self, held: Carried, options: Options, where: Option | None, *, is_lost: bool = False
    ) -> None:
        """One use, which gets `options` where it would have got the caller's value."""
        for key, is_unchanged in held.items():
            got = entry(options, key) or tuple(each for each in options if each.kind == "computed")
            if key == TEXT:
                # Nothing replaces a None that has become text, and words in its place are labels.
                self._count(tuple(each for each in got if is_number(each)), is_unchanged)
                continue
            if is_lost and where and (not got or any(map(is_open, got))):
                self.lost.append(where)
            elif not got and where:
                self.unknown.append(where)
            self._count(got, is_unchanged)

    def settles(self, held: Carried, options: Options) -> bool:
        """Counts the replacements, and says whether that leaves nothing to follow."""
        held = {key: same for key, same in held.items() if key != TEXT}
        got = {key: entry(options, key) for key in held}
        for key, is_unchanged in held.items():
            self._count(tuple(each for each in got[key] if not is_open(each)), is_unchanged)
        return all(each and not any(map(is_open, each)) for each in got.values())

    def _count(self, got: Options, is_unchanged: bool) -> None:
        kinds = {each.kind for each in got}
        # `deadline = now + limit` was counted there. What else `deadline` may be is no replacement.
        if not is_unchanged and "computed" in kinds and "unsure" not in kinds:
            return
        for each in got:
            value = each.value
            if each.kind == "unset" or each.is_none:
                self.unreplaced += [value] if is_unchanged else []
            elif each.kind == "unsure":
                self.unknown.append(each)
            elif each.kind not in ("other", "missing"):
                continue
            elif isinstance(value, Known) and is_unchanged:
                self.values.append((each, value))
                self.has_sure_value |= self.is_sure
            elif not (isinstance(value, Known) and isinstance(value.value, str | bool)):
                self.unknown.append(each)
