import re
from pathlib import Path

from probe import limits

PAGE = Path(__file__).parents[2] / "docs" / "trust.md"
IN_ORDER = [
    limits.WHEEL_BYTES,
    limits.WHEEL_SECONDS,
    limits.MEMBER_BYTES,
    limits.NOTEBOOK_BYTES,
    limits.READ_SECONDS,
    limits.DISCOVER_READINGS,
    limits.RELEASES_BETWEEN,
    limits.SILENCE_SECONDS,
    limits.COSTLIEST_RUNS,
    limits.PULL_REQUEST_BYTES,
]


def test_the_page_states_each_limit_as_the_code_has_it():
    section = PAGE.read_text("utf-8").partition("## Limits that you can hit")[2]
    rows = re.findall(r"\| ([\d,]+)( MiB)?", section)
    stated = [int(number.replace(",", "")) * (limits.MIB if mib else 1) for number, mib in rows]
    assert stated == IN_ORDER
