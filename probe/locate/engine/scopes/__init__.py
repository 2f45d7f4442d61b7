"""What a name is bound to, in a module, a class body or a function."""
