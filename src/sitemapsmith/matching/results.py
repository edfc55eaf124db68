from sitemapsmith.matching.rows import (
    finished_rows,  # MOVED
    language_counts,  # MOVED
)

__all__ = ["finished_rows", "language_counts"]
