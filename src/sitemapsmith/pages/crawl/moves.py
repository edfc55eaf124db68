from sitemapsmith.pages.crawl.source import Moves  # MOVED

__all__ = ["Moves"]
