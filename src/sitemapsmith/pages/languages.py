from sitemapsmith.pages.suggestions import LOOKS_LIKE_LANGUAGES  # MOVED

__all__ = ["LOOKS_LIKE_LANGUAGES"]
