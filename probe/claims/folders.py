"""The drafts and ledgers in a folder."""

from dataclasses import dataclass, field
from pathlib import Path

from probe.claims.kinds import kind_of
from probe.project_files import list_files

_LEDGERS = ("claims.toml", "claims.json")
_TEMPLATES = (".j2", ".jinja", ".jinja2", ".liquid", ".njk", ".erb", ".hbs", ".tmpl")
# What is in these is a copy of a draft: it would be reported twice, and edited in vain.
_BUILT = {"_site", "_build", "build", "dist", "htmlcov"}
_CACHES = {".next", ".nuxt", ".output", ".docusaurus", ".svelte-kit", ".astro", ".quarto"}
_CACHES |= {".cache", ".jekyll-cache", ".tox", ".nox", ".venv", ".pytest_cache", ".mypy_cache"}


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    left_out: list[tuple[Path, str]] = field(default_factory=list)
    """What could be or hold a draft and was not read, each with the reason."""
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def listing(folder: Path) -> Listing:
    """Paths start as `folder` does. A folder that is named is read even if git ignores it."""
    top, found = folder.resolve(), Listing()

    def shown(path: str) -> Path:
        return folder / Path(path).relative_to(top)

    def enters(path: str) -> bool:
        name = Path(path).name
        if name in _BUILT:
            found.left_out.append((shown(path), "taken for build output; name it to check it"))
        return name not in _BUILT | _CACHES

    listed = list_files(top, _is_read, enters)
    found.files = sorted(shown(path) for path in listed.files if Path(path).is_file())
    found.left_out += [
        (shown(path), "a link to a folder; name it to check it")
        for path in listed.links
        if not Path(path).resolve().is_relative_to(top)
    ]
    found.left_out += [
        (shown(path), "tracked by git, but deleted or not checked out") for path in listed.absent
    ]
    found.errors = [f"{shown(path)}: {why}" for path, why in listed.unreadable.items()]
    found.notes = listed.notes
    return found


def _is_read(name: str) -> bool:
    """By its last suffix, so `post.md.bak` is not. Other TOML and JSON files are no ledgers."""
    path = Path(name.lower())
    path = path.with_suffix("") if path.suffix in _TEMPLATES else path
    is_draft = kind_of(Path(f"a{path.suffix}")) in ("markdown", "mdx", "html")
    return name.lower() in _LEDGERS or bool(path.suffix and is_draft)
