"""A sitemap on the web. It never leads to a local file."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from typing import IO
from urllib.parse import urlsplit

from sitemapsmith.clean.origins import origin_of, parse_web_url
from sitemapsmith.clean.site import Site
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.policy.robots import Robots
from sitemapsmith.web.body import Body
from sitemapsmith.web.client import Client, Response
from sitemapsmith.web.robots import fetch_robots
from sitemapsmith.xml.bytestream import MAX_FILE_BYTES
from sitemapsmith.xml.content import Content, content_of
from sitemapsmith.xml.file_sources import (
    FileRef,
    UnavailableError,
    looks_like_a_page,
    names_a_sitemap,
)


class Web:
    hosts = ()

    def __init__(self, client: Client) -> None:
        self.client = client
        self.is_whole_site = False
        self.origin = origin_of(client.target)  # where the target landed
        self._robots: Robots | None = None
        self._downloads: dict[str, Future[Response]] = {}

    def start(self) -> tuple[Response, Content]:
        """What the target answers. A failure counts as a page."""
        target = self.client.target
        first = self._download(target, peek=looks_like_a_page(target)).result()
        if first.status != 200:
            return first, Content.PAGE
        self.origin = origin_of(first.url)
        return first, content_of(first.body, first.headers.get("Content-Type", ""))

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
            raise UnavailableError("not a web address, so it was not opened")
        self._download(ref.name)
        for later in upcoming:
            if parse_web_url(later.name):
                self._download(later.name)
        response = self._downloads.pop(ref.name).result()
        if response.status != 200:
            is_passing = response.is_success or (response.is_outage and not response.is_final)
            raise UnavailableError(response.problem, is_passing, response.is_refusal)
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
