"""Turning one address into its record, by robots.txt, the answer's status, HTML and headers."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TypeVar

from sitemapsmith.clean import urls
from sitemapsmith.clean.documents import is_document_type, names_a_document
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.failures import Cause, Failure
from sitemapsmith.model.limits import AGENT
from sitemapsmith.model.options import CrawlOptions, PageOptions
from sitemapsmith.model.records import NonPage, PageRecord, Wanted
from sitemapsmith.pages import html
from sitemapsmith.pages.addresses import Joiner
from sitemapsmith.pages.crawl.parsing import Parser, ParserPool, Unparsed
from sitemapsmith.pages.declarations import (
    Declarations,
    header_links,
    is_canonical_link,
    is_hreflang_link,
)
from sitemapsmith.policy.robots import Robots
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message
from sitemapsmith.web.client import (
    MAX_REDIRECTS,
    REDIRECT_LOOP,
    Body,
    Client,
    Response,
    fetch_robots,
)
from sitemapsmith.web.pace import MAX_WAIT_SECONDS

Result = TypeVar("Result")
# A page's record, or the task that is still parsing it.
Download = PageRecord | asyncio.Task[PageRecord]
# This takes an address and its answer, and gives the page after its scripts ran, and its address.
Render = Callable[[str, Response], Awaitable[tuple[bytes, str]]]

_PAGE = Body(
    html.MAX_PAGE_BYTES, wanted=lambda kind: "html" in kind.lower() or not kind, may_cut=True
)
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


async def finished(download: Download) -> PageRecord:
    return download if isinstance(download, PageRecord) else await download


class Fetcher:
    """Fetches the pages of one site, and obeys its robots.txt. It follows no link."""

    def __init__(self, client: Client, site: Site, options: PageOptions) -> None:
        self.render: Render | None = None
        self.last_seen: Callable[[str], PageRecord | None] | None = None
        self.client, self.site = client, site
        self._obeys_robots, self._engine = not options.ignore_robots, options.engine
        self.lists_documents, self.ignores_canonical = options.documents, options.ignore_canonical
        parser = Parser(client.inward, site.cleaner, options.engine)
        self._parsers, self._inward = ParserPool(parser), parser.inward
        self._robots: dict[str, asyncio.Task[Robots]] = {}

    def run(self, work: Callable[[], Awaitable[Result]], options: CrawlOptions) -> Result:
        """Wait for work that fetches pages. With --render, a browser is open for that long."""

        async def with_browser() -> Result:
            async with AsyncExitStack() as stack:
                stack.enter_context(self._parsers.with_worker())
                if options.render:
                    from sitemapsmith.pages.crawl.browser import rendering

                    self.render = await stack.enter_async_context(rendering(self.client, options))
                return await work()

        return self.client.run(with_browser())

    async def fetch(self, url: str, wanted: Wanted) -> PageRecord:
        return await finished(await self.download(url, wanted))

    async def download(self, url: str, wanted: Wanted) -> Download:
        """Return once the next request can be made, though the page may still be being parsed."""
        robots = await self.robots_of(origin_of(url)) if self._obeys_robots else Robots()
        if robots.failure:
            return PageRecord(
                url,
                outage=Failure(
                    Message("robots.txt cannot be had: {failure}", failure=robots.failure)
                ),
            )
        if not robots.allows(url, self._engine):
            return PageRecord(url, is_blocked=True)
        if not robots.allows(url, AGENT):
            return PageRecord(url, is_off_limits=True, engine=self._engine)
        known = self.last_seen(url) if self.last_seen else None
        is_usable = known and (known.wanted, known.engine) == (wanted.stored, self._engine)
        validators = known.validators if known and is_usable and not self.render else None
        response = await self._request(url, validators)
        status = response.status or None

        if response.location:
            target = self._inward(response.location)
            return PageRecord(url, status=response.status, redirect=target)
        if response.status == 304 and known:
            record = known._replace(url=url)
        elif response.status == 200:
            content = await self._content_of(url, response, wanted)
            if isinstance(content, Unparsed):
                parsing = self._parse(url, response, content)
                return asyncio.create_task(parsing) if self._parsers.has_room else await parsing
            record = content
        elif response.is_success:  # a bot wall answers 202
            return PageRecord(
                url,
                status=status,
                outage=Failure(
                    Message("{message}, in place of the page", message=response.failure.message)
                ),
            )
        elif response.is_outage and response.failure.cause != Cause.REDIRECT_LOOP:
            return PageRecord(url, status=status, outage=response.failure)
        else:
            return PageRecord(
                url, status=status, broken=response.failure, is_refused=response.is_refusal
            )
        return self._with_headers(record, response)

    async def robots_of(self, origin: str) -> Robots:
        async def fetch() -> Robots:
            robots, pace = await fetch_robots(self.client, origin), self.client.pace_of(origin)
            if self._obeys_robots:
                pace.interval = max(pace.interval, min(robots.crawl_delay, MAX_WAIT_SECONDS))
            return robots

        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(fetch())
        return await self._robots[origin]

    async def _request(self, url: str, headers: dict[str, str] | None) -> Response:
        """A redirect that only adds a session ID leads to the same page, so it is followed."""
        address = url
        for _ in range(MAX_REDIRECTS):
            response = await self.client.request(address, _PAGE, headers)
            if response.location is None:
                return response
            target, flags = self.site.cleaner.clean(response.location)
            if flags & (urls.ALIAS | urls.SLASH) or comparison_key(target) != comparison_key(url):
                return response
            address = response.location
        return Response(url, error=REDIRECT_LOOP)

    async def _content_of(
        self, url: str, response: Response, wanted: Wanted
    ) -> PageRecord | Unparsed:
        """Return the HTML to parse, or the record of an answer that has none."""
        address, kind = self.client.outward(response.url), response.headers.get("Content-Type", "")
        if not _PAGE.wanted(kind):
            name = response.headers.get("Content-Disposition", "").rstrip('"; ')
            is_document = is_document_type(kind) or any(map(names_a_document, (url, name)))
            not_a_page = None if is_document and self.lists_documents else NonPage.NOT_HTML
            return PageRecord(url, status=200, not_a_page=not_a_page, engine=self._engine)
        data = response.body.read()
        if not data and "Refresh" not in response.headers:
            return PageRecord(url, outage=Failure(Message("HTTP 200, but with an empty body")))
        if self.render:
            response.body.seek(0)
            try:
                data, landed = await self.render(address, response)
            except TimeoutError:
                return PageRecord(
                    url, outage=Failure(Message("the browser did not finish the page in time"))
                )
            if (final := self.site.cleaner.clean(self._inward(landed))[0]) != url:
                return PageRecord(url, status=200, redirect=final)
            kind = "text/html; charset=utf-8"
        return Unparsed(data, address, kind, wanted)

    async def _parse(self, url: str, response: Response, page: Unparsed) -> PageRecord:
        record, wanted = await self._parsers.parse(page), page.wanted
        validators = {
            ask: response.headers[name]
            for name, ask in _VALIDATORS.items()
            if wanted.content and response.headers.get(name, "\0").isprintable()
        }
        record = record._replace(
            url=url, status=200, wanted=wanted.stored, validators=validators or None
        )
        return self._with_headers(record, response)

    def _with_headers(self, record: PageRecord, response: Response) -> PageRecord:
        def values(name: str) -> list[str]:
            raw = (v.encode(errors="surrogateescape") for v in response.headers.getall(name, ()))
            return [value.decode(errors="replace") for value in raw]

        if not any(name in response.headers for name in ("X-Robots-Tag", "Link", "Refresh")):
            return record
        joiner = Joiner(self.client.outward(response.url), "utf-8", self._inward)
        found, links = Declarations(record, joiner), []
        for value in values("X-Robots-Tag") if self._obeys_robots else ():
            found.read_robots_directives(value)
        for value in values("Refresh"):
            found.read_refresh(value)
        for href, about in header_links(", ".join(values("Link"))):
            subject = about.get("anchor")
            if subject and ("#" in subject or joiner(subject) != joiner("")):
                continue  # it speaks of something else than this page
            if is_hreflang_link(about):
                links.append(found.hreflang_link(about["hreflang"], href))
            elif is_canonical_link(about):
                found.read_canonical(href)
        if "Link" in response.headers:
            found.fields["header_links"] = links
        return found.record()
