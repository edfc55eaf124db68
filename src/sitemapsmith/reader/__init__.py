"""Sitemap bytes to entries and faults, and the walk through an index."""
