from pathlib import Path

import pytest

M = "<!-- probe: loop limit -->"
SOURCE = """LIMIT = {}
NOTHING = None
WORD = 'a "b" *c* <d> @é'
FLAG = True
RATE = 1.125
def run(turns=None):
    if turns is None:
        turns = 10
class Stop: ...
class Early(Stop): ...
"""
FACTS = {
    name: f'symbol = "loop.{name.upper()}"' for name in ["limit", "nothing", "word", "flag", "rate"]
}
FACTS["turns"] = 'symbol = "loop.run(turns)"'
FACTS["stops"] = 'subclasses = { base = "loop.Stop", module = "loop" }'


@pytest.fixture(autouse=True)
def published(index):
    rest = 'entry = "run"\nbounds = "steps"\ncounts = "step"\n'
    facts = "".join(f"[loop.{name}]\n{how}\n{rest}" for name, how in FACTS.items())
    Path("targets.toml").write_text("format = 1\n" + facts)
    for version, limit in {"1.0": 25, "1.1": 25, "2.0": 10007}.items():
        index.add("loop", version, {"loop/__init__.py": SOURCE.format(limit)})


@pytest.fixture
def check(run):
    def check(text, *options, name="d.md"):
        Path(name).write_text(text, encoding="utf-8")
        return run("check", name, *options)

    return check


FORMS = {
    "holds": "10,007|**10007**|`10_007`|10 007|10&nbsp;007|[10,007](u/3)|x=10007|~~25~~10007",
    "wrong": "-10007|\u221210,007|110,007|None|7",
    "unchecked": "10.007|1.2.10007|v10007|5-10007|5 \u2013 10007|10007 steps|10k|1,0007|loop 2.0"
    "|2<sup>10007</sup>|twenty five|3 500|10007\n\n",
}


@pytest.mark.parametrize("verdict", FORMS)
def test_the_value_that_the_reader_sees(check, verdict):
    forms = FORMS[verdict].split("|")
    claims = check("".join(f"It is {x}{M}.\n\n" for x in forms), "--format", "json").json["claims"]
    got = {form: claim["verdict"] for form, claim in zip(forms, claims, strict=True)}
    assert got == dict.fromkeys(forms, verdict)


@pytest.mark.parametrize("fact", FACTS)
def test_a_citation_holds(run, check, fact):
    cited = run("cite", "loop", fact)
    assert cited.exit_code == 0, cited.stderr
    assert check(cited.stdout, "--strict").stdout.startswith("d.md:1: holds")


def test_examples_are_not_claims(check):
    result = check(f"```\n1{M}\n```\n\n    2{M}\n\n`3{M}`\n\n<pre>4{M}</pre>")
    assert result.exit_code == 2
    assert result.stdout.endswith("skipped: 5\n")
    assert "no claim" in result.stderr


@pytest.mark.parametrize("marker", [M[:-3], M.replace(":", ""), "<!-- probe: loop -->"])
def test_a_malformed_marker_fails(check, marker):
    result = check(f"10007{M}\n\n10007{marker}")
    assert result.exit_code == 2
    assert "d.md:3: unchecked: malformed" in result.stdout


def test_outdated_fails_only_when_strict(check):
    text = "<p>\n    <b>25</b><!-- Probe: Loop == 1.0 LIMIT --></p>"
    result = check(text, name="d.html")
    assert (result.exit_code, check(text, "--strict", name="d.html").exit_code) == (0, 1)
    assert "since 2.0" in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_fix_changes_no_other_byte(run, encoding):
    text = f"é 25\r\n[@](u/25){M} and 25<!-- probe: loop==2.0 limit -->\r\n"
    Path("d.md").write_bytes(text.replace("@", "25").encode(encoding))
    assert "25 was true of 1.0 to 1.1" in run("check", "d.md", "--fix").stdout
    assert Path("d.md").read_bytes() == text.replace("@", "10007").encode(encoding)


def test_a_ledger(check):
    ends = ["value = 10007\nline = 1", "value = 10007\nline = 2", "valu = 1", 'value = "10,007"']
    text = "".join(f'[[claim]]\npackage = "loop"\nfact = "limit"\n{end}\n' for end in ends)
    claims = check(text, "--format", "json", name="claims.toml").json["claims"]
    got = [(each["line"], each["verdict"]) for each in claims]
    assert got == [(1, "holds"), (6, "wrong"), (11, "unchecked"), (15, "holds")]


@pytest.mark.parametrize("padding", ["", " "])
def test_a_stray_nul_hides_no_claim(check, padding):
    Path("good.md").write_text(f"10007{M}")
    assert check(f"\0{padding}It is 1{M}", "good.md").exit_code == 2


def test_utf8_appended_to_utf16_hides_no_claim(run):
    Path("d.md").write_bytes(f"10007{M}\n".encode("utf-16") + f"It is 12{M}".encode())
    result = run("check", "d.md")
    assert result.exit_code == 2 and "mixed encodings" in result.stderr
