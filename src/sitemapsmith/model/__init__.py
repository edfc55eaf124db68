"""These are the types that every layer shares. They do no input or output, and need no Polars."""
