"""Source tree + fact -> reading, with no network, no disk, and nothing run.

It follows:

- Imports: relative, aliased and star imports, `__all__`, those under `try`, and those of a declared
  dependency. A lazy `__getattr__`, `TYPE_CHECKING` and `.pyi` files tell where a name comes from,
  and never its value.
- Order: rebinding, `del`, `+=`, and branches whose test is constant.
- Classes: inheritance, class constants, and what a constructor, its helpers or a setter store,
  also from a constant table. Fields of dataclasses, pydantic, attrs and `NamedTuple`.
- Parameters: overloads, `**kwargs` that are read or handed on, and `functools.partial`.
- Expressions: arithmetic, comparisons, sentinels, casts, constant tables, small functions,
  `Enum.MEMBER.value`, `timedelta`, settings objects, and an environment variable's fallback.

It refuses a value that depends on the host, the clock, a loop, an undecidable branch or the order
of an import cycle; an object; compiled code, classes that a function makes, and defaults from the
standard library; and whatever `engine.guards` finds that other code may change.

The standard `ast` reads the code: it is Python's own grammar, and refuses a file that it does not
understand. ast-grep never refuses one, and builds some expression trees wrongly, so it only matches
the rules of pattern facts and blanks out newer syntax.
"""
