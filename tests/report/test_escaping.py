import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from probe.report import escaping, markdown
from probe.report.blocks import Paragraph, Table, code
from probe.report.render import as_json
from probe.report.text import TextWriter

PIECES = [*"\\`*_[]()<>|~&#@-+=!.:1a \n\r\x1b\u202e", "::", "##[", "<b>", "&amp;", "http://"]
awkward = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ("a\x1b[2J\r", r"a\x1b[2J\r"),
        ("a\u202eb\x9b\udc80", r"a\u202eb\x9b\udc80"),
        ("a\n  ::error::b", "a\n  \\::error::b"),
        ("a ##[error]b", r"a ##\[error]b"),
        ("café a::b", "café a::b"),
    ],
)
def test_messages(raw, shown):
    assert escaping.terminal(raw) == shown


@quick
@given(awkward)
def test_wrapping_forms_no_runner_command(text):
    shown = TextWriter(width=4).write([Paragraph(text)])
    assert not re.search(r"^\s*::|##\[|[\r\x1b\u202e]", shown, re.MULTILINE)


@quick
@given(awkward)
def test_json_keeps_the_data(text):
    encoded = as_json({"value": text})
    assert "##[" not in encoded
    assert json.loads(encoded) == {"value": text}


@quick
@given(awkward)
def test_a_paragraph_shows_as_it_reads(text):
    tokens = parser.parse(markdown.write([Paragraph(f"{text}z")]))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    (child,) = tokens[1].children
    assert child.type == "text"
    assert child.content.replace("\u2060", "") == escaping.visible(f"{text}z").lstrip()


@quick
@given(awkward.filter(bool), awkward)
def test_cells_stay_cells(one, other):
    tokens = parser.parse(markdown.write([Table("abc", [[[code(one)], other, "end"]])]))
    first, second, last = [token for token in tokens if token.type == "inline"][3:]
    assert [child.type for child in first.children] == ["code_inline"]
    assert {child.type for child in second.children} <= {"text"}
    assert last.content == "end"


@pytest.mark.parametrize("text", ["@team", "#12", "GH-12", "https://a.example", "www.a.example"])
def test_markdown_links_nowhere(text):
    assert text not in parser.render(escaping.markdown(text))
