"""Releases in, readings out: every command goes through it. Also `show` and `get`."""
