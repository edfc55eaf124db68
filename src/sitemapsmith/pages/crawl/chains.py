"""Fetching some addresses, and following each one's redirects to the end. No link is followed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from sitemapsmith.model.failures import Cause, Failure
from sitemapsmith.model.options import CrawlOptions, Progress
from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.crawl.fetch import Download, Fetcher, finished
from sitemapsmith.text.messages import Message
from sitemapsmith.web.client import MAX_REDIRECTS, REDIRECT_LOOP

# A server that gives no answer at all so often is down, and each further request would wait long.
_SILENCES_IN_A_ROW = 12


class Chains:
    """Holds the answers. `fetcher_of` gives None for an address that is not to be requested."""

    def __init__(
        self,
        fetcher_of: Callable[[str], Fetcher | None],
        wanted: Wanted,
        options: CrawlOptions,
        progress: Progress,
    ) -> None:
        self.respelled: Callable[[str], str] = str  # for the target of each redirect
        self._fetcher_of, self._wanted = fetcher_of, wanted
        self._options, self._progress = options, progress
        self._answers: dict[str, PageRecord] = {}
        self._silences: defaultdict[Fetcher, int] = defaultdict(int)
        self._total = 0

    def fetch(self, urls: Iterable[str]) -> None:
        """Fetch a hop at a time, so that a page to which thousands redirect is requested once."""
        waiting = list(dict.fromkeys(urls))
        for url in waiting[self._options.max_pages :]:
            limit = Message("not requested: --max-pages is {limit}", limit=self._options.max_pages)
            self._answers[url] = PageRecord(url, outage=Failure(limit))
        for _ in range(MAX_REDIRECTS + 1):
            by_fetcher = defaultdict(list)
            for url in waiting:
                if url not in self._answers and (fetcher := self._fetcher_of(url)):
                    by_fetcher[fetcher].append(url)
            self._total += sum(map(len, by_fetcher.values()))
            for fetcher, own in by_fetcher.items():
                fetcher.run(partial(self._fetch_all, fetcher, iter(own)), self._options)
            onward = (self._answers[url].redirect for own in by_fetcher.values() for url in own)
            waiting = list(dict.fromkeys(filter(None, onward)))

    def of(self, url: str) -> list[PageRecord]:
        """Return the URL's answers. The last one redirects only if its target was off limits."""
        chain: list[PageRecord] = []
        onward: str | None = url
        while onward:
            if len(chain) > MAX_REDIRECTS or any(hop.url == onward for hop in chain):
                return [*chain, PageRecord(onward, broken=REDIRECT_LOOP)]
            if onward not in self._answers:
                break
            chain.append(self._answers[onward])
            onward = chain[-1].redirect
        return chain

    async def _fetch_all(self, fetcher: Fetcher, urls: Iterator[str]) -> None:
        downloads: dict[str, Download] = {}

        async def work() -> None:
            for url in urls:
                downloads[url] = await self._download(fetcher, url)
                done = len(self._answers) + len(downloads)
                self._progress("Fetching", min(done, self._total), self._total, "")

        await asyncio.gather(*(work() for _ in range(self._options.concurrency)))
        while downloads:
            url, download = downloads.popitem()
            record = await finished(download)
            target = record.redirect and self.respelled(record.redirect)
            # Such a page only reloads itself.
            is_reload = target == url and not record.redirect_status
            self._answers[url] = record._replace(links=(), redirect=None if is_reload else target)

    async def _download(self, fetcher: Fetcher, url: str) -> Download:
        if self._silences[fetcher] >= _SILENCES_IN_A_ROW:
            return PageRecord(url, outage=Failure(Message("not requested: the site is down")))
        download = await fetcher.download(url, self._wanted)
        outage = download.outage if isinstance(download, PageRecord) else None
        is_silent = outage is not None and outage.cause == Cause.SILENCE
        self._silences[fetcher] = self._silences[fetcher] + 1 if is_silent else 0
        return download
