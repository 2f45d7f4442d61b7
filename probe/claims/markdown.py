"""Markdown as documentation sites extend it, rendered to HTML.

CommonMark takes all indented text for code. Here, text that is indented under something which
holds blocks (an admonition, a tab, a footnote, a definition, an open element) is its content.
"""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}

_INDENT = 4
# The line is a title, and the content starts below it.
_TITLE = re.compile(
    r"(?:!!!|\?\?\?\+?|:::+|///+) *[\w{]"  # admonitions and directives
    r"|===[!+]* +\S"  # tabs
    r"|\{(?:%-?|\{[<%]) *(?!end|raw|highlight|code)\w"  # template tags
    r"|<[A-Z]\w*(?:$| .*=\{)"  # JSX that is not valid HTML
)
# The content starts on the same line: a footnote, a definition, an item of a lettered list.
_LABEL = re.compile(r"\[\^[^\]\s]+\]:[ \t]*|(?:[:~]|\(?(?:[a-z#@]|[ivx]+)[.)])[ \t]+")
_TAG = re.compile(r"<(/?)([a-z][\w.-]*)(?:\s[^<>]*)?(?<!/)>", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def render(source: str, *, mdx: bool) -> str:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    rules = parser.block.ruler
    rules.before("reference", "container", _container, {"alt": ["paragraph", "reference"]})
    if mdx:
        # MDX has no indented code, and reads what is between tags as Markdown.
        parser.disable(["code", "html_block"])
    else:
        rules.at("html_block", _element, {"alt": ["paragraph", "reference", "blockquote"]})
    return str(parser.render(source, {"open": Counter()}))


def _container(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    below = _next_indent(state, line + 1, end) - state.sCount[line]
    label = _LABEL.match(text)
    if state.is_code_block(line) or not (label or (below > 0 and _TITLE.match(text))):
        return False
    if silent:
        return True
    indent = state.sCount[line] + (min(below, _INDENT) if below > 0 else _INDENT)
    tag = "dd" if label else "details"
    state.push("container_open", tag, 1)
    if label:
        before = state.bMarks[line], state.tShift[line], state.sCount[line]
        state.bMarks[line] += state.tShift[line] + label.end()
        state.tShift[line], state.sCount[line] = 0, indent
        _content(state, line, end, indent)
        state.bMarks[line], state.tShift[line], state.sCount[line] = before
    else:
        state.push("title_open", "summary", 1)
        title = state.push("inline", "", 0)
        title.content, title.children = text, []
        state.push("title_close", "summary", -1)
        _content(state, line + 1, end, indent)
    state.push("container_close", tag, -1)
    return True


def _element(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A block of HTML, and what is indented below it while an element is still open."""
    found = html_block(state, line, end, silent)
    if silent or not found:
        return found
    opened = state.env["open"]
    for closing, name in _TAG.findall(_COMMENT.sub("", state.tokens[-1].content.lower())):
        if name not in VOID:
            opened[name] = max(0, opened[name] + (-1 if closing else 1))
    while opened.total() and (indent := _next_indent(state, state.line, end)) > state.blkIndent:
        _content(state, state.line, end, indent)
    return True


def _next_indent(state: StateBlock, line: int, end: int) -> int:
    line = state.skipEmptyLines(line)
    return state.sCount[line] if line < end else 0


def _content(state: StateBlock, line: int, end: int, indent: int) -> None:
    outer, state.blkIndent = state.blkIndent, indent
    # The level is what the parser's limit on nesting counts.
    state.level += 1
    state.md.block.tokenize(state, line, end)
    state.level -= 1
    state.blkIndent = outer
