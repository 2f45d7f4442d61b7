"""The runs that a program's first ones leave open."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from probe import limits
from probe.measure.bench.scenarios import SCENARIOS, Scenario
from probe.measure.program import evidence
from probe.measure.program.doubts import AGAIN, MAIN
from probe.measure.run.command import Seen, Trial

_CAPITALS = re.compile(r"\b[A-Z][A-Z_]{1,19}\b")

Planned = Iterator[tuple[Trial, Scenario]]


def left_open(trial: Trial, runs: list[Seen]) -> Planned:
    planned = list(_mixes(trial, runs))
    if main := next((each for each in runs if each.scenario.name == MAIN), None):
        planned += [*_tools(trial, main, runs), *_texts(trial, runs), *_again(trial, main, runs)]
    done = {each.scenario.name for each in runs}
    return (each for each in planned if each[1].name not in done)


def _mixes(trial: Trial, runs: list[Seen]) -> Planned:
    """A loop may go on at the middle one of three choices, or if one boolean alone is true."""
    count = evidence.mixes(runs)
    for mix in range(1, min(count, limits.MIXES_TRIED) if count > 2 else 0):
        yield trial, replace(SCENARIOS["structured-false"], name=f"structured:{mix}", structure=mix)


def _tools(trial: Trial, main: Seen, runs: list[Seen]) -> Planned:
    """One loop may end the run before the next starts. So may a guard against repeats."""
    cues = trial.cues
    tools = list(dict.fromkeys([*cues.tools, *evidence.allowed(runs, trial)]))
    ran = evidence.tools_that_ran([main], trial)
    for tool in (each for each in tools if len(tools) > 1 and each not in ran):
        arguments = cues.arguments if cues.has_arguments_for(tool) else None
        alone = replace(cues, tools=(tool,), all_tools=False, arguments=arguments, say=None)
        yield replace(trial, cues=alone), replace(main.scenario, name=f"{MAIN}:{tool}")
    schemas = (call.request.tools.get(call.reply.tool or "") for call in main.log)
    is_ours = cues.arguments is None and evidence.repeated_itself(main)
    if is_ours and any('"example' in json.dumps(each) for each in schemas):
        yield trial, SCENARIOS["beyond-examples"]
    if not trial.scenarios and any(call.request.can_pause for call in main.log):
        yield trial, SCENARIOS["pauses"]


def _texts(trial: Trial, runs: list[Seen]) -> Planned:
    """A judge's prompt often gives its verdicts in capitals: "Reply DONE or REVISE"."""
    talking = SCENARIOS["talks-on"]
    if (trial.cues.tools or trial.cues.all_tools) and trial.cues.say:
        yield trial, talking
    prompts = (each.text for request in evidence.plain_requests(runs) for each in request.messages)
    words = list(dict.fromkeys(word for text in prompts for word in _CAPITALS.findall(text)))
    for word in () if trial.cues.say or trial.scenarios else words[: limits.WORDS_TRIED]:
        saying = replace(trial, cues=replace(trial.cues, say=word))
        yield saying, replace(talking, name=f"{talking.name}:{word}")


def _again(trial: Trial, main: Seen, runs: list[Seen]) -> Planned:
    """Calls in turn end on the same count, unless a guard against repeats or a clock ends them."""
    if any(each.scenario.name == "alternates" and len(each.log) != len(main.log) for each in runs):
        yield trial, replace(main.scenario, name=AGAIN)
