"""Which size to recommend: the loss of each on unseen rows, and the one rule."""
