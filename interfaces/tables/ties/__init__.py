"""What ties rows to one another: copies, a shared identifier, or time."""
