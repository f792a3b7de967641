"""What is due in a run, and how it is done."""
