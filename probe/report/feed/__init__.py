"""Snapshots and histories, as the files of a feed."""
