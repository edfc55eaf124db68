from sitemapsmith.web.client import Body  # MOVED

__all__ = ["Body"]
