"""How every report words a reading, so that they all say the same thing."""

import json
import re

from probe.model.facts import Meaning
from probe.model.readings import Allowance, Member, Reading, Value

DECLARED = "Declared default"
NOT_MEASURED = "Values are declared in the source, not measured."

_SCENARIOS = {"never-finishes": "", "server-errors": " to a failing server"}
_RULES = {"n / 2": "half of n, rounded up", "n // 2": "half of n, rounded down"}

# The noun to inflect ends where its qualifiers start: "retry of a failed task".
_HEAD = re.compile(
    r".+?(?=[,:;]| \(| (?:of|in|on|at|to|by|for|per|from|with|without|after|before|that|and|or) |$)"
)


def plural(noun: str) -> str:
    def inflect(match: re.Match[str]) -> str:
        head = match[0]
        if re.search(r"[^aeiou]y$", head):
            return head[:-1] + "ies"
        return head + ("es" if head.endswith(("s", "x", "ch", "sh")) else "s")

    return _HEAD.sub(inflect, noun, count=1)


def count(number: float, noun: str) -> str:
    return f"{number} {noun if number == 1 else plural(noun)}"


def value(item: Value) -> str:
    """A value without its unit."""
    if item is None:
        return "none declared"
    if isinstance(item, list):
        return count(len(item), "class")
    return json.dumps(item, ensure_ascii=False)


def with_unit(item: Value, meaning: Meaning | None) -> str:
    if meaning and meaning.counts and isinstance(item, int | float) and not isinstance(item, bool):
        return count(item, meaning.counts)
    return value(item)


def answer(reading: Reading, *, unit: bool = True) -> str:
    """All of a reading whose change is drift, in a few words."""
    if reading.status != "found":
        return reading.status
    if reading.statement:
        return reading.statement
    meaning = reading.meaning if unit else None
    # A None that the body replaces is a bound all the same, so it is not "none declared".
    if reading.effective and reading.value is None:
        return f"None, effective {with_unit(reading.effective.value, meaning)}"
    if reading.replaced_by is not None:
        return "None, may be replaced at run time"
    if reading.is_unlimited:
        return "none declared, so unlimited"
    return with_unit(reading.value, meaning)


def releases(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def notes(reading: Reading) -> list[str]:
    """What a reader needs beside the answer."""
    said = [reading.reason] if reading.reason else []
    if reading.status == "unresolved" and reading.expression:
        said.append(f"expression: {reading.expression}")
    if reading.status == "found" and reading.meaning:
        said += _meaning(reading, reading.meaning)
    if reading.replaced_by is not None:
        said.append(f"may be replaced by {reading.replaced_by}")
    if reading.sentinel:
        said.append(f"in place of the sentinel {reading.sentinel}")
    said += [f"env {name} overrides it" for name in variables(reading)]
    if reading.origin:
        said.append(f"from the dependency {reading.origin.package} {reading.origin.version}")
    return said


def variables(reading: Reading) -> list[str]:
    named = (reading.env, reading.effective.env if reading.effective else None)
    return [name for name in dict.fromkeys(named) if name]


def _meaning(reading: Reading, meaning: Meaning) -> list[str]:
    if meaning.says:
        return [] if reading.statement else [meaning.says]
    if meaning.counts and reading.value is None and not reading.effective:
        return [f"counts {plural(meaning.counts)} when set"]
    return []


def setting(reading: Reading) -> str:
    """The framework's name, and whose it is where the name alone may be another fact's."""
    if reading.meaning is None or reading.name == reading.id:
        return reading.name
    return f"{reading.name} of {reading.meaning.entry}"


def owner(reading: Reading) -> list[str]:
    """Several facts can share a name, and commands take the id."""
    if reading.meaning is None or reading.name == reading.id:
        return []
    return [f"of {reading.meaning.entry}; its id is {reading.id}"]


def last_checked(release: str) -> str:
    """Follows a citation whose `last_checked_in` is set. Only the value was read anew."""
    return (
        f"How this setting is enforced was last checked in {release}, "
        "and that code may have changed since."
    )


def allows(allowance: Allowance) -> str:
    counted = f"counted in {allowance.counted_in}"
    if allowance.unlimited_for is not None:
        calls = count(allowance.unlimited_for, "model call")
        seen = f"still going after {calls}"
        if allowance.then:
            seen = f"about {calls}, then a {allowance.then.replace('-', ' ')}"
        even = ", even with a limit set" if allowance.rule == "unbounded" else ""
        return f"no default limit: {seen}{even} ({counted})"
    if allowance.calls is None:
        return f"does not limit the model calls ({counted})"
    # Another release may count in another way.
    verb = "allows" if allowance.version == allowance.counted_in else "should allow"
    when = _SCENARIOS.get(allowance.scenario, f" in the scenario {allowance.scenario}")
    rule = _RULES.get(allowance.rule, allowance.rule)
    calls = count(allowance.calls, "model call")
    return f"{verb} {calls}{when} (in runs of {allowance.counted_in}, a limit of n allows {rule})"


def place(reading: Reading) -> str | None:
    if reading.file and reading.line:
        return f"{reading.file}:{reading.line}"
    return reading.file


def measures(member: Member) -> str:
    return f"counts {member.measures or 'nothing'}"


def signature(member: Member) -> str:
    return f"{member.name}({', '.join(member.parameters)})"
