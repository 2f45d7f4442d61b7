"""An upper bound: a polynomial in named inputs, with the arithmetic that gave it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from probe.python.index import Statement

Monomial = tuple[str, ...]
_WORST_LAST = ("depends", "unknown", "unbounded")
_MOST_TERMS = 40


class Gap(NamedTuple):
    """Why there is no polynomial."""

    kind: Literal["depends", "unknown", "unbounded"]
    why: str
    statement: Statement | None


class Label(NamedTuple):
    what: str
    statement: Statement
    line: int


@dataclass(frozen=True)
class Amount:
    terms: frozenset[tuple[Monomial, int]] = frozenset()
    gap: Gap | None = None
    operator: str = field(default="", compare=False)
    parts: tuple[Amount, ...] = field(default=(), compare=False)
    label: Label | None = field(default=None, compare=False)
    assumes: frozenset[str] = field(default=frozenset(), compare=False)
    is_relative: bool = field(default=False, compare=False)
    """Whether it may be less for one call of its function than for all of them."""

    def __bool__(self) -> bool:
        return bool(self.terms or self.gap)

    @property
    def number(self) -> int | None:
        is_number = not self.gap and not any(names for names, _ in self.terms)
        return sum(factor for _, factor in self.terms) if is_number else None

    def called(self, what: str, statement: Statement, line: int | None = None) -> Amount:
        """The same, as one step of `--explain`."""
        label = Label(what, statement, line or statement.line)
        return replace(self, operator="", parts=(self,), label=label) if self else self

    def assuming(self, *conditions: str) -> Amount:
        return replace(self, assumes=self.assumes.union(conditions))

    def split(self, name: str) -> tuple[Amount, Amount]:
        """`a` and `b` of `a + b × name`."""
        rest = frozenset(each for each in self.terms if name not in each[0])
        factors = Counter[Monomial]()
        for names, factor in self.terms - rest:
            factors[tuple(each for each in names if each != name)] += factor
        plain = replace(self, operator="", parts=(), label=None)
        return replace(plain, terms=rest), replace(plain, terms=frozenset(factors.items()))


ZERO = Amount()


def number(value: int) -> Amount:
    return Amount(frozenset([((), value)])) if value > 0 else ZERO


ONE = number(1)


def named(name: str) -> Amount:
    return Amount(frozenset([((name,), 1)]))


def unknown(why: str, statement: Statement) -> Amount:
    return Amount(gap=Gap("unknown", why, statement))


def unbounded(why: str, statement: Statement) -> Amount:
    return Amount(gap=Gap("unbounded", why, statement))


def total(*amounts: Amount) -> Amount:
    if all(each is ZERO for each in amounts):
        return ZERO
    terms = Counter[Monomial]()
    for each in amounts:
        terms.update(dict(each.terms))
    return _made("+", terms, amounts, filter(None, amounts))


def product(*amounts: Amount) -> Amount:
    if not all(amounts):
        return replace(ZERO, is_relative=any(each.is_relative for each in amounts))
    terms = Counter[Monomial]({(): 1})
    for amount in amounts:
        before, terms = terms, Counter()
        for names, factor in before.items():
            for others, times in amount.terms:
                terms[tuple(sorted((*names, *others)))] += factor * times
    return _made("×", terms, amounts, (e for e in amounts if e != ONE or e.label))


def largest(amounts: Iterable[Amount]) -> Amount:
    """Term by term, which is no less than any of them."""
    amounts, terms = list(amounts), Counter[Monomial]()
    for each in amounts:
        terms |= Counter(dict(each.terms))
    worst = _worst_gap(amounts)
    whole = (e for e in amounts if e.gap == worst and (worst or dict(e.terms) == terms))
    return _made("max", terms, amounts, [*whole][:1] or filter(None, amounts))


def _worst_gap(amounts: Iterable[Amount]) -> Gap | None:
    gaps = (each.gap for each in amounts if each.gap)
    return max(gaps, key=lambda each: _WORST_LAST.index(each.kind), default=None)


def _made(
    operator: str, terms: Counter[Monomial], operands: Iterable[Amount], shown: Iterable[Amount]
) -> Amount:
    operands = list(operands)
    gap = _worst_gap(operands)
    if not gap and len(terms) > _MOST_TERMS:
        names = sorted({name for each in terms for name in each})
        gap = Gap("depends", f"on {len(names)} inputs, such as {', '.join(names[:3])}", None)
    parts = tuple(
        part
        for each in shown
        for part in (each.parts if each.operator == operator and not each.label else (each,))
    )
    # No one call of the function can close a gap that all its calls have.
    is_hopeless = any(each.gap and not each.is_relative for each in operands)
    made = Amount(frozenset(() if gap else terms.items()), gap, operator, parts)
    return replace(
        parts[0] if len(parts) == 1 and parts[0] == made else made,
        assumes=frozenset[str]().union(*(each.assumes for each in operands)),
        is_relative=not is_hopeless and any(each.is_relative for each in operands),
    )
