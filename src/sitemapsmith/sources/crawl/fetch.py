"""One address to the facts about it: robots.txt, the answer's status and headers, then its HTML."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sitemapsmith.core import urls
from sitemapsmith.core.encoding import comparison_key
from sitemapsmith.core.origins import origin_of
from sitemapsmith.core.robots import AGENT, Robots
from sitemapsmith.core.site import Site
from sitemapsmith.sources.site import html
from sitemapsmith.sources.site.facts import PageFacts, Wanted
from sitemapsmith.web.client import MAX_REDIRECTS, REDIRECT_LOOP, Body, Client, Response
from sitemapsmith.web.pace import MAX_WAIT_SECONDS
from sitemapsmith.web.robots import fetch_robots

# Takes an address and its answer; gives the page after its scripts ran, and where it ended up.
Render = Callable[[str, Response], Awaitable[tuple[bytes, str]]]

_PAGE = Body(
    html.MAX_PAGE_BYTES, wanted=lambda kind: "html" in kind.lower() or not kind, may_cut=True
)
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*+)')
_LINK_PARAMETER = re.compile(r'([\w-]+)\s*=\s*(?:"([^"]*)"|([^\s;]*))')
_ADDRESSED = re.compile(r"(?i)\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)")


class Fetcher:
    def __init__(self, client: Client, site: Site, *, obeys_robots: bool = True) -> None:
        self.render: Render | None = None
        self.last_seen: Callable[[str], PageFacts | None] | None = None
        self._client, self._site, self._obeys_robots = client, site, obeys_robots
        self._inward: Callable[[str], str] = client.stand_in.inward if client.stand_in else str
        self._parsers = ThreadPoolExecutor(1)
        self._robots: dict[str, asyncio.Task[Robots]] = {}

    async def fetch(self, url: str, wanted: Wanted) -> PageFacts:
        robots = await self._robots_of(origin_of(url)) if self._obeys_robots else Robots()
        if robots.failure:
            return PageFacts(url, outage=f"robots.txt cannot be had: {robots.failure}")
        if not (robots.allows(url, AGENT) and robots.allows(url)):
            return PageFacts(url, is_blocked=True)
        known = self.last_seen(url) if self.last_seen else None
        is_usable = known and known.wanted == list(wanted) and not self.render
        response = await self._request(url, known.validators if known and is_usable else None)

        if response.location:
            return PageFacts(url, redirect=response.location, redirect_status=response.status)
        if response.status == 304 and known:
            facts = replace(known, url=url)
        elif response.is_outage and response.error != REDIRECT_LOOP:
            return PageFacts(url, outage=response.problem)
        elif response.status != 200:
            return PageFacts(url, broken=response.problem)
        elif not _PAGE.wanted(response.headers.get("Content-Type", "")):
            facts = PageFacts(url, not_a_page="not HTML")
        else:
            facts = await self._read(url, response, wanted)
        self._read_headers(facts, response)
        return facts

    async def _robots_of(self, origin: str) -> Robots:
        async def fetch() -> Robots:
            robots, pace = await fetch_robots(self._client, origin), self._client.pace_of(origin)
            pace.interval = max(pace.interval, min(robots.crawl_delay, MAX_WAIT_SECONDS))
            return robots

        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(fetch())
        return await self._robots[origin]

    async def _request(self, url: str, headers: dict[str, str] | None) -> Response:
        """A redirect that only adds a session ID leads to the same page, so it is followed."""
        address = url
        for _ in range(MAX_REDIRECTS):
            response = await self._client.request(address, _PAGE, headers)
            if response.location is None:
                return response
            target, flags = self._site.cleaner.clean(response.location)
            if flags & (urls.ALIAS | urls.SLASH) or comparison_key(target) != comparison_key(url):
                return response
            address = response.location
        return Response(url, error=REDIRECT_LOOP)

    async def _read(self, url: str, response: Response, wanted: Wanted) -> PageFacts:
        address = self._client.outward(response.url)
        charset = re.search(
            r"""(?i)charset\s*=\s*["']?([\w:.-]+)""", response.headers.get("Content-Type", "")
        )
        if self.render:
            try:
                data, landed = await self.render(address, response)
            except TimeoutError:
                return PageFacts(url, outage="the browser did not finish the page in time")
            if (final := self._site.cleaner.clean(self._client.inward(landed))[0]) != url:
                return PageFacts(url, redirect=final)
        else:
            data = response.body.read()
        label = "utf-8" if self.render else charset and charset[1]
        # The parser releases the interpreter's lock, so requests go on while it works.
        facts = await asyncio.get_running_loop().run_in_executor(
            self._parsers, html.read_page, data, address, wanted, label, self._inward
        )
        facts.url, facts.wanted = url, list(wanted)
        if wanted.content:
            facts.validators = {
                ask: response.headers[name]
                for name, ask in _VALIDATORS.items()
                if response.headers.get(name, "\0").isprintable()
            }
        return facts

    def _read_headers(self, facts: PageFacts, response: Response) -> None:
        for value in response.headers.getall("X-Robots-Tag", ()) if self._obeys_robots else ():
            addressed = _ADDRESSED.fullmatch(value)
            if not addressed or addressed[1].lower() in html.ROBOT_NAMES:
                html.read_robots_directives(facts, addressed[2] if addressed else value)
        if "Link" not in response.headers:
            return
        resolver = html.Resolver(self._client.outward(response.url), "utf-8", self._inward)
        links = []
        text = (
            ", ".join(response.headers.getall("Link"))
            .encode(errors="surrogateescape")
            .decode(errors="replace")
        )
        for href, rest in _LINK.findall(text):
            parameters = {
                name.lower(): quoted or bare for name, quoted, bare in _LINK_PARAMETER.findall(rest)
            }
            if html.is_hreflang_link(parameters):
                links.append(html.hreflang_link(facts, parameters["hreflang"], href, resolver))
            elif "canonical" in parameters.get("rel", "").lower().split():
                html.read_canonical(facts, href, resolver)
        facts.header_links = links
