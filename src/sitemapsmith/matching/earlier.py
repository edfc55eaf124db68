from sitemapsmith.matching.rows import add_earlier_rows  # MOVED

__all__ = ["add_earlier_rows"]
