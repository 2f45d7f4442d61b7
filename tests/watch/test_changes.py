from dataclasses import replace

import pytest

from probe.model.readings import Effective, Origin, Reading
from probe.watch.changes import kind_of

ABSENT = Reading(id="n", status="absent")
UNRESOLVED = Reading(id="n", status="unresolved", reason="computed")


def found(value, **more):
    reading = Reading(id="n", status="found", value=value, file="a.py", line=1, expression="N")
    return replace(reading, **more)


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (found(25), found(25, via=("a.N",)), None),
        (found(30), found(30.0), None),
        (ABSENT, ABSENT, None),
        (found(25), found(15, line=2), "changed"),
        (found(1), found(True), "changed"),
        (found(0), found(None), "changed"),
        (found(None), found(None, effective=Effective(5, "a.py", 3)), "changed"),
        (found(25), found(25, line=2), "moved"),
        (found(25), found(25, file="b.py"), "moved"),
        (found(25), found(25, expression="5 * 5"), "moved"),
        (found(25), found(25, env="LIMIT"), "moved"),
        (found(25), found(25, origin=Origin("core", "1")), "moved"),
        (found(25, origin=Origin("core", "1")), found(25, origin=Origin("core", "2")), None),
        (None, found(25), "added"),
        (None, ABSENT, "added"),
        (ABSENT, found(None), "added"),
        (found(None), ABSENT, "removed"),
        (found(["A"]), found(["A", "B"]), "added"),
        (found(["A", "B"]), found(["A"]), "removed"),
        (found(["A", "B"]), found(["A", "C"]), "changed"),
        (found(25), UNRESOLVED, "unresolved"),
        (UNRESOLVED, found(25), "unresolved"),
        (UNRESOLVED, UNRESOLVED, "unresolved"),
        (None, UNRESOLVED, "unresolved"),
    ],
)
def test_kind_of_change(old, new, kind):
    assert kind_of(old, new) == kind
