"""Survival times and counts, against their peers and against the truth."""
