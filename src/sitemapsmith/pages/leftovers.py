"""The HTML files of a built site that are no pages."""

import os
import re
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.model.facts import ERROR_PAGE
from sitemapsmith.pages.addresses import stem_and_ending

SHELL_NAME = re.compile(
    r"(?i)(?:^|/)_*(?:app|shell|spa|fallback|index\.csr)[\w-]*(?:/index)?\.html$"
)

_ERROR_NAMES = {"400", "401", "403", "404", "410", "500", "502", "503", "504", "50x", "_not-found"}
_ERROR_TITLE = re.compile(r"(?i)^\s*(?:404\b|$)|not found|찾을 수|見つかり")
_VERIFICATION_NAME = re.compile(
    r"(?:google|naver|yandex_)[0-9a-f]{12,}\.html|baidu_verify_.+|pinterest-[0-9a-f]{5}\.html"
)
_VERIFICATION_TEXT = re.compile(rb"\W*(?:google|naver)-site-verification:")
_ROUTE = re.compile(r"(?:^|/)\[{1,2}(?:\.\.\.)?\w+\]{1,2}(?:/|\.html$)", re.ASCII)
_CONTENT_SIGNS = (b"<a ", b"<p>", b"<h1", b"<img")


def other_purpose(name: str, title: str, data: bytes) -> str | None:
    has_such_name = _VERIFICATION_NAME.fullmatch(name.rpartition("/")[2])
    if has_such_name or _VERIFICATION_TEXT.match(data, 0, 99):
        return "a search engine's verification file"
    if data.startswith(b"{%") or _ROUTE.search(name):
        return "a template"
    if name == "200.html":
        return "the page that a host serves for any address"
    *folders, last = stem_and_ending(quote(os.fsencode(f"/{name}")))[0].split("/")
    if last.partition(".")[0] not in _ERROR_NAMES:
        return None
    # /products/404 and /page/500/ are pages like their neighbours.
    is_on_top = all(f in ("", "error", "errors") or language_of_folder(f) for f in folders)
    return ERROR_PAGE if is_on_top or (last == "404" and _ERROR_TITLE.search(title)) else None


def is_empty_shell(data: bytes) -> bool:
    """It shows nothing until its scripts have run."""
    if any(sign in data for sign in _CONTENT_SIGNS) or b"<script" not in data:
        return False
    tree = LexborHTMLParser(data, scripting=True)
    tree.strip_tags(["script", "style", "noscript", "template"], recursive=True)
    has_media = tree.css_first("img, iframe, frame, video, canvas, embed, object, form")
    has_mount = tree.css_first("body [id], app-root") is not None
    return has_mount and not has_media and not (tree.body and tree.body.text(strip=True))
