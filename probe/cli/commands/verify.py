from typing import Any

import click

import probe
from probe import limits
from probe.cli.command import ALL, PATH, command
from probe.model.results import Result


@command(
    "probe verify openai-agents",
    "probe verify langgraph --driver StateGraph --scenario limit-10",
    'probe verify --command "python my_agent.py" --tool search --max-calls 50',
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
@click.option("--tool", multiple=True, metavar="NAME", help="Let the model call this real tool.")
@click.option("--all-tools", is_flag=True, help="Let it call every tool that it is offered.")
@click.option("--arguments", metavar="JSON", help="The arguments that it gives the first --tool.")
@click.option("--say", metavar="TEXT", help="Its text when it does not want to finish.")
@click.option("--answer", metavar="TEXT", help="Its text when it does.")
@click.option(
    "--max-calls",
    type=click.IntRange(min=1),
    metavar="N",
    help="More than N calls in any scenario is runs-on.",
)
@click.option(
    "--silence",
    type=float,
    metavar="SECONDS",
    help=f"How long to wait for the next call. Default: {limits.SILENCE_SECONDS:g}.",
)
@click.option(
    "--ignore-host",
    "ignore_hosts",
    multiple=True,
    metavar="HOST",
    help="An attempt to reach this host does not spoil the verdict.",
)
@click.option(
    "--isolate/--no-isolate",
    default=True,
    help="Let the program reach only the scripted model, or the network too. Default: isolate.",
)
def verify(targets: tuple[str, ...], **options: Any) -> Result:
    """Count the model calls that a limit really allows.

    Installs each release and RUNS ITS CODE against a scripted model. This is not a security
    sandbox. TARGET is NAME or NAME==VERSION; none means every target that has a driver. --driver,
    --scenario, --driver-file, --tool and --ignore-host repeat. Exits with 1 when a run is not as
    stored.

    With --command, which the options from --tool to --isolate need, it exits with 0 for stops,
    1 for runs-on and 2 for inconclusive.
    """
    from probe.measure.program.trying import NotMeasured

    try:
        return probe.verify(*targets, **options)
    except NotMeasured as error:
        return error.result
