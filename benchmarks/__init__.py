"""Ratios of probe's speed to that of other ways to do the same work. See docs/trust.md."""
