"""The search for a program's costliest run, and what it leaves in doubt."""

from dataclasses import replace

from probe import limits
from probe.measure.bench.scenarios import COSTLIEST, Scenario
from probe.measure.costliest import Attempt, CostliestSearch
from probe.measure.program import doubts
from probe.measure.program.doubts import Gap
from probe.measure.program.runs import ended
from probe.measure.run.command import Seen, Trial, run_once
from probe.measure.run.providers import Dotenvs


def costliest(trial: Trial, runs: list[Seen], dotenvs: Dotenvs) -> tuple[list[Seen], list[Gap]]:
    """The longest run, and after it one that ended the search, if that is another."""

    def play(scenario: Scenario) -> Attempt[Seen]:
        seen = run_once(trial, scenario, dotenvs)
        settles = ended(seen) in ("backstop", "hung") or bool(seen.reached or doubts.overflow(seen))
        return Attempt(scenario, seen.log, ended(seen) == "raised", settles, seen)

    # It starts from the structure and the word that kept the program going longest.
    ranked = sorted(runs, key=lambda seen: -len(seen.log))
    structure = next(
        (s.scenario.structure for s in ranked if s.scenario.only == "structured"), None
    )
    word = next((seen.log for seen in ranked if seen.scenario.only == "say"), [])
    said = next((call.reply.text for call in word if call.reply.kind == "say"), None)
    asked, trial = trial, replace(trial, cues=replace(trial.cues, say=trial.cues.say or said))
    search = CostliestSearch(play, trial.cues)
    found = [search.longest(replace(COSTLIEST, structure=structure)).outcome]
    last, gaps = search.attempts[-1], []
    if last.settles and last.outcome is not found[0]:
        found.append(replace(last.outcome, scenario=replace(COSTLIEST, name="costliest:last")))
    elif not (last.settles or search.is_whole):
        gaps.append(Gap(f"costliest: the search was not over after {limits.COSTLIEST_RUNS} runs"))
    if search.furthest:
        gaps += doubts.not_passed(asked, search.furthest.outcome, is_stuck=search.is_stuck)
    return found, gaps
