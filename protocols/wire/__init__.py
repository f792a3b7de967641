"""What travels between agents, and its limits."""
