from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe cite langgraph recursion_limit",
    "probe cite crewai==1.15.16 max_iter",
    "probe cite crewai max_iter --calls",
    "probe cite crewai max_iter --unpinned --mdx",
    keys=(),
    uses=ALL,
)
@click.argument("target")
@click.argument("fact")
@click.option("--unpinned", is_flag=True, help="Name no release, so as to follow the current one.")
@click.option("--past", is_flag=True, help="Mark it as about this release on purpose.")
@click.option("--calls", is_flag=True, help="Give the model calls that the default allows.")
@click.option("--mdx", is_flag=True, help="Write the marker as an MDX comment.")
def cite(**options: Any) -> Result:
    """Print a sentence to paste, with its source and marker.

    TARGET is NAME or NAME==VERSION. `probe check` reads the marker.
    """
    return probe.cite(**options)
