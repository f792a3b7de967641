"""Every feature that is related to the target, alone or with others, and how sure that is."""
