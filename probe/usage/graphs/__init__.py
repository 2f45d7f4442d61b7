"""The graphs that frameworks run: their nodes and edges, and whether they end."""
