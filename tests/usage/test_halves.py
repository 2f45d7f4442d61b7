"""A scan in two processes reports what a scan in one does."""

import pytest

from probe import limits
from probe.usage import halves
from probe.workers import Worker, WorkerError

ASK = "import openai\ndef ask():\n    return openai.OpenAI().responses.create()\n"
FILES = {
    "one/llm.py": ASK,
    "one/app.py": "from llm import ask\nwhile True:\n    ask()\n",
    "one/tests/test_app.py": "from llm import ask\nfor _ in range(2):\n    ask()\n",
    "two/model.py": ASK,
    "two/main.py": "from model import ask\nfor _ in range(7):\n    ask()\n",
    "two/broken.py": "def (",
}


@pytest.fixture
def jobs(monkeypatch):
    sent, run = [], Worker.run
    monkeypatch.setattr(Worker, "run", lambda worker, job: sent.append(job) or run(worker, job))
    return sent


def test_two_programs_are_scanned_side_by_side(scan, jobs, monkeypatch):
    whole = scan(FILES)
    assert not jobs
    monkeypatch.setattr(limits, "SCAN_HALF_CHARACTERS", 10)
    assert scan(FILES) == whole
    assert [each.calls for each in whole.entries] == [None, 7]
    [job] = jobs
    assert {path.split("/")[-2] for path in job.arguments[1]} == {"two"}


def test_the_first_process_does_what_the_second_could_not(scan, monkeypatch):
    def fail(*_):
        raise WorkerError("the scan used too much memory")

    whole = scan(FILES)
    monkeypatch.setattr(limits, "SCAN_HALF_CHARACTERS", 10)
    monkeypatch.setattr(halves.Worker, "run", fail)
    assert scan(FILES) == whole


@pytest.mark.parametrize(("stray", "calls"), [("far/away/math.py", 3), ("math.py", None)])
def test_only_a_file_on_the_path_hides_a_standard_module(scan, stray, calls):
    app = "import math, llm\nfor _ in range(math.ceil(2.5)):\n    llm.ask()\n"
    hiding = "def ceil(number):\n    return int(input())\n"
    [entry] = scan({"app.py": app, "llm.py": ASK, stray: hiding}).entries
    assert entry.calls == calls
