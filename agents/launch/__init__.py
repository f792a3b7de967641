"""Starting the processes of agents."""
