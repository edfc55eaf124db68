"""Telling a session ID from a page's ID, where the name and the value could be either."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sitemapsmith.model.options import CrawlOptions
from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.shapes import Address
from sitemapsmith.text.parameters import DOUBTFUL_NAMES, looks_random

_DOUBTFUL = re.compile(rf"(?i)[?&]({DOUBTFUL_NAMES})=([^&#\s]+)")
_TRIALS_AN_ADDRESS = 3  # so many values of a parameter are tried at one address
_FAILED_TRIALS_A_NAME = 6  # after so many in a row, the parameter is a session's everywhere
_WANTED = Wanted(links=True, content=True)


class _Suspect(NamedTuple):
    plain: Address  # clean, and so without the parameter
    name: str
    value: str

    def with_value(self, value: str) -> str:
        return Address(self.plain.base, (*self.plain.pairs, f"{self.name}={value}")).url


class Sessions:
    """A parameter that proves to choose the page is kept from then on, at that address."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher, self._site, self._turn = fetcher, fetcher.site, asyncio.Lock()
        self._tried: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # values
        self._failures: Counter[str] = Counter()  # by name

    def try_listed(self, urls: Iterable[str], options: CrawlOptions) -> None:
        """Try the URLs of a list or a sitemap, before they are cleaned."""
        if doubtful := list(filter(_DOUBTFUL.search, urls)):
            self._fetcher.run(partial(self.try_links, doubtful), options)

    async def try_links(self, links: Sequence[str]) -> None:
        if not _DOUBTFUL.search("\n".join(links)):
            return
        async with self._turn:
            # A visitor's ID is on links to all kinds of page.
            uses = {(suspect.plain.base, suspect.value) for suspect in self._suspects(links)}
            addresses = Counter(value for _, value in uses)
            # Once a parameter is kept at an address, no further link to it is a suspect.
            for suspect in self._suspects(links):
                if addresses[suspect.value] == 1:
                    await self._try(suspect)

    def restore(self, url: str) -> None:
        """Keep the parameters of an earlier run's address, which has them only if they count."""
        for suspect in self._suspects([url]):
            self._site.keep_parameter(suspect.plain.base, suspect.name)

    def _suspects(self, links: Iterable[str]) -> Iterator[_Suspect]:
        for link in links:
            for name, value in _DOUBTFUL.findall(link):
                url = self._site.own_url(link) if looks_random(value) else None
                if url and value not in url and not self._site.excludes(url):
                    yield _Suspect(Address.of(url), name, value)

    async def _try(self, suspect: _Suspect) -> None:
        tried = self._tried[suspect.plain.base, suspect.name]
        is_settled = len(tried) >= _TRIALS_AN_ADDRESS or suspect.value in tried
        if is_settled or self._failures[suspect.name] >= _FAILED_TRIALS_A_NAME:
            return
        tried.add(suspect.value)
        if await self._chooses_the_page(suspect):
            self._site.keep_parameter(suspect.plain.base, suspect.name)
            self._failures[suspect.name] = 0
        else:
            self._failures[suspect.name] += 1

    async def _chooses_the_page(self, suspect: _Suspect) -> bool:
        """Publishing a visitor's ID is the worse mistake, so every sign has to agree."""
        url = suspect.with_value(suspect.value)
        page = await self._fetcher.fetch(url, _WANTED)
        if not _is_a_page_of(suspect, page):
            return False
        # With an ID that has expired, a site shows the same as with one that is made up.
        for other in (suspect.plain.url, suspect.with_value(suspect.value[::-1])):
            answer = await self._fetcher.fetch(other, _WANTED)
            if answer.outage or answer.content == page.content:
                return False
        return (await self._fetcher.fetch(url, _WANTED)).content == page.content


def _is_a_page_of(suspect: _Suspect, record: PageRecord) -> bool:
    """A session's ID is handed on to the page's links, and is not in its canonical."""
    pair = f"{suspect.name}={suspect.value}"
    carriers = (Address.of(link) for link in record.links if pair in link)
    translations = {Address.of(href).base for _, href in record.alternates}
    is_handed_on = any(link.base not in (suspect.plain.base, *translations) for link in carriers)
    is_disowned = record.canonical is not None and suspect.value not in record.canonical
    return bool(record.content) and not (is_handed_on or is_disowned or record.redirect)
