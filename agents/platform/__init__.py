"""A server with its directory agent: private to one run, or standing."""
