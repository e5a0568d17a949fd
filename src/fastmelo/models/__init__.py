"""The estimators, what they share, and their file format."""
