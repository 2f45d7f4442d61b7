from typing import Any

import click

import probe
from probe import limits
from probe.cli.command import ALL, PATH, command
from probe.model.results import Result


@command(
    "probe verify openai-agents",
    "probe verify langgraph --driver StateGraph --scenario limit-10",
    'probe verify --command "python my_agent.py"',
    keys=("runs", "changes"),
    uses=ALL,
)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--driver", "drivers", multiple=True, metavar="NAME", help="Run only these drivers.")
@click.option(
    "--scenario", "scenarios", multiple=True, metavar="NAME", help="Run only these scenarios."
)
@click.option(
    "--driver-file",
    "driver_files",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Add a driver of your own.",
)
@click.option(
    "--backstop",
    type=click.IntRange(min=1),
    default=limits.BACKSTOP,
    metavar="N",
    help=f"End a run that asks for more than N model calls. Default: {limits.BACKSTOP}.",
)
@click.option("--save", is_flag=True, help="Accept the results into the snapshots.")
@click.option("--command", metavar="CMD", help="Run your own program instead.")
@click.option("--tool", metavar="NAME", help="With --command: let the model call this real tool.")
def verify(targets: tuple[str, ...], **options: Any) -> Result:
    """Count the model calls that a limit really allows.

    Installs each release and RUNS ITS CODE against a scripted model. This is not a security
    sandbox. TARGET is NAME or NAME==VERSION; none means every target that has a driver. --driver,
    --scenario and --driver-file repeat. Exits with 1 when a run differs from the stored one, or
    when a --command reaches the backstop.
    """
    return probe.verify(*targets, **options)
