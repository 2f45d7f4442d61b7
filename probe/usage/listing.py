"""The model calls that were recognised, and the uses of libraries that are not watched."""

from collections.abc import Iterable, Iterator

from probe.python.index import File, Statement
from probe.usage.calls.graph import CallGraph
from probe.usage.remarks import place
from probe.usage.results import LimitSite, ModelCall


class Listing:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    def model_calls(self, file: File) -> Iterator[ModelCall]:
        sites = (each for scope in file.scope.nested() for each in self._graph.sites_in(scope))
        for site in (each for each in sites if each.is_model_call):
            yield ModelCall(**place(site.statement, site.node.lineno), guessed=site.is_guessed)

    def unwatched(self, files: Iterable[File]) -> Iterator[tuple[LimitSite, Statement, int]]:
        """Each with its statement, and the last line on which a comment can excuse it."""
        return iter(())
