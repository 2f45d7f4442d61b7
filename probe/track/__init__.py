"""Snapshots, histories, and what changed between two sets of readings."""
