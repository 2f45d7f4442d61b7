import click

import probe
from probe.cli.command import command
from probe.model.results import Result
from probe.settings import Settings


@command(
    "probe history langgraph",
    "probe history crewai max_iter --offline",
    keys=("facts",),
    uses=("targets", "snapshots", "index_url", "offline"),
)
@click.argument("name")
@click.argument("fact", required=False)
@click.option("--rebuild", is_flag=True, help="Read every release afresh.")
def history(settings: Settings, name: str, fact: str | None, rebuild: bool) -> Result:
    """Show each value's span of releases.

    Uses the stored history, and reads any final release that it lacks. Writes nothing.
    """
    return probe.history(name, fact, rebuild=rebuild, settings=settings)
