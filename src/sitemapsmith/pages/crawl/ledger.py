from sitemapsmith.pages.crawl.state import open_crawl_state as open_ledger  # MOVED

__all__ = ["open_ledger"]
