"""One result, several formats."""
