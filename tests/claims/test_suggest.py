"""Which sentences `--suggest` takes for claims, and what it says of each."""

from pathlib import Path

import pytest

import probe

pytestmark = pytest.mark.usefixtures("kits")

LAPS = "loop-kit lap_limit"
HOLDS, WRONG = f"holds {LAPS}", f"wrong {LAPS}"
SPINS = "holds spinner max_spins"
WAS = "holds loop-kit==1.0.5 lap_limit past"
OLD = "outdated loop-kit==1.0.5 lap_limit"
TABLE = "| {} |\n|---|---|---|\n| {} |"
RUN = [
    "loop-kit 1.0.5 lap_limit default 25",
    "spinner 3.0.0 max_spins default 10",
    "loop-kit 2.0.0 timeout default 600 seconds",
]
CASES = {
    HOLDS: [
        "LoopKit's `lap_limit` defaults to 1,007.",
        "loop_kit lap_limit default 1007",
        "The default lap limit in LoopKit is set to **1007** steps.",
        'In LoopKit, a run ends at `config["lap_limit"]` (default 1007).',
        "# LoopKit\n\nWhen the loop hits lap_limit (default 1007), it ends.",
        "# LoopKit\n\nA long race needs `lap_limit`. Default is 1007.",
        "LoopKit stops a long race by default (`lap_limit=1007`).",
        "- `RACE_LAPS`: replaces LoopKit's lap limit (default 1007).",
        "The LoopKit Python SDK defaults to `lap_limit=1007`.",
        "The race had ended, and LoopKit's lap_limit defaults to 1007.",
        "In LK, `lap_limit` is 1007 by default.",
        "By default, LoopKit sets a `lap_limit` of 1007.",
        "LoopKit caps a run at `lap_limit=1007` by default.",
        "Unlike spinner, LoopKit has a default lap_limit of [1007](https://index.example/7).",
        "On Python 3.11.2, LoopKit's lap_limit\ndefaults to 1007.",
        "On 2026-01-31, at `loop/run.py:41`, LoopKit's lap_limit defaults to 1007.",
        "LoopKit's lap_limit defaults to ~~25~~ 1007.",
        "# LoopKit\n\n- `lap_limit`: The most laps. Default is 1007.\n- `pace`: Default is 3.",
        "# LoopKit\n\n1. **lap_limit** (`int`, *optional*, defaults to `1007`): Laps.",
        "# LoopKit\n\n### `lap_limit`\n\nThe most laps to run. Defaults to 1007.",
        "---\ntitle: LoopKit notes\n---\n`lap_limit` caps the laps (default: 1007).",
        "A post on LoopKit.\n\n## Limits\n\nThe lap limit ends a run. By default it is 1007.",
        TABLE.format("Library | Setting | Default", "LoopKit | `lap_limit` | 1007 steps"),
        "# LoopKit\n" + TABLE.format("Name | Type | Use", "`lap_limit` | int | Default is 1007."),
    ],
    WRONG: [
        "LoopKit's lap_limit defaults to 25.",
        "A post on LoopKit.\n\nlap_limit defaults to 25.",
        "# LoopKit\n\nlap_limit defaults to 25.",
        "# LoopKit\n\nlap_limit defaults to 100.",
        TABLE.format("Library | Setting | Current default", "LoopKit | lap_limit | 25"),
        TABLE.format("Library | Setting | Default now", "LoopKit | lap_limit | 25"),
        "LoopKit lap_limit default 100",
        "LoopKit's lap_limit defaults to twenty-five.",
        "Defaults: loop-kit lap_limit=25.",
        TABLE.format("Library | Setting | Python default", "LoopKit | lap_limit | 25"),
        "spinner has a JS port. LoopKit's lap limit defaults to 25.",
        "spinner has a JS port.\n\nLoopKit's lap limit defaults to 25.",
        "LoopKit's lap limit defaults to 25.\n\nLoopKit has a JS port too.",
        "## Ports\n\nLoopKit has a JS port.\n\n## Limits\n\nLoopKit's lap limit defaults to 25.",
        '<script src="/js/app.js"></script>\n\nLoopKit has a default lap limit of 25.',
        "# LoopKit\n\nRun `npx @tools/server`.\n\n`lap_limit` defaults to 25.",
        TABLE.format("Library | Limit and default | Use", "LoopKit | `lap_limit`, 25 | laps"),
        "There is `@loops/loop-kit` too.\n\nLoopKit's `lap_limit` defaults to 25.",
        "LoopKit's lap_limit is unlimited by default.",
        "Tested with LoopKit 1.0.5.\n\nToday the lap_limit defaults to 25.",
    ],
    OLD: [
        "loop-kit 1.0.5 lap_limit default 25",
        "LoopKit's lap_limit has defaulted to 25 since 1.0.5.",
        "In `loop-kit==1.0.5`, lap_limit defaults to 25.",
        "## LoopKit v1.0.5\n\nlap_limit defaults to 25.",
        TABLE.format("Library | Version | Default lap_limit", "LoopKit | 1.0.5 | 25"),
    ],
    WAS: [
        "In LoopKit 1.0.5 the default lap_limit was 25.",
        "Before version 1.0.6, LoopKit's lap_limit defaulted to 25.",
        "LoopKit's lap_limit defaults to 25 in releases 1.0.4 to 1.0.5.",
    ],
    "holds loop-kit==2.0.0 lap_limit": ["In LoopKit 2.x, lap_limit defaults to 1007."],
    f"{WAS}; outdated loop-kit==1.0.6 lap_limit": [
        "LoopKit's default lap_limit is 25 in 1.0.5, 1,000 from 1.0.6.",
        "In LoopKit 1.0.5 the lap_limit default was 25; since 1.0.6 it is 1000.",
    ],
    f"{WAS}; holds loop-kit==1.0.6 lap_limit past": [
        "LoopKit 1.0.6 raised the default lap_limit from 25 to 1,000."
    ],
    f"{HOLDS}; {WAS}": ["LoopKit's lap_limit defaults to 1007 (it was 25 before 1.0.6)."],
    f"{OLD}; {SPINS}": [
        "LoopKit 1.0.5's lap_limit defaults to 25, and spinner's max_spins defaults to ten."
    ],
    f"{OLD}; holds spinner==3.0.0 max_spins; holds loop-kit==2.0.0 timeout": [
        "Read today: " + sign.join(RUN) for sign in (" · ", "; ", " | ", ", ", " / ", " — ", "\n")
    ],
    f"{HOLDS}; skipped": [
        "In LoopKit, raise `lap_limit` from its default of 1007 to 5000.",
        "In LoopKit we set lap_limit to 50 (default: 1007).",
        "orbit 1.0.5 lap_limit default 7 • loop-kit lap_limit default 1007",
        "loop-kit lap_limit default 1007 • orbit 1.0.5 lap_limit default 7",
        "@loops/loop-kit lapLimit default 25 • loop-kit lap_limit default 1007",
        "loop-kit lap_limit default 1007 • spinner max_spins about 9",
        "# JS or not\n## Python\nLK lap_limit default 1007\n## JS\nLK lap_limit default 25",
    ],
    f"{HOLDS}; wrong loop-kit timeout": [
        TABLE.format("Library | Setting (default) | Use", f"LoopKit | {cell} | laps")
        for cell in ("`lap_limit` (1007), `timeout` (9)", "lap_limit: 1007; `timeout` = 9 s")
    ],
    "wrong loop-kit ring_steps": [
        "# Rings\n\n`from loop_kit import Ring`\n\n## A Ring\n\n`max_steps` defaults to 3."
    ],
    "holds loop-kit timeout": [
        "LoopKit's timeout defaults to 10 minutes.",
        "LoopKit's `timeout` defaults to 600s.",
    ],
    "wrong loop-kit timeout": ["LoopKit's timeout defaults to 600 ms."],
    f"{HOLDS}; {SPINS}; skipped": [
        "LK's lap_limit defaults to 1007. LK's timeout defaults to `9 s`. "
        "spinner's max_spins defaults to 10."
    ],
    "holds loop-kit star_hops": ["In LoopKit, `StarTeam` has a default `max_hops` of 20."],
    "holds loop-kit max_hops": ["In LoopKit's RingTeam, max_hops is unlimited by default."],
    "unchecked": [
        "LoopKit's max_hops defaults to 20.",
        "Add LoopKit and spinner to the list; `timeout` defaults to 10.",
        "From 1.0.4 to 1.0.6, LoopKit's lap_limit defaulted to 1000.",
        "In LoopKit 1.0, lap_limit defaults to 25.",
        "In LoopKit 9.9.9, lap_limit defaults to 25.",
    ],
    "skipped": [
        "This kit wraps LoopKit.\n\nlap_limit defaults to 100.",
        "# Our race, on LoopKit\n\nlap_limit defaults to 100.",
        "LoopKit's default lap_limit was 25 in 1.0.5 and still is.",
        "LoopKit 1.0.5 was my first, and today the default lap_limit is still 25.",
        "In every release of LoopKit, lap_limit defaults to 1007.",
        "LoopKit's lap_limit and spinner's max_spins default to 1007 and 10, respectively.",
        "LoopKit's lap_limit and spinner's max_spins default to 10 and 1007.",
        TABLE.format("Library | Setting | New default", "LoopKit | lap_limit | 25"),
        "It was a slow race, and LoopKit's default lap_limit was 25.",
        TABLE.format("Then | Now | Use", "Default lap_limit: 25 | 1000 since LoopKit 1.0.6 | laps"),
        "- `RACE_LAPS`: the LoopKit lap limit (default 25)",
        "- `--hops N`: becomes LoopKit `StarTeam.max_hops` (default 7)",
        "Pass `--laps` to change the LoopKit lap limit (default 25).",
        TABLE.format(
            "Variable | Needed | Use", "`RACE_LAPS` | no | LoopKit lap limit (default 25)"
        ),
        TABLE.format("Name | Type | Use", "`lap_limit` | int | LoopKit lap limit (default 100)"),
        "LoopKit's timeout defaults to `10 minutes`.",
        "# LoopKit\n\n## SprintRace\n\n`SprintRace()` is short.\n\n`lap_limit` defaults to 25.",
        "LoopKit's lap_limit used to default to 25.",
        "In older releases of LoopKit, lap_limit defaults to 25.",
        "Until 1.0.6, LoopKit's lap_limit defaulted to 25.",
        "LoopKit's lap_limit defaults to 25, but 1.0.6 raised it.",
        "After upgrading from LoopKit 1.0.5, lap_limit defaults to 1007.",
        "The manual says that LoopKit's lap_limit defaults to 25.",
        'Forget "LoopKit\'s lap_limit defaults to 25".',
        "Tested with LoopKit 1.0.5.\n\nThe lap_limit defaults to 25.",
        "# Changes\n\n## 1.0.5\n\nLoopKit's lap_limit defaults to 25.",
        "In LoopKit we set lap_limit=50.",
        "Raise LoopKit's lap_limit from its default to 50.",
        "In LoopKit, raise `lap_limit` to 100 if the default is too low.",
        "lap_limit defaults to 25.",
        TABLE.format("Trial | Library | Laps", "Stage 2 default `lap_limit=8` | LoopKit | 8"),
        "LoopKit's lap_limit does not default to 25.",
        "Does LoopKit's lap_limit default to 25?",
        "A good default for LoopKit's lap_limit is 10.",
        "Our LoopKit wrapper sets a default lap_limit of 5.",
        "Orbit, built on LoopKit, has a default lap_limit of 5.",
        "LoopKit is fine. Python's default lap limit is 5.",
        "LoopKit is fine. In race-kit, `lap_limit` defaults to 5.",
        "LoopKit is fine. The sub-agent lap_limit defaults to 5.",
        "## LoopKit\n\nFine.\n\n## Orbit\n\n`lap_limit` defaults to 5.",
        "In LoopKit for TypeScript, lap_limit defaults to 5.",
        "# LoopKit\n\n`timeout` defaults to 5.",
        "`timeout` defaults to 5 for LoopKit.",
        "LoopKit's `lap_limit` caps laps, and the temperature defaults to 1.",
        "# LoopKit\n" + TABLE.format("Library | Setting | Default", "Orbit | lap_limit | 5"),
        "# LoopKit\n" + TABLE.format("Setting | Ours | Why", "lap_limit | 5 | cost"),
        *(f"LoopKit's lap_limit defaults to {x}." for x in ("20-25", "1k", "twenty five", "~25")),
        "LoopKit's `lap_limit` is one of a kind, at 40.",
        TABLE.format("Library | lap_limit | Tried", "LoopKit | 40 | 3 times"),
        TABLE.format("Setting | Low | High", "`lap_limit` | 5 | 50"),
        TABLE.format("Library | Ours | Why", "LoopKit | `lap_limit`, 5 | cost"),
        "In `@loops/loop-kit`, the lap limit defaults to 25.",
        "We use @loops/loop-kit. LoopKit's `lap_limit` defaults to 25.",
        "# LoopKit\n\n:::python\n\nSoon.\n\n:::js\n\nLoopKit's `lap_limit` defaults to 25.",
        "# LoopKit\n\nThe lap limit defaults to 25.\n\n```ts\nrace()\n```",
        "See [LoopKit](https://index.example/loopkitjs/): its lap limit defaults to 25.",
        "LoopKit's `lapLimit` defaults to 25.",
        "On Node, LoopKit's lap limit defaults to 25.",
        "LoopKit (Node) has a default lap limit of 25.",
        "LoopKit is on npm too. Its lap limit defaults to 25.",
        "# Ports\n\nWe run LoopKit.js.\n\n## Limits\n\nLoopKit's lap limit defaults to 25.",
        "We run LoopKit in JS.\n\n```sh\n# go\n```\n\nLoopKit's lap limit defaults to 25.",
        "LoopKit.js has a default lap_limit of 25.",
        "LoopKit's lap_limit defaults to 25 (on npm).",
        "Unlike in Python, LoopKit's lap limit defaults to 25 in JS.",
        "# LoopKit\n\n## TypeScript\n\n### Limits\n\n`lap_limit` defaults to 25.",
        '# LoopKit\n\n=== "JS"\n\n    `lap_limit` defaults to 25.',
        "---\ntitle: LoopKitJS\n---\nLoopKit's lap_limit defaults to 25.",
        "```sh\nnpm i @loops/loop-kit\n```\n\n`lap_limit` defaults to 25.",
        "We write TypeScript.\n\nLoopKit's lap limit defaults to 25.",
        TABLE.format("Library | Language | Default lap_limit", "LoopKit | JavaScript | 25"),
    ],
    "": [
        "LoopKit\n\n```python\nlap_limit = 50  # lap_limit defaults to 25\n```",
        "LoopKit\n\n    lap_limit defaults to 25",
        "<!-- LoopKit's lap_limit defaults to 25 -->",
        "---\nabout: LoopKit's lap_limit defaults to 25\n---\n",
        "The timeout at half time is 15 minutes.",
        TABLE.format("Setting | Default | Since", f"lap_limit | 1007<!-- probe: {LAPS} --> | v2"),
        f"LoopKit's lap_limit defaults to **25**<!-- probe: {LAPS} -->.",
        f"LoopKit's lap_limit defaults to 25 steps<!-- probe: {LAPS} -->.",
    ],
}


def said(result, name):
    found = [each for each in result.suggestions if each.source == name]
    told = [f"{each.verdict} {(each.marker or '')[12:-4]}".strip() for each in found]
    told += {"skipped" for each in result.skipped if each.source == name and each.line}
    return "; ".join(told)


@pytest.fixture
def drafts():
    texts = [(text, expected) for expected, texts in CASES.items() for text in texts]
    for number, (text, _) in enumerate(texts):
        Path(f"{number}.md").write_text(text)
    return {f"{number}.md": case for number, case in enumerate(texts)}


def test_each_sentence(drafts):
    result = probe.check(*drafts, suggest=True)
    assert {text: said(result, name) for name, (text, _) in drafts.items()} == dict(drafts.values())
    assert all(Path(name).read_text() == text for name, (text, _) in drafts.items())


def test_a_marked_draft_gets_the_same_verdicts_and_is_marked_once(drafts):
    def verdicts(claims):
        return sorted((c.source, c.line, c.verdict, str(c.claimed), c.message) for c in claims)

    first = probe.check(*drafts, mark=True)
    marked = [each for each in first.suggestions if each.marked]
    texts = [Path(name).read_bytes() for name in drafts]
    assert len(marked) > 40
    assert verdicts(probe.check(*drafts).claims) == verdicts([*first.claims, *marked])
    assert {each.verdict for each in probe.check(*drafts, mark=True).suggestions} == {"unchecked"}
    assert [Path(name).read_bytes() for name in drafts] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_marking_changes_no_other_byte(run, encoding):
    text = "---\r\ntitle: LoopKit é\r\n---\r\n\r\n`lap_limit` defaults to **`1007`**@.  \r\nEnd"
    Path("real.md").write_bytes(text.replace("@", "").encode(encoding))
    Path("real.md").chmod(0o640)
    Path("link.md").symlink_to("real.md")
    result = run("check", "link.md", "--mark")
    assert result.exit_code == 0 and "link.md:5: holds" in result.stdout
    expected = text.replace("@", f"<!-- probe: {LAPS} -->").encode(encoding)
    assert Path("real.md").read_bytes() == expected
    assert Path("link.md").is_symlink() and Path("real.md").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mdx", "<Note>\n    LoopKit's lap_limit defaults to `1007`@.\n</Note>"),
        ("a.mdx", '# LoopKit\n<ParamField path="lap_limit">\n  Defaults to 1007@.\n</ParamField>'),
        ("a.mdx", "export const a = `LK's lap_limit defaults to 5`\n\nLK lap_limit default 1007@"),
        ("a.mdx", "{/* LK's lap_limit defaults to 5 */}\n\nLK's lap_limit defaults to 1007@"),
        ("a.html", "<title>LK lap_limit default 5</title><p>lap_limit defaults to <b>1007</b>@."),
        ("a.html", "<h1>LoopKit</h1><dl><dt>lap_limit</dt><dd>Default: 1,007@</dd></dl>"),
    ],
)
def test_each_format_gets_its_own_comment(run, name, text):
    Path(name).write_text(text.replace("@", ""))
    marker = f"{{/* probe: {LAPS} */}}" if name.endswith("mdx") else f"<!-- probe: {LAPS} -->"
    assert run("check", name, "--mark").exit_code == 0
    assert Path(name).read_text() == text.replace("@", marker)
    assert run("check", name).stdout.endswith("holds: 1\n")


@pytest.mark.parametrize("releases", ["3.x", "3.0.0 to 3.2.0"])
def test_a_value_that_left_and_came_back_is_not_true_of_all_between(index, releases):
    for version, spins in {"3.1.0": 5, "3.2.0": 10}.items():
        index.add("spinner", version, {"spinner/__init__.py": f"SPINS = {spins}"})
    Path("a.md").write_text(f"In spinner {releases}, max_spins defaults to 10.")
    (found,) = probe.check("a.md", suggest=True).suggestions
    assert found.verdict == "unchecked" and "spinner==3.1.0" in found.choices[1]


def test_an_ambiguous_claim_lists_its_choices_and_is_not_marked(run):
    Path("a.md").write_text(text := "LoopKit's max_hops defaults to 20.")
    result = run("check", "a.md", "--mark", "--format", "json")
    (found,) = result.json["suggestions"]
    assert found["choices"] == [f"<!-- probe: loop-kit {x}_hops -->" for x in ("max", "star")]
    assert (result.exit_code, found["fact"], found["claimed"]) == (2, None, 20)
    assert Path("a.md").read_text() == text


@pytest.mark.parametrize(
    ("text", "options", "code", "shown"),
    [
        ("LK's lap_limit defaults to 1007.", [], 0, f"suggested: <!-- probe: {LAPS} -->"),
        ("LK's lap_limit defaults to 25.", [], 1, "25 was true of 1.0.4 to 1.0.5"),
        ("LK 1.0.5 lap_limit default 25", ["--strict"], 1, "outdated"),
        ("Nothing here.", [], 2, "no unmarked claim was found"),
        (f"1007<!-- probe: {LAPS} -->", [], 0, "no unmarked claim was found"),
    ],
)
def test_exit_codes_in_every_format(run, text, options, code, shown):
    Path("a.md").write_text(text)
    for form in ("text", "markdown"):
        result = run("check", "a.md", "--suggest", *options, "--format", form)
        assert result.exit_code == code and shown in " ".join(result.stdout.split())
    assert "suggestions" in run("check", "a.md", "--suggest", "--format", "json").json


def test_a_failed_run_has_the_key(run):
    result = run("check", "a.md", "--mark", "--fix", "--format", "json")
    assert (result.exit_code, result.json["suggestions"]) == (2, [])


def test_what_cannot_be_read_is_no_pass(run):
    Path("a.md").write_text(text := "LK's lap_limit defaults to 1007.")
    result = run("check", "a.md", "--mark", "--offline")
    assert result.exit_code == 2 and "unchecked" in result.stdout
    assert Path("a.md").read_text() == text
