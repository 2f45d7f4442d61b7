from typing import Any

import click

import probe
from probe.cli.command import command
from probe.model.results import Result


@command(
    "probe history langgraph",
    "probe history crewai max_iter --offline",
    keys=("facts",),
    uses=("targets", "snapshots", "index_url", "offline"),
)
@click.argument("name")
@click.argument("fact", required=False)
@click.option("--rebuild", is_flag=True, help="Read every release afresh.")
def history(**options: Any) -> Result:
    """Show each value's span of releases.

    Uses the stored history, and reads any final release that it lacks. Writes nothing.
    """
    return probe.history(**options)
