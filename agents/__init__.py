"""The island, filter and directory agents, and the processes that they live in."""
