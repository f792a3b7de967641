"""What follows the last epoch: the front, its test on unseen rows, and what each feature is worth there."""
