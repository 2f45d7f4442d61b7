from typing import Any

import click

import probe
from probe.cli.command import ALL, command
from probe.model.results import Result


@command(
    "probe check draft.md claims.toml",
    "probe check draft.md --fix",
    "probe check posts --suggest",
    keys=("claims", "skipped", "suggestions"),
    uses=ALL,
)
@click.argument("files", nargs=-1, required=True, metavar="PATH...")
@click.option("--strict", is_flag=True, help="Fail on an outdated claim too.")
@click.option(
    "--fix", is_flag=True, help="Rewrite wrong numbers, unless a version or another unit is named."
)
@click.option("--suggest", is_flag=True, help="Also judge the defaults that have no marker.")
@click.option("--mark", is_flag=True, help="As --suggest, and write their markers.")
@click.option("--allow-empty", is_flag=True, help="Do not fail when there is no claim at all.")
def check(files: tuple[str, ...], **options: Any) -> Result:
    """Check the claims in drafts and ledgers.

    PATH is Markdown, MDX, HTML, a ledger in TOML or JSON, or a folder of them. In a draft, a marker
    follows each value: 25<!-- probe: crewai==1.15.16 max_iter -->, or in MDX
    25{/* probe: crewai max_iter */}. With `calls` after the fact, the number is model calls.
    Markers in code and files without a claim are listed as skipped. Exits with 1 on a wrong
    claim, marked or suggested.
    """
    return probe.check(*files, **options)
