"""What ties rows to one another: copies, a shared label, or time."""
