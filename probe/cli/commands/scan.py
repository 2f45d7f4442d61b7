from pathlib import Path
from typing import Any

import click

import probe
from probe.cli.command import ALL, PATH, command
from probe.model.results import Result


@command(
    "probe scan",
    "probe scan src --max-calls 100 --strict",
    "probe scan --baseline probe-baseline.json --update-baseline",
    "probe scan --against old.lock",
    keys=("entries", "sites", "cycles", "model_calls", "changes", "skipped"),
    uses=ALL,
    formats={"sarif": "probe.usage.sarif:sarif"},
)
@click.argument("paths", type=PATH, nargs=-1, metavar="[PATH]...")
@click.option(
    "--lock", type=PATH, metavar="FILE", help="The lock or environment. Default: the nearest."
)
@click.option(
    "--against", type=PATH, metavar="OLD_FILE", help="Name the limits that differ from this lock's."
)
@click.option(
    "--fail-on",
    type=click.Choice(["any", "looser"], case_sensitive=False),
    default="any",
    help="With --against, looser passes a limit that only got tighter. Default: any.",
)
@click.option(
    "--max-calls",
    type=int,
    metavar="N",
    help="The most model calls that a run may make. Default: 500 for a limit, any for a run.",
)
@click.option("--tool-calls", type=int, metavar="N", help="Tool calls in one reply. Default: 1.")
@click.option("--strict/--no-strict", default=None, help="Make a finding of what cannot be told.")
@click.option(
    "--baseline", type=PATH, metavar="FILE", help="Fail only on what is new or higher than in it."
)
@click.option("--update-baseline", is_flag=True, help="Accept what is there, and write the file.")
# A parameter named `explain` would go to the report, and it is the scan that collects the steps.
@click.option("--explain", "in_full", is_flag=True, help="Show each ceiling's tree and each path.")
def scan(paths: tuple[Path, ...], in_full: bool, **options: Any) -> Result:
    """Find the most model calls that a run of your code can make.

    Reads .py files and notebooks, and runs nothing. Exits with 1 when a loop that reaches a model
    can run on, and with 2 when that cannot be told. Settings may be under [tool.probe] in
    pyproject.toml.
    """
    return probe.scan(*paths, explain=in_full, **options)
