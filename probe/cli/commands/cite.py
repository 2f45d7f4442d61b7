from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import command

if TYPE_CHECKING:
    from probe.model.results import Result


@command("probe cite langgraph recursion_limit", "probe cite crewai==1.15.16 max_iter", keys=())
@click.argument("target")
@click.argument("fact")
def cite(settings: "Settings", target: str, fact: str) -> "Result":
    """Print a sentence to paste, with its source and marker.

    TARGET is NAME or NAME==VERSION. `probe check` reads the marker.
    """
    from probe import api

    return api.cite(target, fact, settings=settings)
