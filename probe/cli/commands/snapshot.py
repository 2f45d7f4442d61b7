from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe snapshot", "probe snapshot langgraph==1.0.5", keys=("packages", "written"), uses=ALL
)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--rebuild", is_flag=True, help="Read every release of the history afresh.")
@click.option(
    "--prune",
    is_flag=True,
    help="Drop the readings of unwatched facts, and of releases before history_from.",
)
def snapshot(targets: tuple[str, ...], **options: Any) -> Result:
    """Accept the readings into snapshots/.

    TARGET is NAME or NAME==VERSION; none means every target. An unresolved reading or a failed
    download never replaces a good snapshot. A stored history gains the releases that it lacks.
    """
    return probe.snapshot(*targets, **options)
