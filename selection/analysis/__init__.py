"""What is said of finished searches."""
