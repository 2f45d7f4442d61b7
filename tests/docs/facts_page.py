"""Writes docs/facts.md from targets.toml and snapshots/: `make docs`."""

from pathlib import Path

from probe import catalog
from probe.measure import outcomes, stored
from probe.publish.setups import setup_of
from probe.report import phrases
from probe.store.folder import Store
from probe.watch import snapshot_file

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "facts.md"
STORE = Store(ROOT / "snapshots")
NEWER_THAN_ANY = "9999"
SCENARIOS = (
    "never-finishes",
    "limit-10",
    "costliest",
    "nested",
    "nested-costliest",
    "nested-flaky",
)

TEMPLATE = """\
<!-- Generated from targets.toml and snapshots/ by `make docs`. -->

# The packaged facts

Each value is what the release beside it declares. `probe show NAME` reads the current release, and
gives the file and line. Main limits are in bold. "Calls" is [the rule](targets.md#model-calls) by
which a limit of n becomes model calls.

{packages}

## Measured model calls

Counted by [`probe verify`](verify.md#measure-a-framework). The first count is at the default, and
the others at a limit of 10. "runs on" was still going when probe ended it after 500 calls, and may
have a limit further on. "overflow" ran until Python's stack was full. A blank was not measured.

{measured}

The inner cycle of each `nested` run:

{inner}
"""


def table(header, rows):
    def line(cells):
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def tells(fact):
    meaning = fact.meaning
    said = fact.note or meaning.says or f"Counts each {meaning.counts}"
    conditions = fact.meaning_at(NEWER_THAN_ANY).conditions or ()
    return " ".join([f"{said}." if conditions else said, *conditions])


def package(target):
    snapshot, rows = snapshot_file.file(STORE, target.name).load(), []
    for fact in target.facts:
        mark = "**" if fact is target.facts[0] or fact.meaning.headline else ""
        value = phrases.answer(snapshot.fact(fact.id))
        setting = f"`{fact.name}` of `{fact.meaning.entry}`"
        rule = fact.calls.rule if fact.calls else ""
        release = snapshot.version_of(fact.id)
        rows.append((f"{mark}`{fact.id}`{mark}", value, release, setting, rule, tells(fact)))
    header = ("Id", "Default", "Release", "Setting", "Calls", "What it tells")
    brought = "".join(f", also as `{each}`" for each in target.umbrellas)
    return f"## {target.title}\n\n`{target.name}`{brought}\n\n{table(header, rows)}"


def count(run):
    if run is None:
        return ""
    return "runs on" if run.ended == "backstop" else "overflow" if run.cause else str(run.requests)


def drivers(targets):
    for record in filter(None, (stored.file(STORE, each.name).load() for each in targets)):
        for driver in dict.fromkeys(run.driver for run in record.runs):
            runs = {run.scenario: run for run in record.runs if run.driver == driver}
            if "limit-10" in runs:
                yield record, driver, runs


def current():
    targets = catalog.load(ROOT / "targets.toml").values()
    measured, inner = [], []
    for record, driver, runs in drivers(targets):
        name = f"{record.package} {record.version}, `{driver}`"
        counts = (count(runs.get(each)) for each in SCENARIOS)
        measured.append((name, *counts, outcomes.ending(runs["limit-10"])))
        if "nested" in runs:
            inner.append(f"- {name}: {setup_of(record.package, driver).inner}")
    header = ("Release", *(f"`{each}`" for each in SCENARIOS), "At a limit of 10, it")
    return TEMPLATE.format(
        packages="\n\n".join(map(package, targets)),
        measured=table(header, measured),
        inner="\n".join(inner),
    )


if __name__ == "__main__":
    PAGE.write_text(current(), encoding="utf-8", newline="\n")
