"""Kernel ridge regression with a Gaussian kernel."""
