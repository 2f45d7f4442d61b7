import re
from pathlib import Path

from probe import limits

PAGE = Path(__file__).parents[1] / "docs" / "limits.md"
# These tune probe or trim its messages. No input is refused for them.
NOT_LISTED = {
    "MIB",
    "ANNOTATION_LENGTH",
    "REASON_LENGTH",
    "REFRESH_DAYS",
    "RETURNED_LENGTH",
    "RUNS_AT_ONCE",
    "SCHEMA_DEPTH",
}


def test_the_page_states_every_limit_as_the_code_has_it():
    rows = re.findall(r"\| `([A-Z_]+)` \| ([\d,]+)( MiB)?", PAGE.read_text("utf-8"))
    stated = {
        name: int(number.replace(",", "")) * (limits.MIB if in_mib else 1)
        for name, number, in_mib in rows
    }
    names = set(filter(str.isupper, vars(limits))) - NOT_LISTED
    assert stated == {name: getattr(limits, name) for name in names}
