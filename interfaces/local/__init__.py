"""Doing a run on the threads of this process, without agents."""
