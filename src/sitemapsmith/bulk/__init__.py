"""Working on many rows at once with Polars, in memory that does not grow with the input."""
