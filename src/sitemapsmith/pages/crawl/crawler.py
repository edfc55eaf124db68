"""The queue of a crawl, and the workers that empty it."""

import asyncio
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from typing import NamedTuple

from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.model.options import CrawlOptions, Progress
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.pages.crawl.redirects import Redirects, is_temporary, names_in_query
from sitemapsmith.pages.crawl.traps import KEPT_STREAK, WATCHED_STREAK, Traps, shape_of
from sitemapsmith.pages.crawl.twins import second_names
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.web.client import MAX_REDIRECTS

# Asking on would only add to the load of a site that is down, or that fails more than it answers.
_FAILURES_IN_A_ROW, _MANY_FAILURES = 12, 40
_REMEMBERED_LINKS = 200_000
# Not .js: /tags/vue.js is a page. Whatever is not named here is told by its content type.
_NOT_A_PAGE = re.compile(
    r"(?i)\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|css|json|xml|txt|csv|pdf|hwpx?|docx?|xlsx?"
    r"|pptx?|zip|gz|tar|7z|rar|exe|dmg|apk|mp[34]|webm|mov|avi|wav|woff2?|ttf)$"
)


class Visit(NamedTuple):
    url: str
    streak: int = 0  # see `traps`
    redirects: int = 0
    echoes: int = 0
    parent_markup: int = 0
    leads_on: bool = True
    diverted: str | None = None  # the address whose temporary redirect led here


class Crawler:
    def __init__(
        self,
        fetcher: Fetcher,
        ledger: Ledger,
        options: CrawlOptions,
        wanted: Wanted,
        progress: Progress,
    ) -> None:
        client, site = fetcher.client, fetcher.site
        self.fetcher, self._progress = fetcher, progress
        self.fetched = 0
        self.failures: Counter[str] = Counter()  # by cause
        self.redirects = Redirects(site)
        self.is_down = False
        self.follows_links = True
        self.on_page: Callable[[PageFacts], object] = lambda facts: None
        self.traps = Traps()
        self.second_names: dict[str, str] = {}  # see `twins`
        self.queue: deque[Visit] = deque()
        self._client, self._site, self._options = client, site, options
        self.ledger, self._wanted = ledger, wanted
        self._seen: set[str] = set()
        self._links: set[str] = set()  # as they were written; most are met again and again
        self._last_answered = site.base_url
        self._busy = self._failures_in_a_row = 0
        self.traps.found = ledger.traps()
        for url, streak, is_done in ledger.known():
            self._seen.add(comparison_key(url))
            self.traps.admits(url, shape_of(url), 0, 0)
            self.fetched += is_done
            if not is_done:
                self.queue.append(Visit(url, streak))
        self.resumed = self.fetched

    def seed(self, url: str) -> None:
        if (clean := self._site.own_url(url)) and comparison_key(clean) not in self._seen:
            # Or else each crawl would go further into a trap than the one before.
            self._enqueue(Visit(clean, leads_on=shape_of(clean) not in self.traps.found))

    def ask_again(self, url: str) -> None:
        """For an address that has answered."""
        self.fetched -= 1
        self.ledger.forget(url)
        self.queue.append(Visit(url))

    def run(self) -> None:
        """Until the queue is empty, the page limit is reached or the site is down."""
        try:
            if self.queue:
                self._client.run(self._run())
        finally:
            self.ledger.save(self.traps.found)

    def find_second_names(self) -> None:
        """Once the crawl is over."""
        self.second_names = second_names(self.ledger)

    def identity(self, url: str) -> str:
        key = comparison_key(url)
        return self.second_names.get(key, key)

    def pages(self) -> Iterator[PageFacts]:
        for facts, streak in self.ledger.pages():
            if streak > KEPT_STREAK and shape_of(facts.url) in self.traps.found:
                facts.not_a_page = "part of a crawl trap"
            if facts.canonical and self._leads_back(facts.canonical, facts.url):
                facts.bad_canonical = f"its canonical, {facts.canonical}, redirects back to it"
                facts.canonical = None
            yield facts

    def _leads_back(self, link: str, url: str) -> bool:
        own = comparison_key(url)
        return link != url and self.redirects.key(link) != own == self.redirects.end_of(link)

    async def _run(self) -> None:
        self._more, self._started = asyncio.Event(), (time.monotonic(), self.fetched)
        async with AsyncExitStack() as stack:
            if self._options.render:
                from sitemapsmith.pages.crawl.browser import rendering

                browser = rendering(self._client, self._options)
                self.fetcher.render = await stack.enter_async_context(browser)
            await asyncio.gather(*(self._work() for _ in range(self._options.concurrency)))

    async def _work(self) -> None:
        while not self.is_down and self.fetched + self._busy < self._options.max_pages:
            if self.queue:
                self._busy += 1
                await self._visit(self.queue.popleft())
                self._busy -= 1
                self._more.set()
            elif self._busy:
                self._more.clear()
                await self._more.wait()
            else:
                return

    async def _visit(self, visit: Visit) -> None:
        wanted = self._wanted._replace(wording=visit.streak >= WATCHED_STREAK)
        facts = await self.fetcher.fetch(visit.url, wanted)
        self.fetched += 1
        self._failures_in_a_row = self._failures_in_a_row + 1 if facts.outage else 0
        if facts.outage:
            self.failures[facts.outage] += 1
            self.is_down = await self._seems_down() or self.is_down
        else:
            self._last_answered = visit.url
        if visit.diverted and not facts.redirect and names_in_query(visit.url, visit.diverted):
            facts.not_a_page = f"a login form or the like, to which {visit.diverted} redirects"
        else:
            self._follow(facts, visit)
        self.redirects.add(facts)
        self.on_page(facts)
        if not facts.validators:
            facts.links = ()  # only a page that may answer "not modified" has to remember them
        self.ledger.done(facts, self.traps.found)
        rate = (self.fetched - self._started[1]) / max(time.monotonic() - self._started[0], 0.001)
        errors = self.failures.total()
        detail = f"pages, {len(self.queue):,} queued, {rate:.0f} a second, {errors:,} errors"
        self._progress("Crawling", self.fetched, self.fetched + len(self.queue), detail)

    async def _seems_down(self) -> bool:
        failures = self.failures.total()
        is_mostly_failing = failures >= _MANY_FAILURES and failures * 2 > self.fetched
        if is_mostly_failing and not self._options.allow_partial:
            return True
        # One broken section also fails in a row, so a page that did answer is asked again.
        if self._failures_in_a_row < _FAILURES_IN_A_ROW:
            return False
        self._failures_in_a_row = 0
        return bool((await self.fetcher.fetch(self._last_answered, Wanted())).outage)

    def _follow(self, facts: PageFacts, visit: Visit) -> None:
        onward = facts.redirect if visit.redirects < MAX_REDIRECTS else None
        if onward and (url := self._new(onward)):
            diverted = visit.diverted or (visit.url if is_temporary(facts) else None)
            self._enqueue(visit._replace(url=url, redirects=visit.redirects + 1, diverted=diverted))
        if not visit.leads_on:
            return
        links = [url for _, url in facts.alternates]
        if facts.markup and not facts.canonical and facts.url.endswith("/index.html"):
            links.append(
                facts.url.removesuffix("index.html")
            )  # it may be the same page's plain name
        if self.follows_links:
            links += filter(None, [facts.canonical, *(() if facts.nofollow else facts.links)])
        own_shape, next_streak = shape_of(visit.url), None
        echoes = visit.echoes + 1 if facts.markup == visit.parent_markup else 0
        for link in links:
            if link in self._links or not (url := self._new(link)):
                continue
            shape, streak = shape_of(url), 0
            if shape == own_shape:
                next_streak = next_streak or self.traps.next_streak(facts, shape, visit.streak)
                streak = next_streak
            if self.traps.admits(url, shape, streak, echoes):
                self._enqueue(Visit(url, streak, 0, echoes, facts.markup, self.follows_links))

    def _new(self, link: str) -> str | None:
        """The link, cleaned, if it leads to a page of the site that is not queued yet."""
        url = self._site.own_url(link) or ""
        is_new = url and comparison_key(url) not in self._seen
        if is_new and not (_NOT_A_PAGE.search(url.partition("?")[0]) or self._site.excludes(url)):
            return url
        if len(self._links) > _REMEMBERED_LINKS:
            self._links.clear()
        self._links.add(link)
        return None

    def _enqueue(self, visit: Visit) -> None:
        self._seen.add(comparison_key(visit.url))
        self.ledger.queued(visit.url, visit.streak)
        self.queue.append(visit)
