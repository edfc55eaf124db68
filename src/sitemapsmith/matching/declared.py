from sitemapsmith.matching.rows import add_declared_rows  # MOVED

__all__ = ["add_declared_rows"]
