"""What follows the last epoch: the front and the choice, their test, and the model to hand over."""
