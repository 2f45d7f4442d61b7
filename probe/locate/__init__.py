"""Source tree + fact -> reading, with no network, no disk, and nothing run.

The modules call each other in cycles, as Python's own rules do: a name is bound by an expression,
which uses names. They import each other as modules, and `readings` is the way in.
"""
