from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe cite langgraph recursion_limit",
    "probe cite crewai==1.15.16 max_iter",
    keys=(),
    uses=ALL,
)
@click.argument("target")
@click.argument("fact")
def cite(**options: Any) -> Result:
    """Print a sentence to paste, with its source and marker.

    TARGET is NAME or NAME==VERSION. `probe check` reads the marker.
    """
    return probe.cite(**options)
