from sitemapsmith.web.client import fetch_robots  # MOVED

__all__ = ["fetch_robots"]
