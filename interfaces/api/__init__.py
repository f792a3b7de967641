"""The scikit-learn classes and the functions that `skerry` exports."""
