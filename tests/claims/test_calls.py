"""The model calls that a default allows, as cited, checked and fixed."""

import json
from pathlib import Path

import pytest

import probe

FACTS = {
    "max_laps": 'symbol = "loop.LAPS"\ncounts = "lap"\ncalls = "n + 1"',
    "max_spins": 'symbol = "loop.LAPS"\ncounts = "spin"\ncalls = "n"',
    "max_hops": 'symbol = "loop.LAPS"\ncounts = "hop"',
    "max_rounds": 'symbol = "loop.NOTHING"\ncounts = "round"\ncalls = "n"\nnone_lifts = true',
}
CASES = {
    ("31@ model calls", " max_laps calls"): "holds",
    ("31@", " max_laps calls"): "holds",
    ("30@ model calls", " max_laps calls"): "wrong",
    ("31@ model calls", " max_laps"): "holds",
    ("30@ LLM calls", " max_laps"): "wrong",
    ("30@ laps", " max_laps"): "holds",
    ("31@ laps", " max_laps"): "wrong",
    ("31@ agent steps", " max_laps calls"): "unchecked",
    ("21@ model calls", "==1.0 max_laps calls"): "outdated",
    ("21@ model calls", "==1.0 max_laps calls past"): "holds",
    ("21@ model calls", "==1.0 max_laps past calls"): "holds",
    ("20@ model calls", "==1.0 max_laps calls past"): "wrong",
    ("unlimited@ model calls", " max_laps calls"): "wrong",
    ("30@ model calls", " max_spins calls"): "unchecked",
    ("30@ model calls", " max_hops calls"): "unchecked",
    ("31@ model calls", " max_hops"): "unchecked",
    ("unlimited@ model calls", " max_rounds calls"): "holds",
    ("500@ model calls", " max_rounds calls"): "wrong",
}


def store_runs(requests):
    runs = [
        ("a", "never-finishes", requests, "returned"),
        ("b", "never-finishes", 500, "backstop"),
        ("b", "limit-10", 10, "returned"),
    ]
    measured = {
        "format": 1,
        "package": "loop",
        "version": "2.0",
        "limits": {"a": "max_laps", "b": "max_rounds"},
        "runs": [
            {"driver": driver, "scenario": scenario, "requests": count, "ended": ended}
            for driver, scenario, count, ended in runs
        ],
        "facts": [
            {"id": "max_laps", "status": "found", "value": 30},
            {"id": "max_rounds", "status": "found", "value": None},
        ],
    }
    Path("snapshots/measured").mkdir(parents=True, exist_ok=True)
    Path("snapshots/measured/loop.json").write_text(json.dumps(measured))


@pytest.fixture(autouse=True)
def published(index):
    facts = (f'[loop.{name}]\nbounds = "steps"\n{rest}\n' for name, rest in FACTS.items())
    Path("targets.toml").write_text("".join(facts))
    for version, laps in {"1.0": 20, "2.0": 30}.items():
        index.add("loop", version, {"loop/__init__.py": f"LAPS = {laps}\nNOTHING = None"})
    store_runs(31)


def judged(text, **options):
    Path("a.md").write_text(text)
    return probe.check("a.md", **options)


def test_verdicts():
    texts = (text.replace("@", f"<!-- probe: loop{marker} -->") for text, marker in CASES)
    claims = judged("\n\n".join(texts)).claims
    assert dict(zip(CASES, (each.verdict for each in claims), strict=True)) == CASES


def test_the_history_is_in_calls_too():
    text = "21<!-- probe: loop==1.0 max_laps calls -->, 21<!-- probe: loop max_laps calls -->"
    old, wrong = judged(text).claims
    assert (old.calls, old.actual, old.since) == (True, 21, "2.0")
    assert (wrong.actual, wrong.true_of) == (31, (("1.0", "1.0"),))


@pytest.mark.parametrize(
    "rest", ["and we made 7 model calls", "or 7 model calls, if it is low", "7 LLM calls per day"]
)
def test_calls_that_may_not_be_the_defaults_are_listed(rest):
    result = judged(f"loop's max_laps defaults to 30, {rest}.", suggest=True)
    assert [each.verdict for each in result.suggestions] == ["holds"] and len(result.skipped) == 1


def test_releases_before_the_rule_are_no_gap():
    targets = Path("targets.toml")
    rule = 'calls = "n + 1"\ncalls_in = ">=2"'
    targets.write_text(targets.read_text().replace('calls = "n + 1"', rule))
    (claim,) = judged("21<!-- probe: loop max_laps calls -->").claims
    assert (claim.verdict, claim.true_of or None, claim.not_known) == ("wrong", None, None)


def test_runs_that_break_the_rule_pass_nothing(run):
    store_runs(40)
    assert judged("31<!-- probe: loop max_laps calls -->").claims[0].verdict == "unchecked"
    assert run("cite", "loop", "max_laps", "--calls").exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "is_measured"),
    [
        ("loop max_laps", True),
        ("loop max_rounds", True),
        ("loop max_laps --unpinned --mdx", False),
        ("loop==1.0 max_laps --past", False),
    ],
)
def test_a_citation_holds_and_says_what_was_not_run(run, arguments, is_measured):
    cited = run("cite", *arguments.split(), "--calls").stdout
    result = judged(cited, strict=True, suggest=True)
    assert [(each.verdict, each.calls) for each in result.claims] == [("holds", True)]
    assert not result.suggestions and ("should allow" not in cited) == is_measured


def test_a_fix_gives_calls_only_where_the_marker_asks_for_them():
    cited = probe.cite("loop", "max_laps", calls=True, unpinned=True).sentence
    plain = "\n\nIt is 30<!-- probe: loop max_laps --> model calls."
    claims = judged(cited.replace("31", "21") + plain, fix=True).claims
    assert [each.fixed for each in claims] == [True, False]
    assert Path("a.md").read_text() == cited + plain


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("loop's max_laps defaults to 31 model calls.", ["holds"]),
        ("loop's max_laps defaults to 30 model calls.", ["wrong"]),
        ("In loop, the default `max_laps` allows up to 31 LLM calls.", ["holds"]),
        ("loop's max_laps allows 30 model calls by default.", ["wrong"]),
        ("By default, loop allows 31 model calls.", ["holds"]),
        ("loop makes at most 30 model calls by default.", ["wrong"]),
        ("loop's default max_laps of 30 allows 31 model calls.", ["holds", "holds"]),
        ("loop's max_laps defaults to 30, so it makes 30 model calls.", ["holds", "wrong"]),
        ("loop's max_laps defaults to 30, or 30 model calls.", ["holds", "wrong"]),
        ("loop's max_laps defaults to 30 (so 31 model calls).", ["holds", "holds"]),
        ("loop 1.0 max_laps default 20 (21 model calls)", ["outdated"] * 2),
        (
            "loop 1.0 max_laps default 20 (21 LLM calls); loop 2.0 max_laps default 9 (1 LLM call)",
            ["holds", "holds", "wrong", "wrong"],
        ),
        ("loop 1.0's max_laps defaults to 20, which allows 21 model calls.", ["outdated"] * 2),
    ],
)
def test_calls_are_suggested_and_marked_as_calls(text, verdicts):
    found = judged(text, mark=True).suggestions
    assert [each.verdict for each in found] == verdicts and "calls" in found[-1].marker
    again = probe.check("a.md", suggest=True)
    assert [each.verdict for each in again.claims] == verdicts
    assert not (again.suggestions or again.skipped)


@pytest.mark.parametrize(("calls", "code"), [("true", 0), ("false", 1), ('"yes"', 2)])
def test_a_ledger(run, calls, code):
    claim = f'[[claim]]\npackage = "loop"\nfact = "max_laps"\nvalue = 31\ncalls = {calls}'
    Path("claims.toml").write_text(claim)
    assert run("check", "claims.toml").exit_code == code
