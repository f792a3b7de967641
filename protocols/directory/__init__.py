"""The directory agent's decisions."""
