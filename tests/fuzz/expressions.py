"""The evaluator gives Python's own value and type, or says that it is unresolved."""

import ast
import math
import re
import warnings

from probe import limits
from tests.fuzz.choices import Choices
from tests.locate.support import read

ATOMS = [
    *["1", "0", "2", "7", "25", "-1", "255", "257", "10_007", "0x1f", "(2**255)", "(10**30)"],
    *["0.5", "-0.0", "1.0", "2.5", "1e308", "1e999", "5e-324", "math.inf", "math.pi", "1j"],
    *["True", "False", "None", "''", "'a'", "'12'", "' É '", "'nan'", "'%s'", "'\\ud800'", "b'a'"],
    *["N", "NAN", "ROW", "TABLE", "()", "{}", "...", "int", "str", "(1 // 0)"],
]
BINARY = [*"+-*/%&|^<>", "//", "**", "<<", ">>", "==", "!=", "<=", ">=", "and", "or", "in", "is"]
FORMS = [
    *(f"(@ {op} @)" for op in [*BINARY, "not in", "is not"]),
    *(f"@ {op} @" for op in BINARY),
    *["(-@)", "(+@)", "(~@)", "(not @)", "(@ if @ else @)", "(@ < @ <= @)", "(@ # é\n)"],
    *["(@, @)", "[@]", "{@, @}", "{@: @, @: @}", "{**@, @: @}", "dict(a=@)", "(@)[@]"],
    *["(@, @)[@]", "{@: @, @: @}[@]", "{@: @}.get(@, @)", "(@).get(@)", "(@ in (@, @))"],
    *(f"{name}(@)" for name in ["int", "float", "str", "bool", "abs", "len", "round"]),
    *(f"{name}(@, @)" for name in ["int", "min", "max", "round", "pow", "isinstance"]),
    *["math.ceil(@)", "math.floor(@)", "(@).lower()", "(@).strip(@)", "(@).startswith(@)"],
    *['f"{ @ }"', 'f"a{ @ !r}"', 'f"{ @ :>3}"', 'f"{ @ =}"'],
]
PRELUDE = "import math\nN = 3\nNAN = float('nan')\nROW = (1, NAN)\nTABLE = {1: 2, 'a': None}\n"


class TooLarge(Exception):
    """Python itself would not finish."""


def _expression(choices, depth):
    if not depth or not choices.below(5):
        return choices.pick(ATOMS)
    first, *rest = choices.pick(FORMS).split("@")
    return first + "".join(_expression(choices, depth - 1) + part for part in rest)


def _guarded(kind, left, right):
    if kind == "Mult":
        for row, times in ((left, right), (right, left)):
            if hasattr(row, "__len__") and isinstance(times, int) and len(row) * times > 10**6:
                raise TooLarge
    elif isinstance(left, int) and isinstance(right, int):
        bits = right * (left.bit_length() - 1) if kind == "Pow" else right * bool(left)
        if left and bits > 10**5:
            raise TooLarge
    return left * right if kind == "Mult" else left**right if kind == "Pow" else left << right


def _round(number, *digits):
    if isinstance(number, int) and digits and isinstance(digits[0], int) and digits[0] < -(10**5):
        return 0
    return round(number, *digits)


class _Guard(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if not isinstance(node.op, ast.Mult | ast.Pow | ast.LShift):
            return node
        arguments = [ast.Constant(type(node.op).__name__), node.left, node.right]
        return ast.Call(ast.Name("guarded", ast.Load()), arguments, [])


def _python(source):
    scope = {"guarded": _guarded, "round": _round, "pow": lambda *two: _guarded("Pow", *two)}
    with warnings.catch_warnings(action="ignore"):
        tree = ast.fix_missing_locations(_Guard().visit(ast.parse(source)))
        exec(compile(tree, "generated", "exec"), scope)
    return scope["X"]


def expressions(data):
    choices = Choices(data)
    text = _expression(choices, 1 + choices.below(3))
    source = f"{PRELUDE}X = {text}\n"
    reading = read({"pkg/__init__.py": source.encode()}, "pkg.X")
    assert reading.status != "absent", text
    if reading.status == "unresolved":
        return
    value = reading.value
    assert len(str(value)) <= limits.STRING_LENGTH, text
    assert not isinstance(value, float) or math.isfinite(value), text
    try:
        expected = _python(source)
    except Exception:
        # The evaluator does not look at the parts of a table that it has no need of.
        assert re.search(r"[,\[{]|dict", text), text
        return
    assert repr(value) == repr(expected), text
