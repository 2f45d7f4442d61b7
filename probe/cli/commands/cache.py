import click

import probe
from probe.cli.command import command
from probe.model.results import Result
from probe.settings import Settings


@command("probe cache", "probe cache --clear", keys=("kinds",), uses=())
@click.option("--clear", is_flag=True, help="Remove what probe wrote there, and nothing else.")
def cache(settings: Settings, clear: bool) -> Result:
    """Show where the cache is and what it holds, or clear it.

    PROBE_CACHE_DIR moves it, and PROBE_CACHE_LIMIT (such as 500MB) sets its size limit.
    """
    return probe.cache(clear=clear)
