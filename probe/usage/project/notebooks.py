"""A notebook's code cells as one module, and the way back from its lines to the file's."""

import json
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from probe.errors import InputError
from probe.python.source import Unreadable, parse

_MAGIC = re.compile(r"\s*+(?:[\w, ]++=\s*)?(?:!(?!=)|%[a-zA-Z%]|\?)|\s*+[\w.]++\?\??\s*$")
_BARE_MAGIC = re.compile(r"\s*(?:pip|conda|uv|cd|ls|cat|mkdir|env|run|load_ext) +[\w./~-]")
_TIMED = re.compile(r"^(\s*+(?:[\w, ]++=\s*)?)%time(?:it)? +(?!-)")
# Any other cell magic may hold Python, so a cell that then does not parse is reported.
_OTHER_CELL = re.compile(
    r"%%(?:bash|sh|script|sql|html|markdown|latex|svg|js|javascript|perl|ruby|R|cmd|scala|configure)\b"
    r"|%%(?:writefile|file) (?!.*\.py\W*$)"
)
_OTHER_LANGUAGES = {
    "r", "julia", "scala", "java", "javascript", "typescript", "bash", "sql", "c++", "c#", "f#",
    "go", "rust", "ruby", "kotlin", "octave", "matlab", "powershell",
}  # fmt: skip
_LINE_END = re.compile(r"\r\n?|\n")
_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_STRING = re.compile(r'\s*[\[,]?\s*("(?:[^"\\]|\\.)*+")')


@dataclass(frozen=True)
class Cell:
    number: int
    """From 1, among all the notebook's cells."""
    lines: list[str]
    places: list[int]
    """For each line, that of the notebook's file which holds it."""


def as_module(text: str) -> tuple[str, list[tuple[int, int]], list[str]]:
    """Its code, the saved line and the cell of each line, and what could not be parsed."""
    lines, places, problems = [], [], []
    for cell in _cells(text):
        # A cell that parses as it is has no magic, whatever its strings look like.
        for tried in (cell.lines, _as_python(cell.lines)):
            code = textwrap.dedent("\n".join(tried))
            try:
                parse(code)
            except Unreadable as error:
                problem = f"cell {cell.number} {error}"
            else:
                lines += code.split("\n")
                places += [(place, cell.number) for place in cell.places]
                break
        else:
            problems.append(problem)
    return "\n".join(lines), places, problems


def _cells(text: str) -> list[Cell]:
    """An editor's new notebook is an empty file, and one in another language holds no Python."""
    if not text.strip():
        return []
    try:
        notebook = json.loads(text)
        language = _language(notebook.get("metadata") or {})
        found = [(_pieces(cell), cell["cell_type"] == "code") for cell in notebook["cells"]]
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("is not a notebook of format 4") from error
    if language in _OTHER_LANGUAGES:
        return []
    locator, code = _SourceLines(text), []
    for number, (pieces, is_code) in enumerate(found, 1):
        lines, places = _LINE_END.split("".join(pieces)), locator.of(pieces)
        if is_code:
            code.append(Cell(number, lines, places[: len(lines)]))
    return code


def _pieces(cell: dict[str, Any]) -> list[str]:
    """A source is one string, or a list of them."""
    source = cell.get("source") or []
    pieces = source if isinstance(source, list) else [source]
    if not all(isinstance(each, str) for each in pieces):
        raise TypeError(source)
    return pieces


def _as_python(lines: list[str]) -> list[str]:
    """With IPython's own syntax blanked out, line for line."""
    first = next((line.strip() for line in lines if line.strip()), "")
    if _OTHER_CELL.match(first):
        return [""] * len(lines)
    plain, continues, in_string = [], False, False
    for line in (_TIMED.sub(r"\1", each) for each in lines):
        magic = not in_string and (_MAGIC.match(line) or _BARE_MAGIC.match(line))
        in_string ^= not magic and bool((line.count('"""') + line.count("'''")) % 2)
        indent = line[: len(line) - len(line.lstrip())]
        plain.append("" if continues else f"{indent}pass" if magic else line)
        continues = bool(magic or continues) and line.endswith("\\")
    return plain


def _language(metadata: dict[str, Any]) -> str:
    named = (metadata.get("kernelspec") or {}).get("language")
    return str(named or (metadata.get("language_info") or {}).get("name") or "python").lower()


class _SourceLines:
    """Finds each cell's source in the text, in order: `json` keeps no positions."""

    def __init__(self, text: str) -> None:
        self._text, self._at, self._line = text, 0, 1

    def of(self, pieces: list[str]) -> list[int]:
        for key in _SOURCE_KEY.finditer(self._text, self._at) if pieces else ():
            if starts := self._starts(key.end(), pieces):
                places = []
                for start, piece in zip(starts, pieces, strict=True):
                    self._line += self._text.count("\n", self._at, start)
                    self._at = start
                    places += [self._line] * len(_LINE_END.findall(piece))
                return [*places, self._line]
        return [self._line] * len(_LINE_END.split("".join(pieces)))

    def _starts(self, at: int, pieces: list[str]) -> list[int]:
        starts = []
        for piece in pieces:
            found = _STRING.match(self._text, at)
            if not found or json.loads(found[1]) != piece:
                return []
            starts.append(found.start(1))
            at = found.end()
        return starts
