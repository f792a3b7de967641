"""Every feature that is related to the target, alone or with one other, and how sure that is."""
