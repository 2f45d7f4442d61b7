from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import command

if TYPE_CHECKING:
    from probe.model.results import Result


@command("probe history langgraph", "probe history crewai max_iter --offline", keys=("facts",))
@click.argument("name")
@click.argument("fact", required=False)
@click.option("--rebuild", is_flag=True, help="Read every release afresh.")
def history(settings: "Settings", name: str, fact: str | None, rebuild: bool) -> "Result":
    """Show each value's span of releases.

    Uses the stored history, and reads any final release that it lacks. Writes nothing.
    """
    from probe import api

    return api.history(name, fact, rebuild=rebuild, settings=settings)
