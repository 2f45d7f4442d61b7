"""What names and expressions stand for.

These modules call each other in cycles, as Python's own rules do: a name is bound by an
expression, which uses names. So they import each other as modules.
"""
