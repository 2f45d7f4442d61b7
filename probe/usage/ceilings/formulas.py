"""An amount in words: its formula, and the tree of its terms."""

from probe.usage.amounts import ONE, Amount, Label, Monomial
from probe.usage.remarks import place
from probe.usage.results import Term

_LONGEST_FORMULA = 60


def formula(cost: Amount) -> str:
    if cost.gap:
        at = place(cost.gap.statement, cost.gap.statement.line) if cost.gap.statement else None
        return cost.gap.why + (f" ({at['file']}:{at['line']})" if at else "")
    if cost.number is None:
        return _polynomial(cost)
    for depth in (2, 1, 0):
        if len(found := _arithmetic(cost, depth, "")) <= _LONGEST_FORMULA:
            return found
    return str(cost.number)


def _arithmetic(cost: Amount, depth: int, around: str) -> str:
    """`depth` is how many products deep it is spelled out."""
    while len(cost.parts) == 1:
        cost = cost.parts[0]
    if not cost.parts or cost.operator == "max" or depth < 0:
        return str(cost.number)
    parts = [each for each in cost.parts if each.number != 1 or cost.operator == "+"] or [ONE]
    if all(each.number == 1 for each in parts):
        return str(cost.number)
    inner = cost.operator if parts[1:] else around
    found = f" {cost.operator} ".join(
        _arithmetic(e, depth - (cost.operator == "×"), inner) for e in parts
    )
    return f"({found})" if (around, cost.operator) == ("×", "+") else found


def _polynomial(cost: Amount) -> str:
    def spelled(names: Monomial, factor: int) -> str:
        return " × ".join([*[str(factor)] * (factor != 1 or not names), *names])

    in_order = sorted(cost.terms, key=lambda term: (len(term[0]), term[0]))
    return " + ".join(spelled(*term) for term in in_order)


def terms(cost: Amount, seen: set[Label]) -> tuple[Term, ...]:
    """The labelled parts nearest below it. What has been spelled out once is not again."""
    found: list[Term] = []
    for part in cost.parts:
        if (label := part.label) is None:
            found += terms(part, seen)
            continue
        is_new, said = label not in seen, formula(part)
        seen.add(label)
        if part.gap:
            said = f"{part.gap.kind}: {said}"
        elif part.number is not None and said != str(part.number):
            said = f"{part.number} = {said}"
        inner = terms(part, seen) if is_new else ()
        where = place(label.statement, label.line)
        found.append(Term(**where, what=label.what, formula=said, terms=inner))
    return tuple(found)
