"""An in-memory distribution, and one call that reads from it."""

from textwrap import dedent

from probe.locate.engine.outcomes import NeedsDependency
from probe.locate.engine.sources import Sources
from probe.locate.engine.world import World
from probe.locate.queries import readings
from probe.model.facts import BySymbol, Fact, Symbol


class Tree:
    def __init__(self, files, package="pkg", version="1.0"):
        """`files` maps paths to source; a bare source is `pkg/__init__.py`."""
        self.package, self.version = package, version
        self.paths = files if isinstance(files, dict) else {"pkg/__init__.py": files}
        self.folders = {p[:i] for p in self.paths for i, c in enumerate(p) if c == "/"}

    def stamp(self, path):
        return self.paths[path]

    def read(self, path):
        source = self.paths[path]
        return source if isinstance(source, bytes) else dedent(source).encode()


class Installed(Tree):
    """Everything in a site-packages folder, as one distribution."""

    def __init__(self, site):
        files = (path for path in site.rglob("*") if path.suffix in (".py", ".pyi", ".so", ".pyd"))
        super().__init__({path.relative_to(site).as_posix(): path for path in files})
        self.sources = Sources()

    def read(self, path):
        return self.paths[path].read_bytes()


def read(files, locator, *dependencies, sources=None, evidence=True):
    """Reads a symbol or a locator, as if every search for a further wheel found nothing."""
    if isinstance(locator, str):
        locator = BySymbol((Symbol.parse(locator),))
    trees = [files if isinstance(files, Tree) else Tree(files), *dependencies]
    searched = set()
    while True:
        world = World(trees, sources or Sources(), searched)
        world.wants_evidence = evidence
        try:
            return readings.read(Fact("fact", locator), world)
        except NeedsDependency as need:
            assert need.module not in searched
            searched.add(need.module)
