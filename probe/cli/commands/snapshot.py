from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import command

if TYPE_CHECKING:
    from probe.model.results import Result


@command("probe snapshot", "probe snapshot langgraph==1.0.5", keys=("packages", "written"))
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--rebuild", is_flag=True, help="Read every release of the history afresh.")
def snapshot(settings: "Settings", targets: tuple[str, ...], rebuild: bool) -> "Result":
    """Accept the readings into snapshots/.

    TARGET is NAME or NAME==VERSION; none means every target. An unresolved reading or a failed
    download never replaces a good snapshot. A stored history gains the releases that it lacks.
    """
    from probe import api

    return api.snapshot(*targets, rebuild=rebuild, settings=settings)
