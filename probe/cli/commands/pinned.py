from pathlib import Path
from typing import Any

import click

import probe
from probe.cli.command import ALL, PATH, command
from probe.model.results import Result


@command(
    "probe pinned",
    "probe pinned uv.lock --against old.lock",
    keys=("packages", "skipped", "changes"),
    uses=ALL,
)
@click.argument("file", type=PATH, required=False)
@click.option("--against", type=PATH, metavar="OLD_FILE", help="Report drift from this lock.")
@click.option("--resolve", is_flag=True, help="Resolve a requirements.in with pip-tools first.")
def pinned(against: Path | None, **options: Any) -> Result:
    """Read the facts at a project's locked versions.

    FILE is a requirements file, pylock.toml, uv.lock, poetry.lock, pdm.lock or Pipfile.lock; none
    means the one in this folder. With --against, exits with 1 on drift.
    """
    return probe.pinned(against=against, **options)
