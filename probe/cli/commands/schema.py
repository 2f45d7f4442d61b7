import click

from probe.cli import streams
from probe.cli.command import examples


@click.command(epilog=examples("probe schema", "probe schema scan", "probe schema facts"))
@click.argument("name", required=False)
def schema(name: str | None) -> None:
    """Print a JSON Schema, which describes each key.

    With no NAME it lists them. Those under commands/ are of `--format json`, and the rest are of
    the feed's files and the stored ones. The folder may be left out where no file has that name.
    """
    from probe.model.encoding import dumps
    from probe.publish.schemas import schemas

    known = schemas()
    if name is None:
        streams.output("".join(f"{each}\n" for each in sorted(known)))
    elif found := known.get(name) or known.get(f"commands/{name}"):
        streams.output(dumps(found))
    else:
        raise click.BadParameter(f"it is none of {', '.join(sorted(known))}", param_hint="NAME")
