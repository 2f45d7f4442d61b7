"""Syntax newer than the running Python, rewritten so that all else keeps its line and column."""

import ast
import re

from ast_grep_py import SgNode, SgRoot

_KINDS = ("class_definition", "function_definition", "type_alias_statement", "except_clause")


def as_older_syntax(text: str) -> str:
    """What has no older form becomes a call of 0, which no evaluator can take for a value."""
    root = SgRoot(text, "python").root()
    editor = _Editor(text)
    # An outer node comes first, so that what it keeps can be rewritten in turn.
    for node in root.find_all(any=[{"kind": kind} for kind in (*_KINDS, "string")]):
        if node.kind() == "string":
            editor.rewrite_string(node)
        elif node.kind() == "except_clause":
            editor.rewrite_except(node)
        elif alias := re.match(r"type\s+(\w+)", node.text()):
            editor.replace(node, node, f"{alias[1]}=0()")
        elif parameters := node.field("type_parameters"):
            editor.replace(parameters, parameters, "")
    return "".join(editor.characters)


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._rewritten: set[range] = set()
        self.characters = list(text)

    def _span(self, first: SgNode, last: SgNode) -> range:
        ends = first.range().start, last.range().end
        return range(*(self._line_starts[each.line] + each.column for each in ends))

    def replace(self, first: SgNode, last: SgNode, filler: str) -> None:
        span = self._span(first, last)
        for at in span:
            # The tree's columns count bytes.
            blank = " " * len(self._text[at].encode(errors="replace"))
            self.characters[at] = "\\\n" if self._text[at] == "\n" else blank
        # What is left of the blank keeps its width where the filler is shorter than the line.
        line = "".join(self.characters[span.start : span.stop]).partition("\\")[0]
        width = len(self._text[span.start : span.stop].partition("\n")[0])
        self.characters[span.start : span.start + width] = [""] * width
        self.characters[span.start] = filler + line[len(filler.encode()) :]

    def rewrite_except(self, clause: SgNode) -> None:
        """`except A, B:`"""
        parts = clause.children()
        colon = next((index for index, part in enumerate(parts) if part.kind() == ":"), 0)
        caught = [part for part in parts[1:colon] if part.kind() != "*"]
        if any(part.kind() in (",", "expression_list") for part in caught):
            self.replace(caught[0], caught[-1], "Exception")

    def rewrite_string(self, string: SgNode) -> None:
        """`f"{a} {b("c")}"` becomes `0( a,  b("c"),)`, so that its calls are still seen."""
        if not re.match(r"(?i)r?[ft]", string.text()) or _parses(string):
            return
        parent = string.parent()
        whole = parent if parent and parent.kind() == "concatenated_string" else string
        span = self._span(whole, whole)
        if span in self._rewritten:
            return
        self._rewritten.add(span)
        for at in span:
            if self._text[at] != "\n":
                self.characters[at] = " " * len(self._text[at].encode(errors="replace"))
        for kept in (self._span(each, each) for each in _interpolated(whole)):
            self.characters[kept.start : kept.stop + 1] = [*self._text[kept.start : kept.stop], ","]
        self.characters[span.start] = "0"
        self.characters[span.start + 1] = "("
        self.characters[span.stop - 1] = ")"


def _interpolated(node: SgNode) -> list[SgNode]:
    own = node.field("expression")
    parts = (each for each in node.children() if not own or each.range() != own.range())
    return [*filter(None, [own]), *(found for each in parts for found in _interpolated(each))]


def _parses(string: SgNode) -> bool:
    try:
        ast.parse(f"({string.text()})")
    except SyntaxError:
        return False
    return True
