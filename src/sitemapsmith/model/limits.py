"""These are the limits that the protocol and the search engines set for a file."""

from typing import NamedTuple

SITEMAP_NS = "http://www.sitemaps.org/schemas/sitemap/0.9"
EXTENSION_NS = {
    "xhtml": "http://www.w3.org/1999/xhtml",
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
}

ENTRY_POINT = "sitemap.xml"
STYLESHEET = "sitemap.css"
# What other tools call theirs.
_OTHER_NAMES = ("sitemap_index.xml", "sitemap-index.xml", "sitemap.xml.gz", "sitemap.txt")
USUAL_NAMES = (ENTRY_POINT, *_OTHER_NAMES)
MAX_URL_LENGTH = 2047
MAX_NEWS = 1000
MAX_IMAGES = 1000


class Limits(NamedTuple):
    urls: int
    bytes: int
    gzip: bool


PROFILES = {
    "default": Limits(50_000, 52_428_800, gzip=True),
    # Naver's guide says "under" both figures and does not mention gzip.
    "naver": Limits(49_999, 9_999_999, gzip=False),
}
AGENT = "sitemapsmith"  # our own robot's name
# A sitemap is for a search engine, so what may be listed is what that one may fetch. By profile.
SEARCH_ENGINES = {"default": "Googlebot", "naver": "Yeti"}
