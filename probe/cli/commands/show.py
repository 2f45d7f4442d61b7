from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe show",
    "probe show langgraph==1.0.5 crewai --format markdown",
    keys=("packages",),
    uses=ALL,
)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
def show(targets: tuple[str, ...], **options: Any) -> Result:
    """Read the bounds that each framework declares.

    TARGET is NAME or NAME==VERSION. With none, every target is read at its current release.
    """
    return probe.show(*targets, **options)
