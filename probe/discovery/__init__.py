"""`discover`: the bounds that no one has thought of watching."""
