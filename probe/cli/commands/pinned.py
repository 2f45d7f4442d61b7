from pathlib import Path
from typing import Any

import click

import probe
from probe.cli.command import ALL, PATH, command
from probe.model.results import Result


@command(
    "probe pinned",
    "probe pinned uv.lock --against old.lock",
    "git show main:uv.lock | probe pinned --against - --fail-on looser",
    keys=("packages", "skipped", "changes"),
    uses=ALL,
)
@click.argument("file", type=PATH, required=False)
@click.option("--against", type=PATH, metavar="OLD_FILE", help="Report drift from this lock.")
@click.option(
    "--fail-on",
    type=click.Choice(["any", "looser"], case_sensitive=False),
    default="any",
    help="With --against, looser passes a bound that only got tighter. Default: any.",
)
@click.option("--resolve", is_flag=True, help="Resolve ranges with pip-tools first.")
def pinned(against: Path | None, **options: Any) -> Result:
    """Read the facts at a project's locked versions.

    FILE is a requirements file, pylock.toml, uv.lock, poetry.lock, pdm.lock, Pipfile.lock,
    pyproject.toml, a virtual environment, or - for standard input; none means the one in this
    folder. With --against, exits with 1 on drift.
    """
    return probe.pinned(against=against, **options)
