"""The commands that start a standing platform."""
