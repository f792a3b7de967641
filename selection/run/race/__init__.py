"""The race of learners that opens a search."""
