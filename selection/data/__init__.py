"""The table, its splits, the settings, and the problem that they make."""
