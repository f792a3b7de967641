"""From a file or a data frame to a problem, and back to a file."""
