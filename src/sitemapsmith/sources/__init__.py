"""Anything that lists pages, as batches of rows for the pipeline."""
