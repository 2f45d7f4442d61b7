"""The model calls that were recognised, and the uses of libraries that are not watched."""

import ast
import re
from collections.abc import Iterable, Iterator

from probe.python.index import Binding, File, Statement
from probe.python.syntax import dotted_name, end, last_name
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.calls.hidden import is_hidden
from probe.usage.libraries import lists, package_of, unwatched_agent
from probe.usage.project.files import ProjectFile
from probe.usage.project.values import At, External
from probe.usage.remarks import place
from probe.usage.results import LimitSite, ModelCall

Unwatched = tuple[LimitSite, Statement, int]
"""A site with its statement, and the last line on which a comment can excuse it."""


class Listing:
    def __init__(self, graph: CallGraph) -> None:
        self._graph, self._project = graph, graph.reader.project

    def model_calls(self, file: File) -> Iterator[ModelCall]:
        for site in (each for each in self._sites(file) if each.is_model_call):
            guessed = site.is_guessed or bool(site.doubt)
            yield ModelCall(**place(site.statement, site.node.lineno), guessed=guessed)

    def unwatched(self, files: Iterable[ProjectFile]) -> Iterator[Unwatched]:
        """The runs of agents whose limits are not read, or else an import that led to no call."""
        # One that exhausted the analysis is reported as skipped, and would do so again.
        files = [each for each in files if not each.problems]
        for site in (each for file in files for each in self._sites(file)):
            agent = unwatched_agent(*site.names) if site.is_model_call else None
            if agent and not site.is_watched:
                package, _, limit = agent
                why = f"probe does not read the limits of {package}, such as {limit}"
                fix = f"once {limit} is set, say so in a `# probe: ignore` comment"
                remark = _unknown(site.statement, site.node.lineno, package, limit, why, fix)
                yield remark, site.statement, end(site.node)[0]
        own = [each for each in files if each not in self._project.tests]
        yield from self._hidden(own)
        yield from self._without_calls(own)

    def _hidden(self, files: list[ProjectFile]) -> Iterator[Unwatched]:
        """Any loop may run an `__add__` or a `__str__`, and is not seen to."""
        for method in filter(is_hidden, (each for file in files for each in file.scope.nested())):
            call = self._graph.function_model_call(method)
            if method.definition and call and not call.doubt:
                package = next(filter(None, map(package_of, call.names)), "")
                why = f"`{method.name}` reaches a model, and what runs it is not followed"
                fix = "call the model from a method that has a name of its own"
                remark = _unknown(method.definition, method.line, package, method.name, why, fix)
                yield remark, method.definition, method.line

    def _without_calls(self, files: list[ProjectFile]) -> Iterator[Unwatched]:
        if any(map(self._is_recognised, files)) or not (found := self._unexplained(files)):
            return
        others = (each for each in self._project.files.values() if each not in self._project.tests)
        # Those that name a model's library are the likeliest, and spare parsing the rest.
        likely = sorted(others, key=lambda each: not lists("packages", *each.words))
        if not any(map(self._is_recognised, likely)):
            statement, package = found
            why = f"{package} is imported, and no call of a model was recognised in the project"
            fix = "name the calls that reach a model in `model-calls` under [tool.probe]"
            remark = _unknown(statement, statement.line, package, "model-calls", why, fix)
            yield remark, statement, end(statement.node)[0]

    def _sites(self, file: File) -> Iterator[CallSite]:
        return (each for scope in file.scope.nested() for each in self._graph.sites_in(scope))

    def _is_recognised(self, file: File) -> bool:
        """Whether it has a model call, or makes an agent whose limit is read."""
        sites = list(self._sites(file))
        if any(each.is_model_call and not each.doubt for each in sites):
            return True
        deferred = self._graph.reader.calls.deferred
        calls = (deferred(each.node, At(each.statement)) or each.invocations for each in sites)
        return bool(self._graph.frameworks.sites(calls))

    def _unexplained(self, files: list[ProjectFile]) -> tuple[Statement, str] | None:
        """The first import of a model's library that is not seen to serve only what needs none.

        `OpenAI` is explained by `OpenAI().embeddings.create`, if nothing else of it is used.
        """
        imports = [each for file in files for each in self._imports(file)]
        used = {name for file in files for site in self._sites(file) for name in site.names}
        used |= {name for binding, whole in imports for name in _attributes(binding, whole)}
        used = {each for each in used if package_of(each)} | {name for _, name in imports}
        modelless = {each for each in used if lists("modelless", each)}
        left = {
            each
            for each in used - modelless
            if not any(re.match(rf"{re.escape(each)}\b", other) for other in modelless)
        }
        for binding, name in imports:
            if any(each.startswith(name) for each in left):
                return binding.statement, package_of(name)
        return None

    def _imports(self, file: File) -> Iterator[tuple[Binding, str]]:
        for statement in self._project.mentioning("import", file):
            tests = (each.node.test for each in statement.around if isinstance(each.node, ast.If))
            if "TYPE_CHECKING" in map(last_name, tests):
                continue
            for binding in (each for each in statement.bindings if each.alias):
                for value in self._graph.reader.local.names.bound(binding, None):
                    if isinstance(value, External) and binding.alias:
                        is_plain = isinstance(statement.node, ast.Import)
                        name = binding.alias.name if is_plain else value.name.removesuffix(".*")
                        yield from [(binding, name)] if package_of(name) else ()


def _attributes(imported: Binding, name: str) -> Iterator[str]:
    """What its file reads of an import, in annotations too: `openai.types.Model`."""
    word = dotted_name(imported.target)
    prefix = word if name.startswith(f"{word}.") else name
    for node in ast.walk(imported.statement.scope.file.tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            first, _, rest = dotted_name(node).partition(".")
            yield from [f"{prefix}.{rest}"] if first == word else ()


def _unknown(at: Statement, line: int, package: str, fact: str, why: str, fix: str) -> LimitSite:
    return LimitSite(
        **place(at, line),
        package=package,
        version=None,
        fact=fact,
        bound="unknown",
        value=None,
        calls=None,
        finding=False,
        reason=why,
        rule="unknown-limit",
        fix=fix,
    )
