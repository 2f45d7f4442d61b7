"""A baseline of format 1 goes on accepting the program that it was made from, and no more."""

import shutil
from pathlib import Path

import pytest

import probe

PROGRAM = """
from agents import Agent, Runner
from openai import OpenAI

agent, client = Agent(name="a"), OpenAI()

class Worker:
    def run(self):
        while True:
            client.responses.create(model="m", input="")

def digest(tickets):
    for ticket in tickets:
        client.responses.create(model="m", input=ticket)

def handle(request):
    Runner.run_sync(agent, "", max_turns=request.turns)

def research():
    Runner.run_sync(agent, "", max_turns={turns})
"""


@pytest.mark.parametrize(("turns", "code"), [(900, 0), (901, 1)])
def test_format_1(turns, code):
    shutil.copy(Path(__file__).with_name("baseline-1.json"), "baseline.json")
    Path("app.py").write_text(PROGRAM.format(turns=turns))
    result = probe.scan(baseline="baseline.json", settings=probe.Settings(offline=True))
    assert result.exit_code == code
    assert not {"new", "gone"} & {each.change for each in result.differences}
