from pathlib import Path
from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import PATH, command

if TYPE_CHECKING:
    from probe.model.results import Result


@command("probe init", "probe init my-watch", keys=("packages", "written"))
@click.argument("directory", type=PATH, default=".", metavar="[DIR]")
def init(settings: "Settings", directory: Path) -> "Result":
    """Start your own watch from the packaged targets.

    Copies targets.toml and snapshots/ into DIR, or into the current folder.
    """
    from probe import api

    return api.init(directory)
