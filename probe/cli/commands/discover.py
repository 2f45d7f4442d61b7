from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import command

if TYPE_CHECKING:
    from probe.model.results import Result


@command(
    "probe discover crewai --limit 20",
    "probe discover smolagents 'smolagents.MultiStepAgent(max_steps)' --toml",
    keys=("candidates",),
)
@click.argument("package", metavar="PACKAGE[==VERSION]|FILE.whl")
@click.argument("symbols", nargs=-1, metavar="[SYMBOL]...")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="List only the first N.")
@click.option("--toml", is_flag=True, help="Print entries for targets.toml in place of the list.")
def discover(
    settings: "Settings", package: str, symbols: tuple[str, ...], limit: int | None, toml: bool
) -> "Result":
    """List the defaults that look like bounds, in any wheel.

    The likeliest loop bounds come first. --toml prints an entry for each SYMBOL, or else for the
    first candidate that is not tracked yet.
    """
    from probe import api

    return api.discover(package, *symbols, limit=limit, toml=toml, settings=settings)
