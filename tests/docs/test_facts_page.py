import re

import probe
from tests.docs import facts_page

VALUE = re.compile(r"^(\| \**`(\w+)`\** )\| ([^|]+) \| (\S+) \|", re.M)


def test_the_page_is_up_to_date_but_for_newer_snapshots():
    """The watch's own pull requests bring those, and a new release must not fail them."""
    written, current = facts_page.PAGE.read_text("utf-8"), facts_page.current()
    assert VALUE.sub(r"\1", written) == VALUE.sub(r"\1", current), "run `make docs`"


def test_each_number_is_what_the_stored_history_has_for_its_release():
    page = facts_page.PAGE.read_text("utf-8")
    stated, stored = [], []
    for package, rows in re.findall(r"^`([\w-]+)`(.*?)^## ", page, re.M | re.S):
        timeline = probe.history(package, settings=probe.Settings(offline=True))
        facts = {each.id: each for each in timeline.facts}
        for _, fact, value, release in VALUE.findall(rows):
            spans = facts[fact].spans_at(release)
            if value[0].isdigit() and not isinstance(spans[0].value, list):
                stated.append(float(value.split()[0]))
                stored.append([each.value for each in spans])
    assert len(stated) > 40
    assert [each for each in zip(stated, stored, strict=True) if each[0] not in each[1]] == []
