"""Candidates as entries for targets.toml."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import get_args

from probe.discovery.results import Candidate
from probe.model.facts import Bounds, Target

_WHY_HISTORY = "The feed's items come from the history"


def toml(
    package: str,
    version: str,
    chosen: Sequence[Candidate],
    target: Target | None,
    notes: Sequence[str],
) -> str:
    """`target` is what the targets hold of the package already."""
    taken = {fact.id.lower() for fact in target.facts} if target else set()
    tables = [f"# {note}." for note in notes]
    if not (target and target.history_from):
        tables.append(_history(package, version, target))
    for each in chosen:
        fact_id = _free_id(each, taken)
        taken.add(fact_id.lower())
        tables.append("\n".join([f"[{package}.{fact_id}]", *_locator(each), *_meaning(each)]))
    # The blank line keeps `>> targets.toml` safe after a last line with no line break.
    return "".join(f"\n{table}\n" for table in tables)


def _history(package: str, version: str, target: Target | None) -> str:
    # A whole history can be gigabytes of wheels, so it is not the default.
    keeps = f"history_from = {_inline(version)}"
    # TOML allows a table's header only once.
    if target:
        return f"# {_WHY_HISTORY}: add {keeps} under [{package}]."
    return (
        f"[{package}]\n{keeps}\n"
        f'# {_WHY_HISTORY}. "0" is all of it, and downloads every release once.'
    )


def _free_id(candidate: Candidate, taken: set[str]) -> str:
    # A pattern has no symbol to take the setting's name from, so its id is the key as written.
    stem = candidate.name if candidate.pattern else candidate.name.lower()
    stem = re.sub(r"[^A-Za-z0-9_]", "_", stem)
    ids = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(each for each in ids if each.lower() not in taken)


def _locator(candidate: Candidate) -> Iterator[str]:
    if candidate.pattern is None:
        yield f"symbol = {_inline(candidate.symbol)}"
        return
    yield f"pattern.symbol = {_inline(candidate.pattern.symbol)}"
    for key, value in candidate.pattern.rule.items():
        if isinstance(value, list):
            yield from (f"pattern.rule.{key} = [", *(f"    {_inline(e)}," for e in value), "]")
        else:
            yield f"pattern.rule.{key} = {_inline(value)}"
    yield f"pattern.capture = {_inline(candidate.pattern.capture)}"
    yield f"pattern.mentions = {_inline(candidate.pattern.mentions)}"


def _meaning(candidate: Candidate) -> Iterator[str]:
    if candidate.bounds in get_args(Bounds):
        yield f'bounds = "{candidate.bounds}"'
        yield '# bounds is a guess. Check the source, then add counts = "what one unit is".'
    else:
        yield 'bounds = "seconds"'
        yield f'counts = "{candidate.bounds.removesuffix("s")}"'
        yield "# bounds is the same for any time, and counts is its unit. Check it in the source."


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_inline(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and '"' in value and "'" not in value:
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
