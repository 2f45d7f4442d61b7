from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe diff",
    "probe diff langgraph --from 1.0.5 --to 1.0.6",
    keys=("packages", "changes", "reworked"),
    uses=ALL,
)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option(
    "--from", "from_version", metavar="VERSION", help="The old side. Default: the snapshot."
)
@click.option(
    "--to", "to_version", metavar="VERSION", help="The new side. Default: the current release."
)
@click.option(
    "--strict", is_flag=True, help="Also fail on a value that moved, or whose code was reworked."
)
@click.option("--discover", is_flag=True, help="Add changes of untracked bounds, as information.")
def diff(targets: tuple[str, ...], **options: Any) -> Result:
    """Compare the snapshots with the current releases.

    TARGET is NAME or NAME==VERSION; none means every target. Writes nothing. Exits with 1 on
    drift: a value that changed, appeared, went away, or changed and changed back.
    """
    return probe.diff(*targets, **options)
