from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import command

if TYPE_CHECKING:
    from probe.model.results import Result


@command("probe show", "probe show langgraph==1.0.5 crewai --format markdown", keys=("packages",))
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
def show(settings: "Settings", targets: tuple[str, ...]) -> "Result":
    """Read the bounds that each framework declares.

    TARGET is NAME or NAME==VERSION. With none, every target is read at its current release.
    """
    from probe import api

    return api.show(*targets, settings=settings)
