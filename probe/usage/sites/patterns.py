"""The patterns by which a `scan` table names a library's calls."""

import re
from functools import cache

from probe.model.uses import Use
from probe.usage.project.layout import Project
from probe.usage.project.values import External, Value, chain_of


@cache
def _compiled(patterns: tuple[str, ...], chained: tuple[str, ...]) -> re.Pattern[str]:
    between = "".join(rf"|{each}\(\)\." for each in chained)
    parts = [
        re.escape(each)
        .replace(r"\.\*\.", r"\.(?:\w+\.)*?")
        .replace(r"\*", r"\w*")
        .replace(r"\(\)\.", rf"\(\)\.(?:(?!){between})*")
        for each in patterns
    ]
    return re.compile(rf"(?:{'|'.join(parts) or '(?!)'})\(\)")


def is_made_by(value: Value, patterns: tuple[str, ...], chained: tuple[str, ...] = ()) -> bool:
    """`pkg.*.*Agent` fits `pkg.Agent()` and `pkg.chat.ChatAgent()`.

    Any of the `chained` methods may follow a call: `Builder().add().build()`.
    """
    return isinstance(value, External) and bool(_compiled(patterns, chained).fullmatch(value.name))


def called_name(value: Value) -> str:
    """`build` for the result of `pkg.Builder().build()`; blank for what no call made."""
    return value.last_name if isinstance(value, External) and value.call else ""


def is_imported(project: Project, use: Use) -> bool:
    """Whether some file has the words of one of its patterns, and imports that package."""
    for pattern in (*use.made_by, *use.types):
        top, *names = (each for each in pattern.replace("()", "").split(".") if "*" not in each)
        if all(map(project.has_word, names[:1])) and project.imports_library(top):
            return True
    return False


def root_of(value: Value | None) -> External | None:
    """The first of those."""
    return next(reversed(chain_of(value)), None)
