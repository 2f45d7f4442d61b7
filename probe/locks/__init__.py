"""`pinned`: the bounds at a project's locked versions. Nothing that a lock names is run."""
