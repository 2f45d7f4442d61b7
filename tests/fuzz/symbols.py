"""Symbols survive being printed, and mean what the same text means to Python."""

import ast
import keyword

from probe.errors import InputError
from probe.model.facts import Symbol
from tests.fuzz.choices import Choices

NAMES = ["a", "Loop", "_x1", "é", "e\u0301", "\ufb01", "\xb5", "\u2118", "名", "\U0001d400"]
PIECES = [*NAMES, *"...()() \t\n,1*\xa0\u200b\uff0e\uff08\u0301\xb7\xb2\udc80", "class"]


def symbols(data):
    choices = Choices(data)
    text = ".".join(choices.pick(NAMES) for _ in range(1 + choices.below(4)))
    text += choices.pick(["", f"({choices.pick(NAMES)})"])
    assert str(Symbol.parse(text)) == ast.unparse(ast.parse(text)), text

    cut = choices.below(len(text) + 1)
    text = text[:cut] + choices.soup(PIECES, 6) + text[cut:]
    try:
        symbol = Symbol.parse(text)
    except InputError:
        return
    assert Symbol.parse(str(symbol)) == symbol, text
    if not any(map(keyword.iskeyword, [*symbol.path, symbol.parameter])):
        assert ast.unparse(ast.parse(str(symbol))) == str(symbol), text
