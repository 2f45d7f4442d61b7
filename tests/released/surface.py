"""Everything that a user's program can depend on, as one line a promise."""

import dataclasses
import inspect
import json
import typing
from pathlib import Path

import click

import probe
from probe.cli import main
from tests.released import story


def promises(index):
    """Runs `story` in the working folder."""
    found = {*_python(), *_options("probe", main), *_fact_ids()}
    for line, (exit_code, document) in story.tell(index).items():
        found |= {f"exit {exit_code}: probe {line}", *_keys(f"probe {line.split()[0]}", document)}
    for path in Path("site").rglob("*.json"):
        if path.parent.name != "schemas":
            found |= {*_keys(path.as_posix(), json.loads(path.read_text()))}
    return sorted(found)


def _python():
    seen = set()
    for name in probe.__all__:
        yield f"name probe.{name}"
        item = getattr(probe, name)
        if inspect.isfunction(item):
            yield from _parameters(name, item)
        else:
            yield from _members(name, item, seen)


def _parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = f" at {position}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"argument {name}({each.name}){default}, {each.kind.description}{place}"


def _members(path, cls, seen):
    """A type that is not exported is promised by the path that leads to it, not by its name."""
    if (path.partition(".")[0], cls) in seen:
        return
    seen.add((path.partition(".")[0], cls))
    fields = (
        [each.name for each in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    own = {
        name for base in cls.__mro__ if base.__module__.startswith("probe") for name in vars(base)
    }
    yield from (f"member {path}.{name}" for name in {*fields, *own} if not name.startswith("_"))
    if "." not in path:
        bases = [base.__name__ for base in cls.__mro__[1:]]
        yield from (f"base {base} of {path}" for base in bases if base in probe.__all__)
    if cls is probe.Settings:
        yield from _parameters(path, cls)
        return
    hints = typing.get_type_hints(cls)
    for name in fields:
        for inner in _classes_in(hints[name]):
            if inner.__name__ not in probe.__all__:
                yield from _members(f"{path}.{name}", inner, seen)


def _classes_in(hint):
    if dataclasses.is_dataclass(hint):
        yield hint
    for argument in typing.get_args(hint):
        yield from _classes_in(argument)


def _options(name, command):
    yield f"command {name}"
    for each in command.params:
        if isinstance(each, click.Option):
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
