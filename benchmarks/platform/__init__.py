"""What agents and the monitor cost."""
