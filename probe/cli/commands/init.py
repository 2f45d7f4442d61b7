from pathlib import Path

import click

import probe
from probe.cli.command import PATH, command
from probe.model.results import Result
from probe.settings import Settings


@command(
    "probe init",
    "probe init my-watch langgraph crewai",
    "probe init --workflow OWNER/REPOSITORY@COMMIT",
    keys=("packages", "written"),
    uses=(),
)
@click.argument("directory", type=PATH, default=".", metavar="[DIR]")
@click.argument("packages", nargs=-1, metavar="[PACKAGE]...")
@click.option(
    "--workflow",
    metavar="OWNER/REPOSITORY@REF",
    help="Also write a daily GitHub workflow that uses the Action hosted there.",
)
def init(
    settings: Settings, directory: Path, packages: tuple[str, ...], workflow: str | None
) -> Result:
    """Start your own watch from the packaged targets.

    Writes a targets.toml that uses each PACKAGE, or all, and their snapshots, into DIR or the
    current folder. The workflow goes to .github/workflows/ at the root of DIR's repository. No
    file is ever overwritten.
    """
    return probe.init(directory, workflow, packages=packages)
