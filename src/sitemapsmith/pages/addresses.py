"""A page's encoding, and the addresses that a browser makes of its links."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

from ada_url import join_url
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

ABSOLUTE = ("https://", "http://")
_ROOTED = ("/", *ABSOLUTE)
_ENDING = re.compile(r"(?:/index)?(?:\.x?html?)?/?$")
_DAMAGED = ""  # for a link that holds the replacement character
# A double-byte letter may end in one of these, which a browser sends as it is.
_TRAIL_BYTES = "@[\\]^`{|}"
_REMEMBERED_LINKS = 1 << 15


def page_encoding(data: bytes, content_type: str | None = None) -> str:
    """Return the codec's name, by the HTML Standard: a BOM, the server's word, then the page's."""
    stated = read_bom(data)[0] or http_content_type_encoding(content_type)
    return stated or html_body_declared_encoding(data) or "utf-8"


@lru_cache(maxsize=1 << 15)
def stem_and_ending(url: str) -> tuple[str, str]:
    """Split a URL into what /a, /a/, /a.html and /a/index.html share, and its ending."""
    address = unquote(url.partition("?")[0], errors="surrogateescape")
    longest = len("/index.xhtml/")  # trying every place in the address takes much longer
    stem = address[:-longest] + _ENDING.sub("", address[-longest:], count=1)
    return stem, address[len(stem) :]


class Joiner:
    """Joins links to their page's URL. `inward` turns staging's addresses into the site's."""

    def __init__(self, base: str, encoding: str, inward: Callable[[str], str]) -> None:
        self.damaged: set[str] = set()
        self._encoding, self._inward = encoding, inward
        self._set_base(base)

    def __call__(self, href: str) -> str | None:
        """Return the link's web address, or None if it has none."""
        if url := self._known.get(href):
            return url
        url = _resolve(self._base, href, self._encoding, self._inward)
        if url == _DAMAGED:
            self.damaged.add(href)
            return None
        if url and href.startswith(_ROOTED):
            if len(self._known) >= _REMEMBERED_LINKS:
                self._known.clear()
            self._known[href] = url
        return url

    def all(self, hrefs: Iterable[str]) -> list[str]:
        """Return the web addresses of those links that have one."""
        known = self._known.get
        return [url for href in hrefs if (url := known(href) or self(href))]

    def rebase(self, href: str) -> None:
        self._set_base(_resolve(self._base, href, self._encoding, str) or self._base)

    def _set_base(self, base: str) -> None:
        self._base = base
        self._known = _rooted_links(base[: base.index("/", 8)], self._encoding, self._inward)


@lru_cache(maxsize=8)
def _rooted_links(origin: str, encoding: str, inward: Callable[[str], str]) -> dict[str, str]:
    """Most links do not depend on the page that they are on, so one answer serves all pages."""
    return {}


def _resolve(base: str, href: str, encoding: str, inward: Callable[[str], str]) -> str | None:
    """Join as a browser does, with the query in the page's encoding and the path in UTF-8."""
    href = href.partition("#")[0]
    is_damaged = "\ufffd" in href or "%EF%BF%BD" in href.upper()
    if not href.isascii() and not encoding.startswith("utf"):
        path, separator, query = href.partition("?")
        href = (
            path
            + separator
            + re.sub(r"[^\x00-\x7f]+", lambda run: _escaped(run[0], encoding), query)
        )
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(ABSOLUTE):
        return None
    return _DAMAGED if is_damaged else inward(url)


def _escaped(letters: str, encoding: str) -> str:
    return quote(letters.encode(encoding, "xmlcharrefreplace"), safe=_TRAIL_BYTES)


def has_other_suffix(url: str) -> bool:
    """Tell whether it ends like a file that is no HTML."""
    return not stem_and_ending(url)[1] and "." in url.rpartition("/")[2]
