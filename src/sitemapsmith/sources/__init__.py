"""This package reads tables, records, queries and sitemaps, and yields their rows as batches."""
