"""A reading as plain sentences that a ledger can publish."""

from probe.model.readings import Reading, Status
from probe.report import phrases
from probe.watch.span_view import stated


def claim(release: str, reading: Reading, statement: str | None) -> str:
    meaning = reading.meaning
    if statement and meaning:
        setting = f"{reading.name} of {meaning.entry}"
        return f"In {release}, {clause(statement, reading.status)} ({setting})."
    name = f"{reading.name} ({meaning.entry})" if meaning else reading.name
    if reading.status == "unresolved":
        return f"In {release}, the default of {name} could not be determined."
    if reading.status == "absent":
        return " ".join([f"{release} has no default for {name}.", *_conditions(reading)])
    if isinstance(reading.value, list):
        return f"{release} ships {phrases.value(reading.value)} of {reading.name}."
    return f"In {release}, the declared default of {name} is {_default(reading)}."


def clause(statement: str, status: Status) -> str:
    return {"absent": "there is ", "unresolved": "it is "}.get(status, "") + stated(
        statement, status
    )


def _default(reading: Reading) -> str:
    if reading.value is not None:
        return phrases.answer(reading)
    if reading.effective:
        return (
            f"None, which stands for {phrases.with_unit(reading.effective.value, reading.meaning)}"
        )
    if reading.answer.replaced:
        return "None, which may be replaced at run time"
    return "None, so unlimited" if reading.is_unlimited else "None"


def no_limit(reading: Reading) -> str:
    assert reading.meaning
    return f"{reading.meaning.entry} has no default limit: its {reading.name} is None."


def citation(
    claimed: str, reading: Reading, last_checked_in: str | None, wheel: str, day: str
) -> str:
    """The claim with whatever it is not true without, and its source."""
    variables = phrases.variables(reading)
    overridden = [f"The environment variable {name} overrides it." for name in variables]
    conditions = [each for each in _conditions(reading) if each not in claimed]
    if last_checked_in:
        conditions.append(phrases.last_checked(last_checked_in))
    return " ".join(
        [claimed, *overridden, *conditions, f"({_source(reading, wheel)}; read {day}.)"]
    )


def _conditions(reading: Reading) -> list[str]:
    return [plain(each) for each in reading.conditions]


def plain(sentence: str) -> str:
    """Without the backticks that mark code in the targets."""
    return sentence.replace("`", "")


def _source(reading: Reading, wheel: str) -> str:
    if origin := reading.origin:
        wheel = f"{origin.package} {origin.version}, a dependency of {wheel}"
    place = phrases.place(reading)
    if effective := reading.effective:
        place = f"{place} and {effective.file}:{effective.line}"
    return f"{place} in {wheel}" if place else wheel
