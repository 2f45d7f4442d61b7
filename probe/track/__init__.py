"""Snapshots, and what changed between two sets of readings."""
