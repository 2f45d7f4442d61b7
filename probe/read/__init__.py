"""Targets in, readings out: joins fetching to locating. Every command goes through it."""
