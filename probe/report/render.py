"""A result, in the format that was asked for."""

from importlib import import_module

from probe.model.claims import Citation
from probe.model.encoding import document, dumps
from probe.model.results import Discovery, Failure, Result
from probe.report import markdown, views
from probe.report.blocks import Block, Paragraph, Span, view
from probe.report.escaping import json_safe
from probe.report.text import TextWriter


def render(
    result: Result, form: str, *, width: int = 80, colour: bool = False, explain: bool = False
) -> str:
    if form == "json":
        return as_json(document(result))
    if isinstance(result, Citation):
        return f"{result.sentence}\n"
    if isinstance(result, Discovery) and result.toml:
        # It holds only identifiers, and wrapping or escaping would break it.
        return f"```toml{result.toml}```\n" if form == "markdown" else result.toml
    if form == "markdown":
        # Markdown is pasted without stderr, and must not look complete when it is not.
        errors = [Paragraph([Span("Error", "bad"), f": {failure_text(e)}"]) for e in result.errors]
        return markdown.write([*blocks(result), *errors], explain=explain)
    return TextWriter(width, colour, explain).write(blocks(result))


def as_json(data: object) -> str:
    return json_safe(dumps(data))


def blocks(result: Result) -> list[Block]:
    # Only this result's views, as the others would import every model.
    import_module(f"{views.__name__}.{type(result).__module__.rpartition('.')[2]}")
    return view(result)


def failure_text(failure: Failure) -> str:
    if failure.package and failure.package not in failure.message:
        return f"{failure.package}: {failure.message}"
    return failure.message
