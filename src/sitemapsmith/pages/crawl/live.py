from sitemapsmith.pages.crawl.source import (
    own_pages,  # MOVED
    served_pages,  # MOVED
)

__all__ = ["own_pages", "served_pages"]
