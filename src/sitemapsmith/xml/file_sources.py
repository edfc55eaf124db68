"""This module defines where a sitemap's files come from, and what an address says of one.

A source is on disk or on the web, and one never leads to the other.
"""

import re
from collections.abc import Sequence
from typing import IO, NamedTuple, Protocol
from urllib.parse import unquote

from sitemapsmith.policy.robots import Robots
from sitemapsmith.text.messages import Message

_SITEMAP_NAME = re.compile(
    r"(?i)(?:\.(?:xml|gz|txt|rss|atom)|/(?:sitemaps?|feed|rss|atom)/?|sitemap[^/]*\.(?!html?)\w+)(?:\?|$)"
    r"|\?.*(?:sitemap|feed=)"
)


class FileRef(NamedTuple):
    name: str  # a path or a URL
    address: str | None


class UnavailableError(Exception):
    """A file cannot be opened. Either flag says that it may exist all the same."""

    def __init__(self, cause: Message, is_passing: bool = False, is_refusal: bool = False) -> None:
        super().__init__(cause)
        self.is_passing, self.is_refusal = is_passing, is_refusal


class FileSource(Protocol):
    @property
    def is_whole_site(self) -> bool:
        """This says whether the entry points are all that the site has, so far as it tells."""

    @property
    def origin(self) -> str | None:
        """This is where a target on the web landed."""

    @property
    def hosts(self) -> Sequence[str]:
        """These are the hosts that have a folder each, as a build for several leaves them."""

    def entry_points(self) -> list[FileRef]: ...

    def child(self, loc: str, parent: FileRef) -> FileRef: ...

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]: ...

    def robots(self) -> Robots | None:
        """Return the site's robots.txt, if there is any way to know it."""


def is_web(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def names_a_sitemap(url: str) -> bool:
    """Tell whether an address is that of a sitemap, rather than of a site."""
    return _SITEMAP_NAME.search(re.sub("^[^/]*//[^/?]*", "", url)) is not None


def path_names(loc: str) -> list[str]:
    """Return the last folders and the file in a child's address. None of them can lead upward."""
    path = unquote(re.sub("^[^/]*//[^/]*", "", loc))
    return [name for name in re.split(r"[/\\:\0]", path) if name.strip(". ")][-32:] or ["index"]


def looks_like_a_page(url: str) -> bool:
    """Tell whether an address can be taken for a page's without asking for it."""
    is_a_host = not re.search("//.*[/?]", url)
    return is_a_host or (url.lower().endswith(("/", ".html", ".htm")) and not names_a_sitemap(url))
