"""Every property by name. Each takes bytes, and raises if it does not hold for them."""

from tests.fuzz.expressions import expressions
from tests.fuzz.markers import fixes, markers, numbers
from tests.fuzz.requirements import passwords, requirements
from tests.fuzz.symbols import symbols

PROPERTIES = {
    each.__name__: each
    for each in (symbols, markers, numbers, fixes, requirements, passwords, expressions)
}
