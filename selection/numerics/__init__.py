"""Vectors and matrices whose sums run in one fixed order, on any machine."""
