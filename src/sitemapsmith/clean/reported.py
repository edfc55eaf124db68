"""What an export reports of a page: its status, its type, and whether it can be indexed."""

import re
from http import HTTPStatus
from typing import NamedTuple

from sitemapsmith.clean.documents import is_document_type
from sitemapsmith.model.facts import NOT_HTML, PASSING_STATUSES, Observation

MEDIA_TYPE = re.compile(r"(?i)\s*(?:text|image|application|font|audio|video|binary)/[\w.+-]+")
DELETED = "deleted"

_STATUS = re.compile(r"(?i)\s*(?:http\s*)?(\d{3}|0)(?:\.0)?(?:\s|$)")
_STATUSES = {status.value for status in HTTPStatus if status >= 200} | {*range(520, 531)}
_NO = re.compile(r"(?im)^\s*(?:non|not|nicht|no|n|x|false|falso|faux|0|아니[오요]|불가능?)\b|불가")
_YES = re.compile(r"(?im)^\s*(?:yes|y|o|true|1|예|noindex)\s*$")
# A crawler's own words for a type. They count only beside a status, as a CMS uses them for pages.
_FILE_WORDS = ("image", "css", "javascript", "script", "stylesheet", "font", "pdf", "xml", "json")
# WordPress keeps these among its posts.
_INTERNAL_POST_TYPE = re.compile(
    r"attachment|revision|nav_menu_item|custom_css|customize_changeset|oembed_cache|user_request"
    r"|product_variation|elementor_library|(?:wp|acf|shop|wpcf7)[_-].+"
)


class Reported(NamedTuple):
    """A row's cells. Where a table has several columns of a kind, each is a line."""

    status: str = ""
    content_type: str = ""
    indexable: str = ""
    noindex: str = ""
    robots: str = ""
    post_status: str = ""
    post_type: str = ""
    canonical: str = ""  # only if it is another page


def http_status(cell: str) -> int | None:
    """0 is a crawler's way to say that there was no answer."""
    found = _STATUS.match(cell)
    return int(found[1]) if found and int(found[1]) in (0, *_STATUSES) else None


def observation_of(row: Reported, lists_documents: bool) -> Observation:
    seen, words = _by_status(http_status(row.status)), row.indexable.lower()
    post_status, post_type = row.post_status.strip().lower(), row.post_type.strip()
    not_a_page = NOT_HTML if _is_a_file(row, lists_documents) else None
    if _INTERNAL_POST_TYPE.fullmatch(post_type):
        not_a_page, post_status = f"a WordPress {post_type}", ""
    is_published = post_status in ("", "publish", "published")
    has_noindex = re.search(r"(?i)\bno-?index\b", f"{words} {row.robots}")
    is_copy = row.canonical or "canoni" in words
    return seen._replace(
        is_blocked="robots.txt" in words or "disallow" in words,
        redirect=seen.redirect or ("its row says that it redirects" if "redir" in words else None),
        noindex=bool(has_noindex or _YES.search(row.noindex)),
        not_a_page=not_a_page,
        unpublished=None if is_published else post_status,
        canonical="another URL" if is_copy else None,
        is_unindexable=bool(_NO.search(row.indexable)),
    )


def _by_status(status: int | None) -> Observation:
    if status in (None, 200, 304):
        return Observation()
    if not status or status < 300 or status >= 500 or status in PASSING_STATUSES:
        return Observation(outage=f"HTTP {status}" if status else "it gave the crawler no answer")
    text = f"HTTP {status}"
    return Observation(redirect=text) if status < 400 else Observation(broken=text)


def _is_a_file(row: Reported, lists_documents: bool) -> bool:
    kind = row.content_type.strip().lower()
    is_known = MEDIA_TYPE.match(kind) or (row.status and kind in _FILE_WORDS)
    return (
        bool(is_known) and "html" not in kind and not (lists_documents and is_document_type(kind))
    )
