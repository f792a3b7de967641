"""Linear models: discriminants and ridge regression to compare subsets, and logistic regression to hand over."""
