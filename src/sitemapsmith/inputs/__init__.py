"""This package opens whatever a caller names as a source, and gives its rows as batches."""
