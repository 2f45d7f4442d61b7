"""What a file is read as, by its name."""

from pathlib import Path
from typing import Literal

from probe.claims.drafts import Syntax

Kind = Syntax | Literal["toml", "json", "unreadable"]

_SUFFIXES: dict[Kind, str] = {
    "markdown": "md markdown mdown mdwn mkd mkdn qmd rmd mdoc svx txt text",
    "mdx": "mdx",
    "html": "html htm xhtml shtml vue svelte astro",
    "toml": "toml",
    "json": "json",
    # Their comments, code and escapes are not Markdown's, so a marker could be misread or missed.
    "unreadable": "doc docx odt rtf pages pdf epub ppt pptx odp xls xlsx ods csv tsv "
    "rst rest adoc asciidoc org tex latex typ textile wiki ipynb yaml yml jsonl json5 jsonc "
    "ini cfg py js jsx ts tsx zip gz png jpg jpeg gif",
}
_KINDS = {f".{suffix}": kind for kind, names in _SUFFIXES.items() for suffix in names.split()}


def kind_of(path: Path) -> Kind | None:
    """By the last suffix that is known, so `page.html.j2` is HTML. No suffix means Markdown."""
    known = [_KINDS[suffix] for suffix in map(str.lower, path.suffixes) if suffix in _KINDS]
    return known[-1] if known else None if path.suffix else "markdown"
