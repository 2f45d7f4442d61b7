from typing import Any

import click

import probe
from probe.cli.command import INDEX, command
from probe.model.results import Result


@command(
    "probe get openai-agents 'agents.Runner.run(max_turns)' --explain",
    "probe get dist/demo-1.0-py3-none-any.whl demo.Agent.max_steps",
    keys=("packages",),
    uses=INDEX,
)
@click.argument("package", metavar="PACKAGE[==VERSION]|FILE.whl")
@click.argument("symbols", nargs=-1, required=True, metavar="SYMBOL...")
@click.option("--explain", is_flag=True, help="List the steps that led to each value.")
def get(package: str, symbols: tuple[str, ...], **options: Any) -> Result:
    """Read any default of any wheel, tracked or not.

    SYMBOL is pkg.mod.CONSTANT, pkg.Class.attribute, pkg.Class(parameter), pkg.function(parameter)
    or pkg.Class.method(parameter). Exits with 1 when one is absent.
    """
    return probe.get(package, *symbols, **options)
