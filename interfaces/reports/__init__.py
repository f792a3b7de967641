"""A run's report, and the sentences that the terminal shares with it."""
