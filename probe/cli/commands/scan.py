from pathlib import Path
from typing import Any

import click

import probe
from probe.cli.command import ALL, PATH, command
from probe.model.results import Result


@command(
    "probe scan",
    "probe scan src --max-calls 100 --strict",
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
    help="The most model calls that a limit may allow. Default: 500.",
)
@click.option("--strict/--no-strict", default=None, help="Also fail on what cannot be told.")
def scan(paths: tuple[Path, ...], **options: Any) -> Result:
    """Find what bounds each loop in your own code.

    Reads .py files and notebooks, and runs nothing. Exits with 1 when a loop that reaches a model
    can run on. Settings may be under [tool.probe] in pyproject.toml.
    """
    return probe.scan(*paths, **options)
