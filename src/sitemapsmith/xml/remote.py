"""This module opens the files of a sitemap on the web. It never leads to a local file."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from enum import Enum, auto
from typing import IO
from urllib.parse import urlsplit

from sitemapsmith.clean.origins import origin_of, parse_web_url
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Document
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.policy.robots import Robots
from sitemapsmith.text.messages import Message, cause_of, joined
from sitemapsmith.web.client import Body, Client, Response, fetch_robots
from sitemapsmith.xml.bytestream import MAX_FILE_BYTES, StopReadingError, inflated
from sitemapsmith.xml.file_sources import (
    FileRef,
    UnavailableError,
    looks_like_a_page,
    names_a_sitemap,
)

_START_BYTES = 1 << 16
_ROOT = re.compile(
    rb"(?i)<(?:(?P<sitemap>(?:\w+:)?(?:urlset|sitemapindex|rss|feed))|html|head|body|!doctype)[\s>]"
)
_URL_A_LINE = re.compile(rb"(?i)(?:\s|#.*\n)*+(?:https?://|/|www\.)")
_HEADER_OR_JSON = re.compile(rb"[^<\n]*[\t,;|][^<\n]*\n|[^<\n]*\t[^<\n]*\Z|\{|\[")


class Content(Enum):
    """This is what an address holds. A script's feed may have no telling name or type."""

    PAGE = auto()
    SITEMAP = auto()
    ROWS = auto()
    BINARY = auto()


def _content_of(body: IO[bytes], content_type: str) -> Content:
    try:
        start = next(inflated(body, Document(""), lambda _: None))[:_START_BYTES]
    except StopReadingError:
        return Content.SITEMAP  # whose reader says what is wrong with it
    finally:
        body.seek(0)
    if start.startswith((b"PK\3\4", b"PAR1", b"\xd0\xcf\x11\xe0")):
        return Content.BINARY
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    root = _ROOT.search(start)
    if _URL_A_LINE.match(start):
        return Content.SITEMAP
    if _HEADER_OR_JSON.match(start) and not root:
        return Content.ROWS
    if root:
        return Content.SITEMAP if root["sitemap"] else Content.PAGE
    if "html" in content_type.lower():
        return Content.PAGE
    return Content.ROWS if start and not start.startswith(b"<") else Content.SITEMAP


class Web:
    """This is the `FileSource` for an address."""

    hosts = ()

    def __init__(self, client: Client) -> None:
        self.client = client
        self.is_whole_site = False
        self.origin = origin_of(client.target)  # where the target landed
        self._robots: Robots | None = None
        self._downloads: dict[str, Future[Response]] = {}

    def start(self) -> tuple[Response, Content]:
        """Return what the target answers, and what that holds. A failure counts as a page."""
        target = self.client.target
        first = self._download(target, peek=looks_like_a_page(target)).result()
        if first.status != 200:
            return first, Content.PAGE
        self.origin = origin_of(first.url)
        return first, _content_of(first.body, first.headers.get("Content-Type", ""))

    def entry_points(self) -> list[FileRef]:
        target, (first, content) = self.client.target, self.start()
        if names_a_sitemap(target) or not (content == Content.PAGE or target.endswith("/")):
            return [FileRef(target, first.url)]
        self.is_whole_site = True
        path = urlsplit(target).path
        path = path.rpartition("/")[0] if "." in path[-6:] else path.rstrip("/")
        folder = f"{self.origin}{path}/"
        return self.named_in_robots(folder) or [FileRef(folder + ENTRY_POINT, folder + ENTRY_POINT)]

    def named_in_robots(self, folder: str) -> list[FileRef]:
        top = FileRef(f"{self.origin}/robots.txt", None)
        named = dict.fromkeys(self.child(loc, top) for loc in self.robots().sitemaps)
        return [s for s in named if folder == f"{self.origin}/" or s.name.startswith(folder)]

    def child(self, loc: str, parent: FileRef) -> FileRef:
        url = parse_web_url(loc, parent.address or parent.name)
        address = url.origin + url.pathname + url.search if url else loc
        return FileRef(address, address)

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]:
        if parse_web_url(ref.name) is None:
            raise UnavailableError(Message("not a web address, so it was not opened"))
        self._download(ref.name)
        for later in upcoming:
            if parse_web_url(later.name):
                self._download(later.name)
        response = self._downloads.pop(ref.name).result()
        if response.status != 200:
            is_passing = response.is_success or (response.is_outage and not response.is_final)
            raise UnavailableError(
                response.failure.message, is_passing=is_passing, is_refusal=response.is_refusal
            )
        return response.body

    def close(self) -> None:
        """Let go of the files that were fetched ahead, and not read."""
        for download in self._downloads.values():
            if not download.cancel() and not download.exception():
                download.result().body.close()

    def robots(self) -> Robots:
        self._robots = self._robots or self.client.run(fetch_robots(self.client, self.origin))
        return self._robots

    def _download(self, url: str, peek: bool = False) -> Future[Response]:
        """With `peek`, a body that turns out to be a page is not wanted."""
        if url not in self._downloads:
            body = Body(MAX_FILE_BYTES, 10, lambda kind: not peek or "html" not in kind)
            self._downloads[url] = self.client.submit(self.client.follow(url, body))
        return self._downloads[url]


@contextmanager
def open_web(target: str, site: Site | None, options: HttpOptions) -> Iterator[Web]:
    with Client(target, site, options) as client, closing(Web(client)) as web:
        yield web


class Served(Web):
    """This is the sitemap that a site serves now.

    `failures` names the files that may well exist, but could not be had.
    """

    def __init__(self, client: Client, root: str, robots: Robots, name: str) -> None:
        super().__init__(client)
        self.failures: list[Message] = []
        self.origin, self._robots, self._root = origin_of(root), robots, root
        self._guess = FileRef(root + name, root + name)

    def entry_points(self) -> list[FileRef]:
        return list(dict.fromkeys([*self.named_in_robots(self._root), self._guess]))

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]:
        try:
            return super().open(ref, upcoming)
        except UnavailableError as error:
            # A bucket refuses a file that does not exist, so a guess that is refused is no loss.
            is_named = ref != self._guess or ref in self.named_in_robots(self._root)
            if error.is_passing or (error.is_refusal and is_named):
                self.failures.append(joined(": ", [ref.name, cause_of(error)]))
            raise
