from pathlib import Path

import click

import probe
from probe.cli.command import PATH, command
from probe.model.results import Result
from probe.settings import Settings


@command("probe init", "probe init my-watch", keys=("packages", "written"), uses=())
@click.argument("directory", type=PATH, default=".", metavar="[DIR]")
def init(settings: Settings, directory: Path) -> Result:
    """Start your own watch from the packaged targets.

    Copies targets.toml and snapshots/ into DIR, or into the current folder.
    """
    return probe.init(directory)
