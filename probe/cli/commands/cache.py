from typing import TYPE_CHECKING

import click

from probe.api.settings import Settings
from probe.cli.command import command

if TYPE_CHECKING:
    from probe.model.results import Result


@command("probe cache", "probe cache --clear", keys=("kinds",))
@click.option("--clear", is_flag=True, help="Remove what probe wrote there, and nothing else.")
def cache(settings: "Settings", clear: bool) -> "Result":
    """Show where the cache is and what it holds, or clear it.

    PROBE_CACHE_DIR moves it, and PROBE_CACHE_LIMIT (such as 500MB) sets its size limit.
    """
    from probe import api

    return api.cache(clear=clear)
