"""How people and programs reach Skerry. This part may import all the others."""
