from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe check draft.md claims.toml", "probe check draft.md --fix", keys=("claims",), uses=ALL
)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on an outdated claim too.")
@click.option("--fix", is_flag=True, help="Rewrite wrong numbers whose marker has no version.")
def check(files: tuple[str, ...], **options: Any) -> Result:
    """Check the claims in drafts and ledgers.

    FILE is Markdown, HTML or a claims.toml. In a draft, a marker follows each value:
    25<!-- probe: crewai==1.15.16 max_iter -->. Exits with 1 on a wrong claim.
    """
    return probe.check(*files, **options)
