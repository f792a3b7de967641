"""What the `skerry` command exits with."""

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
