"""Bases, fields, attributes and the defaults of parameters."""
