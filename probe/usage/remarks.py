"""Sites and cycles as a scan reports them: placed, and held against the project's exceptions."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from probe.python.index import Statement
from probe.python.syntax import Definition, For, FunctionDef, last_name, start
from probe.report.phrases import count
from probe.usage.cycles.finding import FoundCycle
from probe.usage.ignores import Excuses
from probe.usage.options import ScanOptions
from probe.usage.paths import shown
from probe.usage.project.files import file_of
from probe.usage.results import DOUBTS, CodePlace, Entry, LimitSite, ModelCycle, Rule, Step
from probe.usage.sites.limits import Limit
from probe.usage.sites.routes import FoundSite

R = TypeVar("R", LimitSite, ModelCycle, Entry)

_RULES: dict[str, Rule] = {"uncovered": "uncovered-cycle", "unclear": "unclear-cycle"}
_COUNTERS = {"range", "trange", "count", "Retrying", "AsyncRetrying"}
_SUBJECTS = {
    "loop": "this loop",
    "recursion": "this recursion",
    "decorator": "this retry",
    "graph": "this graph",
    "delegation": "this delegation",
}


def place(statement: Statement, line: int) -> dict[str, Any]:
    saved, cell = file_of(statement).place(line)
    return {"file": shown(statement.scope.file.path), "line": saved, "cell": cell}


class Remarker:
    def __init__(self, options: ScanOptions, note: Callable[[str], None]) -> None:
        self._options, self._note = options, note
        self._excuses = Excuses()

    def site(self, site: FoundSite, limit: Limit) -> LimitSite:
        remark = LimitSite(
            **place(site.statement, site.call.lineno),
            package=site.target.name,
            version=limit.version or None,
            fact=site.fact.id,
            bound=limit.bound,
            value=None if limit.bound == "unknown" else limit.value,
            calls=limit.calls,
            unit=limit.unit,
            env=limit.env,
            locked=limit.is_locked,
            finding=False,
            reason=limit.reason,
            rule=limit.rule,
            fix=self._advice(site.use.write) if limit.rule and limit.rule not in DOUBTS else None,
        )
        return self.decided(remark, site.statement, site.call.end_lineno or site.call.lineno)

    def _advice(self, example: str | None) -> str:
        if not example:
            return "count the model calls yourself"
        if not (most := self._options.max_calls):
            return f"write `{example}`"
        # The example's own number may be above the project's budget.
        general = re.sub(r"\b\d+\b", "N", example)
        return f"write `{general}`, with a limit that allows at most {count(most, 'model call')}"

    def cycle(self, cycle: FoundCycle) -> ModelCycle:
        statement, judgement = cycle.statement, cycle.judgement
        reason = judgement.reason
        if judgement.verdict == "uncovered":
            reason = f"{_SUBJECTS[cycle.kind]} can run on: {reason}"
        elif cycle.calls:
            passes = judgement.passes
            each, rest = divmod(cycle.calls, passes) if passes and passes > 1 else (1, 0)
            product = (
                f"{count(passes or 0, 'pass')} of {each}, so " if each > 1 and not rest else ""
            )
            reason += f": {product}at most {count(cycle.calls, 'model call')}"
        path = tuple(Step(**place(step, step.line), what=what) for step, what in cycle.path)
        remark = ModelCycle(
            **place(statement, cycle.line),
            kind=cycle.kind,
            verdict=judgement.verdict,
            call=CodePlace(**place(cycle.model_call.statement, cycle.model_call.node.lineno)),
            calls=cycle.calls,
            per_item=judgement.verdict == "covered"
            and not cycle.calls
            and _is_over_data(statement),
            path=path if self._options.explain else None,
            finding=False,
            reason=reason,
            rule=cycle.rule or _RULES.get(judgement.verdict),
            fix=judgement.fix,
        )
        return self.decided(remark, statement, _end_of_head(statement))

    def entry(self, found: Entry, statement: Statement) -> Entry:
        """The default of `max_calls` does not hold a ceiling: only one that is given does."""
        most = self._options.max_calls
        is_over = most is not None and (found.calls is None or found.calls > most)
        rule: Rule | None = "high-ceiling" if is_over or self._options.baseline else None
        held = self.decided(replace(found, rule=rule), statement, _end_of_head(statement))
        # The baseline is compared later, and needs to know whether a rise is excused.
        return held if is_over else replace(held, rule=None, finding=False)

    def decided(self, remark: R, statement: Statement, last: int) -> R:
        remark = replace(remark, name=remark.name or _qualified_name(statement))
        if (rule := remark.rule) is None:
            return remark
        if rule in self._options.ignore:
            return replace(remark, ignored="[tool.probe] ignores this rule")
        first, code = start(statement.node)[0], file_of(statement)
        for excuse in self._excuses.find(code, first, last):
            if excuse.covers(rule):
                return replace(remark, ignored=excuse.reason)
            if excuse.flaw:
                where = f"{remark.file}:{code.place(excuse.line)[0]}"
                self._note(f'{where}: "probe: ignore" {excuse.flaw}, so it does not count')
        return replace(remark, finding=self._options.strict or remark.is_certain)


def _qualified_name(statement: Statement) -> str:
    """That of what the statement defines, or else of what it is in."""
    names = [statement.node.name] if isinstance(statement.node, Definition) else []
    scope = statement.scope
    while scope.parent:
        names.append(scope.name)
        scope = scope.parent
    return ".".join(reversed(names)) or "<module>"


def _is_over_data(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, For) and not (
        isinstance(node.iter, ast.Call) and last_name(node.iter) in _COUNTERS
    )


def _end_of_head(statement: Statement) -> int:
    """The last line of a `while`, `for` or `def`, before its body."""
    node = statement.node
    signature = [node.returns, *ast.walk(node.args)] if isinstance(node, FunctionDef) else []
    parts = (
        each for each in (*statement.nodes, *signature) if isinstance(each, ast.expr | ast.arg)
    )
    return max([statement.line, *(each.end_lineno or 0 for each in parts)])
