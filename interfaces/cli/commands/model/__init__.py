"""The commands that use a run's model, or one that was exported."""
