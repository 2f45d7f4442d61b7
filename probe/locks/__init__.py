"""Lock files to pins. Nothing that a lock names is fetched, expanded or run."""

# In place of the new version of a package that has left the lock.
NOT_LOCKED = "(not locked)"
