"""Code that may change a value after it is written.

A value is refused if code that may run on import, or while an instance is made, stores that name or
a computed one into what may be its module, class or instance. Only `if __name__ == "__main__"`,
`TYPE_CHECKING` and a branch for Emscripten are taken not to run. A search that reaches a limit
refuses too.

Not seen: a callee, decorator or base whose source cannot be followed, unless it is given the name;
a method that is replaced from outside its class; a module that is imported under a computed name;
a store by a getter, by another attribute's descriptor, or by a callback that a constructor only
hands on; and a file whose text gives no sign of the store, which is searched and not parsed.
"""
