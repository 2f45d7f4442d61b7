"""The questions that a fact can ask. `readings` is the way in."""
