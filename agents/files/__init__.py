"""Files that are locked, written whole, or mapped."""
