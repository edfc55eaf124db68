"""What an address holds. Feeds that a script writes often have no telling name or type."""

import re
from enum import Enum, auto
from typing import IO

from sitemapsmith.model.batch import Document
from sitemapsmith.xml.bytestream import StopReadingError, inflated

_START_BYTES = 1 << 16
_ROOT = re.compile(
    rb"(?i)<(?:(?P<sitemap>(?:\w+:)?(?:urlset|sitemapindex|rss|feed))|html|head|body|!doctype)[\s>]"
)
_URL_A_LINE = re.compile(rb"(?i)(?:\s|#.*\n)*+(?:https?://|/|www\.)")
_HEADER_OR_JSON = re.compile(rb"[^<\n]*[\t,;|][^<\n]*\n|[^<\n]*\t[^<\n]*\Z|\{|\[")


class Content(Enum):
    PAGE = auto()
    SITEMAP = auto()
    ROWS = auto()
    BINARY = auto()


def content_of(body: IO[bytes], content_type: str) -> Content:
    try:
        start = next(inflated(body, Document(""), lambda _: None))[:_START_BYTES]
    except StopReadingError:
        return Content.SITEMAP  # whose reader says what is wrong with it
    finally:
        body.seek(0)
    if start.startswith((b"PK\3\4", b"PAR1", b"\xd0\xcf\x11\xe0")):
        return Content.BINARY
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    root, says_html = _ROOT.search(start), "html" in content_type.lower()
    if _URL_A_LINE.match(start):
        return Content.SITEMAP
    if _HEADER_OR_JSON.match(start) and not root:
        return Content.ROWS
    if root:
        return Content.SITEMAP if root["sitemap"] else Content.PAGE
    if says_html:
        return Content.PAGE
    return Content.ROWS if start and not start.startswith(b"<") else Content.SITEMAP
