import re
from dataclasses import replace
from pathlib import Path

import pytest

from probe import catalog
from probe.errors import InputError
from probe.model.facts import ByPattern, BySubclasses, BySymbol, Fact, Meaning, Symbol, Target
from probe.watch.answers import definition

ROOT = Path(__file__).parent.parent
HEAD = '[pkg.limit]\nbounds = "steps"\n'
FACT = HEAD + 'symbol = "pkg.Agent(limit)"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "targets.toml"
        path.write_bytes(text.encode(encoding))
        return catalog.load(path)

    return load


def test_a_fact_needs_only_a_symbol_and_what_it_bounds(load):
    locator = BySymbol((Symbol(("pkg", "Agent"), "limit"),))
    fact = Fact("limit", locator, Meaning(bounds="steps", entry="pkg.Agent"))
    assert load(FACT) == {"pkg": Target("pkg", (fact,), "pkg")}


def test_every_key_is_carried_over(load):
    target = load(
        'format = 1\n["My.Pkg"]\ntitle = "Mine"\nhistory_from = "0"\n["My.Pkg".title_limit]\n'
        'bounds = "cost"\nentry = "run"\ncounts = "cent"\nsays = "a cap"\nnone_lifts = true\n'
        'symbol = ["a.NEW", { name = "a.OLD", releases = "<2" }]'
    )["my-pkg"]
    symbols = (Symbol(("a", "NEW")), Symbol(("a", "OLD"), releases="<2"))
    meaning = Meaning(bounds="cost", entry="run", counts="cent", says="a cap", none_lifts=True)
    assert target == Target(
        "my-pkg", (Fact("title_limit", BySymbol(symbols), meaning),), "Mine", "0"
    )


@pytest.mark.parametrize(
    ("text", "locator"),
    [
        (
            'subclasses = { base = "a.B", module = "a", measures.tokens = "max_*" }',
            BySubclasses(Symbol(("a", "B")), Symbol(("a",)), (("tokens", ("max_*",)),)),
        ),
        (
            'pattern = { symbol = "a.f", rule = "range($N)", capture = "$N", mentions = "tries" }',
            ByPattern((Symbol(("a", "f")),), {"pattern": "range($N)"}, "N", "tries"),
        ),
        (
            'pattern = { symbol = ["a.f"], rule.inside.stopBy = "end" }',
            ByPattern((Symbol(("a", "f")),), {"inside": {"stopBy": "end"}}),
        ),
    ],
)
def test_locators(load, text, locator):
    assert load(HEAD + text)["pkg"].facts[0].locator == locator


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FACT, "utf-8-sig"),
        (FACT.replace("\n", "\r\n"), "utf-16"),
        (FACT.replace("bounds", "Bounds").replace("steps", "STEPS"), "utf-8"),
    ],
)
def test_how_the_file_was_saved_changes_nothing(load, text, encoding):
    assert load(text, encoding) == load(FACT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no packages"),
        ("[pkg", "is not valid TOML"),
        ("format = 2\n" + FACT, "format: is 2, but this probe reads only format 1"),
        ("format = true\n" + FACT, "reads only format 1"),
        ("fromat = 1\n" + FACT, 'did you mean "format"?'),
        ("[pkg]", "pkg: has no facts"),
        ('[pkg]\ntitel = "x"\n' + FACT, 'pkg: unknown key "titel" (did you mean "title"?)'),
        ('[pkg]\nsymbol = "a.B"', "belongs in the table of a fact"),
        ("[pkg]\nhistory_from = 1.10\n" + FACT, "pkg.history_from: must be text in quotes"),
        ('[pkg]\nhistory_from = "all"\n' + FACT, '"all" is not a version'),
        (FACT.replace("[pkg.", '["../pkg".'), "is not a valid package name"),
        (FACT.replace("[pkg.", "[zope.pkg."), '["zope.pkg".fact_id]'),
        (FACT.replace("[pkg.limit]", "[[pkg.limit]]"), "single brackets"),
        (FACT.replace(".limit]", '."a b"]'), "a fact id is"),
        (FACT + FACT.replace("[pkg.", "[PKG."), "pkg is listed twice"),
        (FACT + FACT.replace(".limit]", ".LIMIT]"), "is listed twice"),
        (FACT + 'BOUNDS = "cost"', "has a key twice"),
        (HEAD + 'symbl = "a.B"', 'pkg.limit: unknown key "symbl" (did you mean "symbol"?)'),
        (FACT.replace("steps", "step"), 'bounds: unknown value "step" (did you mean "steps"?)'),
        ('[pkg.limit]\nsymbol = "a.B"', 'lacks the key "bounds"'),
        (FACT + 'none_lifts = "no"', "none_lifts: must be true or false"),
        (FACT + 'counts = " "', "counts: is empty"),
        (HEAD, "but has none"),
        (FACT + "pattern = {}", "but has symbol and pattern"),
        (HEAD + "symbol = []", "symbol: is empty"),
        (HEAD + "symbol = 3", "symbol: must be a quoted name"),
        (HEAD + 'symbol = "a.b("', 'symbol: "a.b(" is not a symbol'),
        (HEAD + 'symbol = { name = "a.B", release = "<2" }', 'did you mean "releases"?'),
        (HEAD + 'symbol = { name = "a.B", releases = "2" }', "is not a version specifier"),
        (HEAD + 'subclasses = "a.B"', "subclasses: must be a table"),
        (HEAD + 'subclasses = { base = "a.B(x)", module = "a" }', "names a parameter"),
        (HEAD + 'subclasses = { base = "a.B", module = "a", measures.token = "x" }', '"tokens"?'),
        (HEAD + 'pattern = { symbol = "a.f", rule = {} }', "pattern.rule: is empty"),
        (HEAD + 'pattern = { symbol = "a.f", rule.regex = 2020-01-01 }', "a date or a time"),
        (HEAD + 'pattern = { symbol = "a.f", rule = "f($N)", capture = "M" }', "(known: N)"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(InputError, match=rf"targets\.toml: .*{re.escape(message)}"):
        load(text)


def test_the_shipped_facts_keep_their_ids_and_say_what_they_count():
    targets = catalog.load(ROOT / "targets.toml")
    promised = {
        "langchain-classic": "max_iterations max_execution_time early_stopping_method",
        "langgraph": "recursion_limit retry_max_attempts",
        "crewai": "max_iter executor_max_iter max_retry_limit max_execution_time "
        "guardrail_max_retries max_method_calls",
        "openai-agents": "max_turns turn_checked_before_call",
        "autogen-agentchat": "termination_conditions max_turns magentic_max_turns max_stalls "
        "max_tool_iterations max_selector_attempts",
    }
    for name, ids in promised.items():
        facts = targets[name].facts
        assert [fact.id for fact in facts][: len(ids.split())] == ids.split()
        assert all(fact.meaning.counts or fact.meaning.says for fact in facts)


def test_a_note_changes_nothing_else_about_a_fact(load):
    (plain,) = load(FACT)["pkg"].facts
    (noted,) = load(FACT + 'note = " Tested between steps "')["pkg"].facts
    assert plain.note is None
    assert noted == replace(plain, note="Tested between steps")
    assert definition(noted) == definition(plain)
    assert noted.bare == plain.bare


@pytest.mark.parametrize(("note", "problem"), [('" "', "is empty"), ("3", "must be text")])
def test_a_note_must_be_text(load, note, problem):
    with pytest.raises(InputError, match=f"pkg.limit.note: {problem}"):
        load(f"{FACT}note = {note}")


def test_the_examples_in_the_manual_load(load):
    manual = (ROOT / "docs" / "targets.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert examples
    assert all(load(example) for example in examples)
