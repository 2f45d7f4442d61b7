"""Lock files to pins. Nothing that a lock names is fetched, expanded or run."""
