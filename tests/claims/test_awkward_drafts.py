import pytest

from probe.claims import drafts, figures, fixing
from probe.errors import InputError

M = "<!-- probe: loop limit -->"


def written(text):
    return [each.written for each in drafts.scan(text, "html").values()]


@pytest.mark.parametrize(
    "markup",
    ["<![ x]>", "<![x]>", "<code>\ue0000\ue001</code>", "&#" + "9" * 5000 + ";"],
    ids=["nameless section", "unknown section", "private characters", "huge reference"],
)
def test_other_markup_hides_no_claim(markup):
    assert written(f"{markup} is 25{M}") == ["25"]


def test_a_marker_inside_an_unfinished_tag_is_reported():
    assert written(f"25{M} <a href='x> 25{M}") == ["25", None]


def test_a_lone_dollar_is_not_an_empty_string():
    assert written(f"it is ${M}") == ["$"]


@pytest.mark.parametrize("value", ["v1" + ",000" * 60, '"' + "a " * 1500 + '"'], ids=len)
def test_the_end_of_a_long_value_is_not_taken_for_all_of_it(value):
    assert written(f"{value}{M}") == [None]


def test_no_figure_is_infinite():
    with pytest.raises(InputError, match="not one plain value"):
        figures.parse("1" + ",000" * 110 + ".5", 25)


@pytest.mark.parametrize(
    ("old", "number", "new"),
    [
        (f'"25"{M}', 10007, f'"10007"{M}'),
        (f"'25'{M}", 10007, f"'10007'{M}"),
        (f"10 007{M}", 3500, f"3500{M}"),
        (f"25{M}", 1e100, f"25{M}"),
        (f"25{M}<a id=25></a>{M}", 7, f"25{M}<a id=25></a>{M}"),
        (f"5 25{M} or 25{M}", 100, f"5 25{M} or 100{M}"),
    ],
)
def test_a_fix_is_only_a_number_that_reads_back(old, number, new):
    numbers = {n: figures.spell(number, like) for n, like in enumerate(written(old))}
    assert fixing.rewrite(old, numbers, "html")[0] == new


def test_many_fixes_share_their_scans(monkeypatch):
    scans, scan = [], drafts.scan
    monkeypatch.setattr(drafts, "scan", lambda *given: scans.append(1) or scan(*given))
    text = f"[@](u/25){M}\n\n" * 50
    changed, _ = fixing.rewrite(text.replace("@", "25"), dict.fromkeys(range(50), "7"), "markdown")
    assert changed == text.replace("@", "7")
    assert len(scans) < 10
