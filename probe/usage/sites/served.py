"""The graphs that a server's file, such as `langgraph.json`, names. The server runs each."""

import ast
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from probe.errors import InputError
from probe.files import read_text
from probe.model.uses import FACTORY, Use
from probe.project_files import enclosing
from probe.python.index import File
from probe.usage.paths import shown
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import Activation, External, Function, Value
from probe.usage.sites.finding import SiteFinder
from probe.usage.sites.routes import FoundSite


def manifests(files: Iterable[File], uses: Iterable[Use]) -> Iterator[tuple[Use, Path]]:
    """Each file once, with the first of the uses that it may serve."""
    served = {use.served_by: use for use in reversed([*uses]) if use.served_by}
    own = {os.path.dirname(each.path) for each in files if served}
    for folder in sorted({each for one in own for each in enclosing(Path(one))}):
        yield from ((use, folder / e) for e, use in served.items() if (folder / e).is_file())


def sites(
    reader: Evaluator, finder: SiteFinder, use: Use, manifest: Path
) -> Iterator[tuple[str, FoundSite]]:
    """Each with its name there. What is not Python, or not in the project, is left out."""
    for name, (module, _, variable) in _graphs(manifest).items():
        if not (file := _file(reader, manifest.parent, module)):
            continue
        values = reader.names.in_file(file, variable)
        found = [site for each in values for site in _as_sites(reader, finder, use, each)]
        is_code = any(isinstance(each, Function) for each in values)
        for binding in file.scope.bindings.get(variable, [])[-1:] if not (found or is_code) else ():
            run = ast.copy_location(ast.Call(binding.target, [], []), binding.statement.node)
            found.append(finder.untold(use, binding.statement, run))
        yield from ((name, each) for each in found)


def _graphs(manifest: Path) -> dict[str, tuple[str, str, str]]:
    """`"./app.py:graph"`, or a table with that as its `path`."""
    try:
        graphs = json.loads(read_text(manifest)).get("graphs", {}).items()
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{shown(str(manifest))}: its graphs cannot be read: {error}") from error
    paths = {name: each.get("path") if isinstance(each, dict) else each for name, each in graphs}
    return {name: str(each).rpartition(":") for name, each in paths.items()}


def _file(reader: Evaluator, folder: Path, module: str) -> File | None:
    if module.endswith(".py"):
        return reader.project.files.get(os.path.normpath(folder / module))
    stems = (os.path.join(folder, more, *module.split(".")) for more in ("", "src"))
    return next(filter(None, map(reader.project.at, stems)), None)


def _as_sites(reader: Evaluator, finder: SiteFinder, use: Use, value: Value) -> Iterator[FoundSite]:
    """The server takes a graph, its builder, or a function that makes either."""
    is_factory = isinstance(value, Function)
    for made in (
        reader.returned(Activation(value, None)) if isinstance(value, Function) else [value]
    ):
        site = finder.as_site(made)
        if site is None and isinstance(made, External) and use.graph:
            site = finder.as_site(made.member(use.graph.builds).called(made.call))
        if site:
            routes = [replace(each, path=FACTORY if is_factory else None) for each in site.routes]
            yield replace(site, routes=routes)
