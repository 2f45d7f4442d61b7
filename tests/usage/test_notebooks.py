import json
from pathlib import Path

import pytest

from tests.usage.programs import ASK, HEAD, RUNS_ON, files_found, notebook

LOOP = f"while True:\n    {ASK}\n"


def line_of(text, word):
    return next(at for at, line in enumerate(text.split("\n"), 1) if word in line)


@pytest.mark.parametrize("indent", [None, 1, 4])
def test_a_finding_has_its_cell_and_the_line_of_the_saved_file(scan, indent):
    text = notebook("# Title\nwords", HEAD, "", f"x = 1\n\n{LOOP}", indent=indent)
    (cycle,) = scan({"a.ipynb": text}).cycles
    assert (cycle.line, cycle.cell) == (line_of(text, "while True"), 4)
    assert (cycle.call.line, cycle.call.cell) == (line_of(text, "completions"), 4)


def test_a_source_may_be_one_string(scan):
    cells = [{"cell_type": "code"}, {"cell_type": "code", "source": RUNS_ON}]
    text = json.dumps({"cells": cells, "metadata": {"kernelspec": None}}, indent=1)
    (cycle,) = scan({"a.ipynb": text}).cycles
    assert (cycle.line, cycle.cell) == (line_of(text, "while True"), 2)


@pytest.mark.parametrize(
    "before",
    [
        "%pip install openai\n",
        "!pip install \\\n    openai\n",
        "pip install -q openai\n",
        "names = !ls\n",
        "client?\n",
        "%%time\n",
        "%%capture out\n",
        "%%writefile agent.py\n",
        "%time x = 1\n",
        "if x:\n    !echo it's\n",
        "await x\n",
        "x = 1\ry = 2\r\n",
        "x = (1\n     % 2)\n",
    ],
)
def test_code_after_ipythons_own_syntax_is_read(scan, before):
    text = notebook(HEAD, before + LOOP)
    result = scan({"a.ipynb": text})
    assert [(each.line, each.finding) for each in result.cycles] == [
        (line_of(text, "while True"), True)
    ]
    assert not result.skipped


def test_a_timed_call_is_still_a_call(scan):
    text = notebook(HEAD, f"while True:\n    reply = %time {ASK}\n")
    assert files_found(scan({"a.ipynb": text})) == ["a.ipynb"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        notebook(),
        notebook("import os", f"%%bash\n{LOOP}"),
        notebook("%%writefile notes.txt\nit's not Python"),
        notebook("x <- function() {}", kernelspec={"language": "R"}),
    ],
)
def test_what_is_not_python_is_no_fault(scan, text):
    result = scan({"a.ipynb": text})
    assert (result.exit_code, result.remarks) == (0, [])


def test_a_broken_cell_is_listed_and_the_others_are_read(scan):
    result = scan({"a.ipynb": notebook(HEAD, "def (", LOOP)})
    assert [each.cell for each in result.cycles] == [3]
    assert result.skipped[0].reason.startswith("cell 2 cannot be parsed")


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"worksheets": []}',
        '{"cells": [1]}',
        '{"cells": [{"cell_type": "code", "source": {"a": 1}}]}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_damaged_notebook_is_no_pass(scan, text):
    result = scan({"a.ipynb": text, "b.py": ""})
    assert (result.exit_code, [each.file for each in result.skipped]) == (2, ["a.ipynb"])


def test_the_text_names_the_cell(run):
    Path("a.ipynb").write_text(notebook(HEAD, LOOP, indent=None))
    assert "a.ipynb:1 (cell 2)" in run("scan", "--offline").stdout
