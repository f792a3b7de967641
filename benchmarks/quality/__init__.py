"""How good and how honest the answers are."""
