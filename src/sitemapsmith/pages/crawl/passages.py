"""Addresses that --drop-param keeps out of the sitemap, but that lead to pages, as ?page=2 does."""

from collections import Counter
from collections.abc import Iterator

from sitemapsmith.clean.site import Site
from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.crawl.queries import Address, marks_of

_TRIES = 5


class Passages:
    """Only a page's links to itself are passages, and only while they show other links."""

    def __init__(self, site: Site) -> None:
        self._site, self._whole = site, site.with_all_parameters()
        self._shown: set[int] = set()  # hashes of a page and a set of its links
        self._barren: Counter[object] = Counter()
        self._fruitful: set[object] = set()

    def __contains__(self, url: str) -> bool:
        return self._whole is not None and self._site.own_url(url) != url

    def is_worth_fetching(self, url: str) -> bool:
        return self._kind(url) in self._fruitful or self._barren[self._kind(url)] < _TRIES

    def of(self, facts: PageFacts) -> Iterator[str]:
        if self._whole is None:
            return
        page, links = self._site.own_url(facts.url), list(map(self._site.own_url, facts.links))
        shown = hash((page, frozenset(links) - {page}))
        if shown in self._shown:
            self._barren[self._kind(facts.url)] += 1
            return
        self._shown.add(shown)
        if facts.url in self:
            self._fruitful.add(self._kind(facts.url))
        own = (
            self._whole.own_url(a)
            for a, clean in zip(facts.links, links, strict=True)
            if clean == page
        )
        yield from (url for url in own if url and url != page and not self._site.excludes(url))

    def _kind(self, url: str) -> object:
        address, page = Address.of(url), Address.of(self._site.own_url(url) or url)
        return page.kind, marks_of(address.beyond(page))
