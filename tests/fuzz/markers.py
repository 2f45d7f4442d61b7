"""No marker is lost, no figure is misread, and a fix changes nothing but the number."""

import json
import re
from contextlib import suppress
from fractions import Fraction

from probe.claims import drafts, figures, fixing
from probe.errors import InputError
from tests.fuzz.choices import Choices

MARKER = "<!-- probe: loop limit -->"
MDX_MARKER = "{/* probe: loop limit */}"
MARKUP = [
    *[MDX_MARKER, "{/*", "*/}", "\n!!! note\n", '\n=== "a"\n', "\n[^1]: ", "\n: ", "<details>\n\n"],
    *["<table>", "<tr>", "<td>", "<h2>", "<li>", "<dd>", "</table>", "\n> ", "\n- ", "\t"],
    *[MARKER, MARKER, "<!--", "-->", "<!-- probe", "<\u2014probe:", "<![", "<!", "<?", "]]>"],
    *["<b>", "</b>", "<p>", "<del>", "<i hidden>", "<pre>", "</pre>", "<code>", "</code>"],
    *["<script>", "<a href='", "<sup>", "&#", "&#xe000;", "\ue0000\ue001", "9" * 4400, "```"],
    *["25", "loop", "==", "    ", "](", "~~", *"\n\n\r <>/'\"`*[]|;\\:-"],
]
DIGITS = [*"0012579,,.._' -+e\u2212\xa0\u0663\"\\", "000", ",000", "ten", "e99", ",000" * 110]
NUMBERS = [25, 0, 7, -1, 100, 3500, 10007, 1234567, 0.5, 1.125, 1234.5, 1e-7, 1e22, 1e100]
LEADS = ["It is ", "é 25 or ", "a=", "(", "- is ", "> is ", "# is ", "is $", "~~25~~ is ", "5 "]
WRAPS = [
    "@",
    "**@**",
    "`@`",
    "[@](u/@)",
    '<a title="@">@</a>',
    '"@"',
    "'@'",
    "“@”",
    "@<i id=@></i>",
]
ENDS = ["\n\n", ".\r\n\r\n", " and ", "\n", "<br>"]


def markers(data):
    choices = Choices(data)
    syntax = choices.pick(["markdown", "mdx", "html"])
    text = f"25{MARKER}\n\n" + choices.soup(MARKUP, 24)
    first, *rest = drafts.scan(text, syntax).items()
    assert (first[0], first[1].line, first[1].written) == (2, 1, "25"), text
    for offset, said in rest:
        assert said.line == len(text[: offset + 1].encode().splitlines()), text
        assert said.problem or said.written or said.in_code, text
    assert 1 + len(rest) >= text.count(MARKER) + text.count(MDX_MARKER), text
    if not re.search(r"(?i)`|~~~|    |\t|<(pre|code|script|style|textarea)", text):
        assert not any(said.in_code for _, said in rest), text


def numbers(data):
    """Whatever is taken for a number is the one that its digits spell."""
    text = Choices(data).soup(DIGITS, 8)
    with suppress(InputError):
        written = figures.last_value(f"is {text}", "loop")
        before = text[: text.rfind(written)]
        value = figures.parse(written, 25)
        json.dumps(value, allow_nan=False)
        if type(value) in (int, float) and re.search("[0-9]", written) and "\\" not in written:
            assert not re.search(r"[0-9][,._]?\Z", before) or written[0] in "\"'", text
            exact = Fraction(re.sub("[,_'\"\xa0 ]", "", written).replace("\u2212", "-"))
            assert value == type(value)(exact), text


def fixes(data):
    choices = Choices(data)
    syntax = choices.pick(["markdown", "mdx", "html"])
    parts = []
    for _ in range(1 + choices.below(4)):
        old = f"{choices.pick(NUMBERS):,}".replace(",", choices.pick(["", ",", "_", " "]))
        before, shown, after = _around(choices.pick(WRAPS), old)
        markers = MARKER * choices.pick([1, 1, 1, 2])
        parts += [choices.pick(LEADS) + before, shown, after + markers + choices.pick(ENDS)]
    text = "".join(parts)
    said = list(drafts.scan(text, syntax).values())
    wanted = {n: choices.pick(NUMBERS) for n, each in enumerate(said) if _is_number(each.written)}
    spelt = {n: figures.spell(number, said[n].written) for n, number in wanted.items()}
    changed, done = fixing.rewrite(text, spelt, syntax)

    now = list(drafts.scan(changed, syntax).values())
    for position, (old, new) in enumerate(zip(said, now, strict=True)):
        if position in done:
            assert figures.parse(new.written, wanted[position]) == wanted[position], (text, changed)
        else:
            assert new == old, (text, changed)
    if syntax != "html" and "5 " not in text:
        kept = ("[-+e0-9,._ ]+" if n % 3 == 1 else re.escape(part) for n, part in enumerate(parts))
        assert re.fullmatch("".join(kept), changed), (text, changed)


def _around(wrap, number):
    """The text before the number that is seen, the number, and the text after it."""
    seen = wrap.rindex("@") if wrap.startswith("<") else wrap.index("@")
    return wrap[:seen].replace("@", number), number, wrap[seen + 1 :].replace("@", number)


def _is_number(written):
    with suppress(InputError):
        return written and type(figures.parse(written, 25)) in (int, float)
    return False
