"""What a site is given, before its release's default is looked up."""

from dataclasses import dataclass, replace

from probe.model.uses import Detour
from probe.usage.project.values import Constant
from probe.usage.results import BoundKind


@dataclass(frozen=True)
class Setting:
    bound: BoundKind
    given: Constant | None = None
    """What is written: the limit, the value that lifts it, or the number that is not read.

    Of a limit that may be any of several numbers, it is the largest.
    """
    why: str = ""
    """Why it is unknown, where it is misplaced, or which condition holds the number."""
    unit: str | None = None
    """Where the number counts something else than the fact does."""
    detour: Detour | None = None
    path: str | None = None

    @property
    def number(self) -> float:
        return number_of(self.given) or 0


def number_of(value: object) -> float | None:
    """Of a constant that is one. `True` is not."""
    if isinstance(value, Constant) and type(value.value) in (int, float):
        number: float = value.value
        return number
    return None


def untold(why: str) -> Setting:
    return Setting("unknown", why=why)


def agreed(found: list[Setting]) -> Setting:
    """The one answer of all the ways to a site, or else unknown."""
    answers: dict[str, list[Setting]] = {}
    for each in found:
        answers.setdefault(_in_words(each), []).append(each)
    if len(answers) == 1:
        return max(found, key=lambda e: (e.bound == "misplaced", bool(e.given and e.given.env)))
    doubts = answers.pop("", [])
    if doubts:
        return untold(f"{doubts[0].why}; otherwise it is {' or '.join(answers)}")
    several = untold(f"it may be {' or '.join(answers)}")
    if all(each.bound == "explicit" and not each.unit for each in found):
        return replace(several, given=max(found, key=lambda each: each.number).given)
    return several


def _in_words(setting: Setting) -> str:
    match setting.bound:
        case "unknown":
            return ""
        case "explicit":
            return f"{setting.number} {setting.unit}s" if setting.unit else str(setting.number)
        case "disabled":
            return "lifted"
    return f"the default of {setting.detour.package}" if setting.detour else "the default"
