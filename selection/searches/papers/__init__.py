"""The searches of the two papers, as they were published."""
