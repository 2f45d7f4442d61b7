"""The drafts and ledgers in a folder."""

from pathlib import Path

from probe.claims.kinds import kind_of
from probe.claims.results import Checked, Unjudged
from probe.model.results import Failure
from probe.project_files import list_files

_LEDGERS = ("claims.toml", "claims.json")
_TEMPLATES = (".j2", ".jinja", ".jinja2", ".liquid", ".njk", ".erb", ".hbs", ".tmpl")
# What is in these is a copy of a draft: it would be reported twice, and edited in vain.
_BUILT = {"_site", "_build", "build", "dist", "htmlcov"}
_CACHES = {".next", ".nuxt", ".output", ".docusaurus", ".svelte-kit", ".astro", ".quarto"}
_CACHES |= {".cache", ".jekyll-cache", ".tox", ".nox", ".venv", ".pytest_cache", ".mypy_cache"}


def listing(folder: Path) -> tuple[list[Path], Checked]:
    """The files to check, and a result that tells what could be or hold a draft and was not read.

    Paths start as `folder` does. A folder that is named is read even if git ignores it.
    """
    top, left_out = folder.resolve(), {}

    def shown(path: str) -> Path:
        return folder / Path(path).relative_to(top)

    def enters(path: str) -> bool:
        name = Path(path).name
        if name in _BUILT:
            left_out[path] = "taken for build output; name it to check it"
        return name not in _BUILT | _CACHES

    found = list_files(top, _is_read, enters)
    outward = (path for path in found.links if not Path(path).resolve().is_relative_to(top))
    left_out |= dict.fromkeys(outward, "a link to a folder; name it to check it")
    left_out |= dict.fromkeys(found.absent, "tracked by git, but deleted or not checked out")
    errors = (Failure(None, f"{shown(path)}: {why}") for path, why in found.unreadable.items())
    skipped = (Unjudged(str(shown(path)), None, why) for path, why in left_out.items())
    unread = Checked(skipped=tuple(skipped), errors=tuple(errors), notes=tuple(found.notes))
    return sorted(shown(path) for path in found.files if Path(path).is_file()), unread


def _is_read(name: str) -> bool:
    """By its last suffix, so `post.md.bak` is not. Other TOML and JSON files are no ledgers."""
    path = Path(name.lower())
    path = path.with_suffix("") if path.suffix in _TEMPLATES else path
    is_draft = kind_of(Path(f"a{path.suffix}")) in ("markdown", "mdx", "html")
    return name.lower() in _LEDGERS or bool(path.suffix and is_draft)
