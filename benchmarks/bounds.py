"""How many bound-like defaults resolve: `python -m benchmarks.bounds VENV MODULE...`.

The truth comes from importing each module and making its classes, so this runs their code.
"""

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import click

from probe.discovery import vocabulary
from probe.model.facts import Symbol
from tests.locate import oracle
from tests.locate.support import Installed, read

_MOST_A_PACKAGE = 250


def _imported(venv: Path, module: str) -> dict[str, object]:
    script = Path(__file__).with_name("bounds_imported.py").absolute()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "defaults.json")
        python = ["unshare", "-n", str(venv.absolute() / "bin/python"), "-I", str(script)]
        command = [*python, str(output), vocabulary.HINT.pattern, module]
        subprocess.run(command, cwd=folder, env={"HOME": folder}, capture_output=True, check=True)
        found: dict[str, object] = json.loads(output.read_text())
    symbols = map(Symbol.parse, found)
    bounds = [str(each) for each in symbols if vocabulary.guess(each.parameter or each.path[-1])]
    chosen = Random(0).sample(sorted(bounds), min(len(bounds), _MOST_A_PACKAGE))
    return {symbol: found[symbol] for symbol in sorted(chosen)}


@click.command()
@click.argument("venv", type=click.Path(exists=True, path_type=Path))
@click.argument("modules", nargs=-1, required=True)
@click.option("--misses", is_flag=True, help="Also list what is unresolved.")
def main(venv: Path, modules: tuple[str, ...], misses: bool) -> None:
    tree = Installed(next(venv.glob("lib/*/site-packages")))
    total: Counter[str] = Counter()
    for module in modules:
        counts: Counter[str] = Counter()
        truth = _imported(venv, module)
        for symbol, expected in truth.items():
            reading = read(tree, symbol, sources=tree.sources, evidence=False)
            verdict = oracle.verdict(reading, expected)
            if verdict == "unresolved" and isinstance(expected, list):
                verdict = "sentinel or object"
            elif reading.sentinel and isinstance(expected, list):
                # Only the attribute of the same name can show what took its place.
                stored = truth.get(symbol.replace("(", ".").removesuffix(")"), reading.value)
                verdict = "sentinel, replaced" if stored == reading.value else "wrong"
            counts[verdict] += 1
            if verdict == "wrong" or (misses and verdict == "unresolved"):
                said = reading.reason or reading.value
                click.echo(f"  {verdict}: {symbol} is {expected}: {said} ({reading.line})")
        click.echo(f"{module}: {dict(counts)}")
        total += counts
    click.echo(f"In all: {dict(total)}")


main()
