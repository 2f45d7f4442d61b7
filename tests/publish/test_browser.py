"""The page in one headless Chromium: that of the packaged watch, and those of odd histories."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import probe

# Only a failure waits this long.
expect.set_options(timeout=30_000)
OPEN_ALL = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
RELEASED_ANCHORS = ("overview", "measured", "timelines", "changes", "classes", "facts", "data")


@pytest.fixture(scope="module")
def browser():
    if not (found := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=found, args=[offline])


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PROBE_CACHE_DIR", str(folder / "cache"))
        probe.feed("site", repository="https://git.example/owner/probe")
    return folder / "site"


@pytest.fixture(scope="module")
def rows(real):
    return {row["id"]: row for row in json.loads((real / "facts.json").read_bytes())["facts"]}


@pytest.fixture
def visit(browser):
    pages, errors = [], []

    def open_page(site, address="", width=1200, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, **options))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(Path(site, "index.html").resolve().as_uri() + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors


def anchor(page, name):
    return page.locator(f'[id="{name}"]')


def place(page, package):
    return page.locator(f".framework:has(#package-{package})")


def shown_facts(page):
    return set(
        page.locator("[data-fact]").evaluate_all(
            "all => all.filter(one => one.checkVisibility())"
            ".map(one => one.querySelector('.cite > div').id)"
        )
    )


def look_up(page, package, typed):
    form = place(page, package).locator(".lookup")
    form.locator("input").fill(typed)
    return " ".join(form.locator("[role=status]").inner_text().split())


@pytest.mark.parametrize(("scheme", "scripts"), [("light", False), ("dark", True)])
def test_a_phone_never_scrolls_sideways(visit, real, scheme, scripts):
    page = visit(real, width=320, color_scheme=scheme, java_script_enabled=scripts)
    assert page.is_visible("#caps") != scripts
    page.evaluate(OPEN_ALL)
    if scripts:
        assert "classes" in look_up(page, "autogen-agentchat", "0.4.0")
    # The list of frameworks clips what sticks out, which would hide it from the page's width.
    overflow = "all => all.map(one => one.scrollWidth - one.clientWidth)"
    assert set(page.locator("html, .framework").evaluate_all(overflow)) == {0}
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")


def test_without_scripts_a_link_opens_its_folds_and_no_dead_control_shows(visit, real):
    page = visit(real, "#langgraph.StateGraph.limit-10", java_script_enabled=False)
    assert anchor(page, "langgraph.StateGraph.limit-10").is_visible()
    assert not anchor(page, "crewai.max_iter").is_visible()
    page.evaluate(OPEN_ALL)
    assert page.locator("input:visible, button:visible").count() == 0


def test_search_finds_ids_names_titles_and_what_is_bounded(visit, real):
    page = visit(real)
    assert not shown_facts(page)
    for query, found in {
        "max_execution_time": "crewai.max_execution_time",
        "langgraph-api.job_timeout": "langgraph-api.job_timeout",
        " BG_JOB_MAX_RETRIES ": "langgraph-api.job_max_retries",
        "max_loops_allowed": "haystack-ai.max_runs_per_component",
        "timeouts": "crewai.max_execution_time",
        "pydantic_ai": "pydantic-ai-slim.request_limit",
        "agents.max_turns": "openai-agents.max_turns",
        "Agent Development Kit": "google-adk.max_llm_calls",
        "MaxTurnsExceeded": "openai-agents.max_turns",
        "Microsoft rounds?": None,
        "Microsoft Agent": "agent-framework-core.max_iterations",
        "time limit": "smolagents.code_timeout",
        "TokenUsageTermination": "autogen-agentchat.termination_conditions",
    }.items():
        page.fill("[name=q]", query)
        shown = shown_facts(page)
        assert found in shown if found else not shown
        assert "langgraph.recursion_limit" not in shown
        assert ("Nothing matches" in page.inner_text("#search")) == (found is None)
    page.fill("[name=q]", "GraphRecursionError")
    assert {"langgraph.recursion_limit", "langchain.recursion_limit"} <= shown_facts(page)
    assert "langgraph.step_timeout" not in shown_facts(page)
    page.fill("[name=q]", "StateGraph")
    assert page.locator("#caps tbody tr:visible").count() == 1
    assert "Nothing" not in page.inner_text("#search")


def test_the_address_keeps_the_search_and_the_filter(visit, real, rows):
    timed = {key for key, row in rows.items() if row.get("meaning", {}).get("bounds") == "seconds"}
    timed.add("autogen-agentchat.termination_conditions")
    page = visit(real, "?bounds=nonsense")
    expect(page.get_by_label("All", exact=True)).to_be_checked()
    page.get_by_label("Time", exact=True).check()
    assert shown_facts(page) == timed
    assert f"{len(timed)} declared facts" in page.inner_text("#search")
    assert "Only watched settings" in page.inner_text("#search")
    page.locator("[name=q]").press_sequentially("crew")
    assert page.url.endswith("?bounds=seconds&q=crew")
    page.go_back()
    expect(page.locator("[name=q]")).to_have_value("")
    assert shown_facts(page) == timed
    page.go_back()
    expect(page.get_by_label("All", exact=True)).to_be_checked()
    page.go_forward()
    page.go_forward()
    expect(page.locator("[name=q]")).to_have_value("crew")
    page.reload()
    assert shown_facts(page) == {"crewai.max_execution_time"}
    page.click("text=Show everything")
    assert page.url.endswith("index.html") and page.locator(".framework[open]").count() == 0


def test_a_link_reveals_what_a_fold_or_a_filter_hides(visit, real):
    page = visit(real, "?bounds=cost#crewai.max_iter")
    expect(anchor(page, "crewai.max_iter")).to_be_in_viewport()
    assert "bounds" not in page.url
    for name in RELEASED_ANCHORS:
        page.fill("[name=q]", f"no such {name}")
        page.evaluate("name => { location.hash = name }", name)
        expect(anchor(page, name)).to_be_in_viewport()
    page.fill("[name=q]", "max_execution_time")
    page.click("text=Everything on CrewAI")
    expect(place(page, "crewai").locator(".history")).to_be_visible()
    place(page, "crewai").locator("> summary").click()
    page.click("#caps >> text=CrewAI")
    expect(anchor(page, "package-crewai")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("[name=q]")).to_have_value("max_execution_time")


def test_the_keyboard_leads_to_one_place_with_all_of_a_framework(visit, real):
    page = visit(real)
    page.focus("[name=q]")
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert page.url.endswith("?bounds=steps")
    for key in ("ArrowLeft", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".place").first).to_be_visible()
    autogen = place(page, "autogen-agentchat")
    autogen.locator("> summary").press("Enter")
    for said in (
        "MaxMessageTermination",
        "has no limit unless it is given",
        "0.4.0 to 0.4.7",
        "It was set by max_round of GroupChat",
        "10 model calls, then returns raw tool output",
        "Values in release",
    ):
        assert said in autogen.inner_text()


def test_a_typed_release_has_its_own_values_names_and_conditions(visit, real):
    page = visit(real)
    page.evaluate(OPEN_ALL)
    old, new = (look_up(page, "langgraph", each) for each in ("1.0.5", " V1.0.6.0 "))
    assert "invoke 25 graph super-steps Next changed in 1.0.6 of 2026-" in old
    assert "A limit set with" in old and "This holds" not in old
    assert "is the same up to" in (said := look_up(page, "instructor", "1.0.0"))
    assert "3 attempts" in said and "By 1.15.3 it changed its meaning" in said
    assert "invoke 10000 graph super-steps Next" in new and "langgraph 1.0.6." in new
    assert "max_round of GroupChat 10 agent" in look_up(page, "autogen-agentchat", "0.2.40")
    assert "0.0.8, which is yanked" in look_up(page, "langgraph", "==0.0.8")
    assert "core 0.10.20.post2." in look_up(page, "llama-index-core", "0.10.20-2")
    for typed in ("1.0.5.1", "1.0.6rc1", "1.0.6+mine", "1!1.0.6", "999"):
        assert look_up(page, "langgraph", typed).endswith("so its values are not known.")
    for typed in ("latest", "1.0.x", ">=1", "<img src=x>"):
        assert look_up(page, "langgraph", typed).startswith(f"“{typed}” is not a release number")


@pytest.mark.parametrize("typed", ["langgraph 0.6.7", "v0.6.7 LangGraph", "langgraph==0.6.7"])
def test_a_release_beside_a_package_is_looked_up(visit, real, typed):
    page = visit(real)
    page.fill("[name=q]", typed)
    page.reload()
    (said,) = page.locator(".lookup:visible").all_inner_texts()
    assert "Declared in langgraph 0.6.7" in said and "Next changed in 1.0.6" in said
    page.click("text=Everything on LangGraph >> visible=true")
    expect(place(page, "langgraph").locator(".history")).to_be_visible()
    assert "Declared in langgraph 0.6.7" in place(page, "langgraph").inner_text()


def test_the_address_keeps_a_typed_release(visit, real):
    page = visit(real, "#package-crewai")
    said = look_up(page, "crewai", "0.100.1")
    assert page.url.endswith("?release=crewai+0.100.1")
    form = visit(real, "?release=crewai+0.100.1").locator(".lookup:visible [role=status]")
    expect(form).to_be_in_viewport()
    assert " ".join(form.inner_text().split()) == said
    page = visit(real, "?release=crewai+<marquee>&release=nonsense&release=")
    assert "“<marquee>” is not" in page.inner_text(".lookup:visible")


@pytest.mark.parametrize("address", ["", "#measured", "?q=GraphRecursionError"])
@pytest.mark.parametrize("width", [1200, 390])
def test_back_from_a_citation_returns_to_the_same_row(visit, real, address, width):
    page = visit(real, address, width=width)
    page.evaluate("document.querySelector('[data-long]').open = true")
    link = page.locator('#caps a[href="#langgraph.StateGraph.limit-10"]')
    link.evaluate("one => one.scrollIntoView({block: 'center'})")
    top = link.bounding_box()["y"]
    link.click()
    for leave in (lambda: None, page.go_forward):
        leave()
        expect(anchor(page, "langgraph.StateGraph.limit-10")).to_be_in_viewport()
        page.go_back()
        expect(link).to_be_focused()
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        assert link.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_no_value_is_guessed_for_a_release_that_was_not_read(visit, release):
    text = "</script><marquee>"
    release("loop", "3.0", "mystery()")
    release("loop", "4.0", 40, other=repr(text))
    release("zed", "2.0", 5)
    probe.snapshot()
    targets = Path("targets.toml")
    before, _, after = targets.read_text().rpartition('from = "0"')
    targets.write_text(f'{before}from = "1.1"{after}')
    Path("snapshots/history/zed.json").unlink()
    probe.feed("site")
    page = visit("site")
    page.evaluate(OPEN_ALL)
    assert "25 steps Next changed in 2.0 of 2025-02-03: 40 steps." in look_up(page, "loop", "1.1")
    assert "40 steps Whether it changed in 3.0 of 2025-06-01 is not" in look_up(page, "loop", "2")
    assert "releases before 1.1 were not read), so its" in look_up(page, "loop", "1.0")
    unresolved = look_up(page, "loop", "3")
    assert "limit of run not known" in unresolved and "other of run 7" in unresolved
    assert text in look_up(page, "loop", "4") and page.locator("marquee").count() == 0
    assert "limit of run 5 steps" in look_up(page, "zed", "2")
    assert "not known" in look_up(page, "zed", "1.0")
    assert page.inner_text(".command p") == "pip install ."
    assert "in a clone" in page.inner_text("#data")


def test_a_release_whose_dependency_changed_the_value_has_both(visit, index):
    fact = 'symbol = "loop.LIMIT"\nbounds = "steps"'
    Path("targets.toml").write_text(f'[loop]\nhistory_from = "0"\n[loop.limit]\n{fact}')
    index.add("loop", "1.0", {"loop.py": "from core import LIMIT"}, ["core"])
    for version, limit in (("1.0", 10), ("2.0", 50)):
        index.add("core", version, {"core.py": f"LIMIT = {limit}"})
        probe.snapshot()
    probe.feed("site")
    said = look_up(visit("site", "#package-loop"), "loop", "1.0")
    assert "10; with core 2.0, 50 It comes from core" in said


def test_one_table_compares_the_caps_and_each_count_leads_to_its_citation(visit, real, rows):
    page = visit(real)
    row = page.locator("#caps tr", has_text="StateGraph")
    cells = [" ".join(each.split()) for each in row.locator("td").all_inner_texts()]
    assert cells[0].endswith("graph super-steps recursion_limit")
    assert cells[1:] == ["500+ at the backstop", "5", "raises GraphRecursionError"]
    assert "after 500 model calls" in page.inner_text("#backstop")
    assert "No runs at all of Browser Use" in page.inner_text("#not-measured")
    row.get_by_text("5", exact=True).click()
    expect(anchor(page, "langgraph.StateGraph.limit-10")).to_be_in_viewport()
    cited = page.locator(".cite > div").evaluate_all(
        "all => all.map(one => [one.id, one.querySelector('blockquote p').textContent])"
    )
    assert dict(cited) == {key: each["citation"] for key, each in rows.items()}
    assert "a guardrail that always fails" in rows["crewai.Crew.nested"]["citation"]


def test_the_charts_name_each_set_up_and_rank_none(visit, real, rows):
    page = visit(real, "#inner-cycles")
    links = "all => all.map(one => one.hash.slice(1))"
    table = page.locator('#caps a[href$=".limit-10"]').evaluate_all(links)
    for chart, scenario in (("limit-10", ".limit-10"), ("inner-cycles", ".nested")):
        drawn = page.locator(f'#{chart} .span > a[href$="{scenario}"]').evaluate_all(links)
        in_order = (key.removesuffix(".limit-10") + scenario for key in table)
        assert drawn == [key for key in in_order if key in rows]
        assert len(drawn) == sum(key.endswith(scenario) for key in rows) > 0
    captions = page.locator("#inner-cycles figcaption").all_inner_texts()
    assert captions and all("With an inner cycle: " in each for each in captions)
    assert "not measured" in page.locator("#inner-cycles figure", has_text="ADK").inner_text()
    assert "recursion_limit: 10 graph super-steps" in page.text_content("#limit-10")


def test_changes_of_value_come_first_and_none_is_left_out(visit, real):
    page = visit(real)
    first = page.locator(".changes li:visible").all_inner_texts()
    assert first and not any("absent" in each or "may be" in each for each in first)
    items = json.loads((real / "feed.json").read_bytes())["items"]
    assert page.locator(".changes li").count() == len(items)
    assert "10 (as max_round) →" in page.text_content("#changes")
    announced = page.get_attribute("head [rel=alternate][type='application/atom+xml']", "href")
    assert (real / announced).is_file()


def test_only_the_last_button_says_copied(visit, real, rows):
    page = visit(real, "#crewai.Crew.limit-10", permissions=["clipboard-read", "clipboard-write"])
    for holder, text in (
        (anchor(page, "crewai.Crew.limit-10"), rows["crewai.Crew.limit-10"]["citation"]),
        (page.locator(".command"), "pip install git+https://git.example/owner/probe"),
    ):
        holder.locator("button").click()
        expect(holder.locator("button")).to_have_text("Copied")
        assert page.locator("button.copy").all_text_contents().count("Copied") == 1
        assert page.evaluate("navigator.clipboard.readText()") == text
