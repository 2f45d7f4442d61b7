from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe check draft.md claims.toml",
    "probe check draft.md --fix",
    keys=("claims", "skipped"),
    uses=ALL,
)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on an outdated claim too.")
@click.option(
    "--fix", is_flag=True, help="Rewrite wrong numbers, unless a version or another unit is named."
)
def check(files: tuple[str, ...], **options: Any) -> Result:
    """Check the claims in drafts and ledgers.

    FILE is Markdown, MDX, HTML, or a ledger in TOML or JSON. In a draft, a marker follows each
    value: 25<!-- probe: crewai==1.15.16 max_iter -->, or 25{/* probe: crewai max_iter */} in MDX.
    Markers in code and files without a claim are listed as skipped. Exits with 1 on a wrong claim.
    """
    return probe.check(*files, **options)
