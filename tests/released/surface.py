"""What a user's program can depend on, as one line a promise. Each ends in the name promised."""

import inspect
import json
from pathlib import Path

import click

import probe
from probe.cli import main
from tests.released import story


def promises(index):
    """Runs `story` in the working folder."""
    found = {*_python(), *_options("probe", main), *_fact_ids()}
    for line, (exit_code, document) in story.tell(index).items():
        found |= {f"probe {line}: exit {exit_code}", *_keys(f"probe {line.split()[0]}", document)}
    for path in Path("site").rglob("*.json"):
        if path.parent.name != "schemas":
            found |= {*_keys(path.as_posix(), json.loads(path.read_text()))}
    return sorted(found)


def _python():
    for name in probe.__all__:
        yield f"name probe.{name}"
        item = getattr(probe, name)
        if inspect.isfunction(item) or item is probe.Settings:
            for position, each in enumerate(inspect.signature(item).parameters.values()):
                place = f" at {position}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
                default = "" if each.default is each.empty else f", by default {each.default!r}"
                yield f"argument of {name}{place}{default}: {each.name}"


def _options(name, command):
    yield f"command {name}"
    for each in command.params:
        if isinstance(each, click.Option) and not each.hidden:
            for choice in getattr(each.type, "choices", [""]):
                yield from (f"flag {name} {flag} {choice}".strip() for flag in each.opts)
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from _options(f"{name} {inner}", subcommand)


def _fact_ids():
    probe.init("packaged")
    for path in Path("packaged/snapshots").glob("*.json"):
        yield from (
            f"fact {path.stem}.{each['id']}" for each in json.loads(path.read_text())["facts"]
        )


def _keys(where, data, path=""):
    if isinstance(data, list):
        for each in data:
            yield from _keys(where, each, f"{path}[]")
    elif isinstance(data, dict):
        for key, value in data.items():
            yield f"key {where}: {path}.{key}"
            yield from _keys(where, value, f"{path}.{key}")
