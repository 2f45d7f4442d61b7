"""Installing releases, and running programs against the bench."""
