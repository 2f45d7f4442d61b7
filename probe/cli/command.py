"""What every command shares: its options, and the way from a result to an exit code.

Building the help imports this module, so a feature is imported only when its command runs.
"""

import pkgutil
import shutil
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from probe.cli import streams
from probe.cli.exits import describe
from probe.cli.progress import Console
from probe.model.encoding import document
from probe.model.results import Failure, Result
from probe.settings import Settings

Action = Callable[..., Result]

# Paths are checked where they are used, so that the failure is in the JSON document too.
PATH = click.Path(path_type=Path, readable=False)

_SETTINGS: dict[str, dict[str, Any]] = {
    "targets": {
        "type": PATH,
        "metavar": "FILE",
        "help": "What to watch. Default: ./targets.toml, else the packaged copy.",
    },
    "snapshots": {
        "type": PATH,
        "metavar": "DIR",
        "help": "The accepted readings. Default: snapshots/ beside the targets.",
    },
    "index_url": {"metavar": "URL", "help": "The package index. Default: the one that pip uses."},
    "offline": {"is_flag": True, "help": "Use only what is in the cache."},
    "pre": {"is_flag": True, "help": "Let a pre-release be the current release."},
}
INDEX = ("index_url", "offline", "pre")
READING = ("targets", *INDEX)
ALL = tuple(_SETTINGS)


def examples(*lines: str) -> str:
    """A help epilog that click does not re-wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def command(
    *shown: str, keys: tuple[str, ...], uses: tuple[str, ...], formats: Mapping[str, str] = {}
) -> Callable[[Action], click.Command]:
    """Make a command of a function that takes `settings` and its own parameters.

    `shown` are the examples for its help. `keys` are the lists in its JSON document, which are
    there, empty, even when the whole run fails. `uses` are the shared options that it takes.
    An `explain` parameter goes to the report. `formats` are its own
    kinds of JSON, each with the function that makes it, as `module:name`.
    """

    def build(action: Action) -> click.Command:
        def callback(form: str, explain: bool = False, **parameters: Any) -> None:
            result = _attempt(action, uses, parameters)
            _print(result, form, keys, explain, formats)
            raise click.exceptions.Exit(result.exit_code)

        built = click.command(epilog=examples(*shown))(action)
        built.params += _shared_options(uses, formats)
        built.callback = callback
        return built

    return build


def _shared_options(uses: tuple[str, ...], formats: Mapping[str, str]) -> list[click.Option]:
    form = click.Option(
        ["--format", "form"],
        type=click.Choice(["text", "json", "markdown", *formats], case_sensitive=False),
        default="text",
        help="How to print the result. Default: text. `probe schema` has the keys of json.",
    )
    return [form] + [
        click.Option([f"--{name.replace('_', '-')}", f"setting_{name}"], **_SETTINGS[name])
        for name in uses
    ]


def _attempt(action: Action, uses: tuple[str, ...], parameters: dict[str, Any]) -> Result:
    chosen = {name: parameters.pop(f"setting_{name}") for name in uses}
    try:
        with closing(Console()) as console:
            return action(settings=Settings(**chosen, listener=console), **parameters)
    except (click.ClickException, click.Abort):
        raise
    except Exception as error:
        return Result(errors=(Failure(None, describe(error)),))


def _print(
    result: Result, form: str, keys: tuple[str, ...], explain: bool, formats: Mapping[str, str]
) -> None:
    from probe.report.render import as_json, failure_text, render

    try:
        if form in formats:
            streams.output(as_json(pkgutil.resolve_name(formats[form])(result)))
        elif form == "json":
            data = document(result)
            streams.output(as_json(data | {key: [] for key in keys if key not in data}))
        else:
            width, colour = shutil.get_terminal_size().columns, streams.wants_colour()
            streams.output(render(result, form, width=width, colour=colour, explain=explain))
    finally:
        for failure in result.errors:
            streams.say(f"error: {failure_text(failure)}")
