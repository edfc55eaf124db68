"""The decisions: whether a URL is listed, what its links are, and what robots.txt allows."""
