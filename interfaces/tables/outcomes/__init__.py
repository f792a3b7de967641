"""Targets that take two columns: a time with its event, or a count with its exposure."""
