"""Which addresses a fetched page adds to a crawl."""

from collections.abc import Iterator
from typing import NamedTuple

from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages.crawl.frontier import Frontier, Visit
from sitemapsmith.pages.crawl.traps import Traps
from sitemapsmith.pages.shapes import Address, is_dated
from sitemapsmith.web.client import MAX_REDIRECTS

_REMEMBERED_LINKS = 200_000


class Finds(NamedTuple):
    is_promising: bool = False  # the page leads to a new address of a shape that gives pages
    is_empty_date: bool = False  # it is a calendar's page, and shows nothing new


class Follower:
    def __init__(self, site: Site, queue: Frontier, traps: Traps, max_depth: int | None) -> None:
        self.follows_links = self.follows_canonicals = True
        self.is_cut_by_depth = False
        self.matched_globs: set[str] = set()
        self._site, self._whole_site = site, site.with_all_parameters()
        self._queue, self._traps, self._max_depth = queue, traps, max_depth
        self._links: set[str] = set()  # as they were written; most are met again and again

    def follow(self, record: PageRecord, visit: Visit) -> Finds:
        nearby, further = self._targets(record, visit)
        is_on_trial = self._queue.is_on_trial(visit.url)
        route = Address.of(visit.url).route if further else None
        alike = {url for url in further if Address.of(url).route == route}
        is_a_date = is_on_trial and is_dated(visit.url)
        is_looked_at = alike or is_a_date or visit.trap_depth > 1
        trap_depth = self._traps.next_trap_depth(record, visit, further) if is_looked_at else 0
        markup = record.fingerprint.markup if record.fingerprint else 0
        repeated_parents = (
            visit.repeated_parents + 1 if markup and markup == visit.parent_links_hash else 0
        )
        visits = list(self._onward(record, visit))
        for url in (*nearby, *further):
            visits.append(
                Visit(
                    url,
                    trap_depth=trap_depth if url in alike else 0,
                    depth=visit.depth if url in nearby else visit.depth + 1,
                    repeated_parents=repeated_parents,
                    parent_links_hash=markup,
                    leads_on=self.follows_links,
                    # A page's translations are the site's own word, so none of them is spared.
                    is_required=nearby.get(url, False),
                )
            )
        is_promising = is_on_trial and any(self._is_promising(one, visit) for one in visits)
        for one in visits:
            if self._site.keeps(one.url):
                self._queue.add(one._replace(is_required=True))
            elif one.url in self._queue or self._traps.admits(one):
                self._queue.add(one)
        return Finds(is_promising, is_empty_date=is_a_date and trap_depth > 1)

    def _is_promising(self, new: Visit, visit: Visit) -> bool:
        is_own_plain_form = Address.of(visit.url).extends(Address.of(new.url))
        is_unknown = new.trap_depth <= 1 and new.url not in self._queue
        return is_unknown and not is_own_plain_form and self._queue.is_promising(new.url)

    def is_only_followed(self, url: str) -> bool:
        """Tell whether --drop-param keeps it unlisted, though it leads on, as ?page=2 does."""
        return self._whole_site is not None and self._site.own_url(url) != url

    def close(self) -> None:
        self._links = set()

    def _onward(self, record: PageRecord, visit: Visit) -> Iterator[Visit]:
        """Where a visitor ends up is no further from the start than the page itself."""
        exits = record.fingerprint and record.fingerprint.exits
        links = [record.redirect] if record.redirect else (exits or ())
        for url in filter(None, map(self._page_at, links)):
            if visit.redirects < MAX_REDIRECTS:
                yield visit._replace(url=url, redirects=visit.redirects + 1)

    def _targets(self, record: PageRecord, visit: Visit) -> tuple[dict[str, bool], list[str]]:
        """Return its other versions, each with whether it is a translation, and its new links.

        The versions are no further from the start than the page itself.
        """
        if not visit.leads_on:
            return {}, []
        unknown = (
            u for u in self._versions(record) if u not in self._queue or self._queue.by_depth
        )
        translations = {url for _, url in record.alternates}
        nearby = {page: url in translations for url in unknown if (page := self._page_at(url))}
        further = self._new_links(record) if self.follows_links and not record.nofollow else []
        if further and visit.depth == self._max_depth:
            self.is_cut_by_depth |= any(url not in nearby for url in further)
            further = []
        return nearby, further

    def _versions(self, record: PageRecord) -> list[str]:
        versions = [url for _, url in record.alternates if url != record.url]
        if record.canonical and self.follows_canonicals:
            versions.append(record.canonical)
        elif record.fingerprint and record.url.endswith("/index.html"):
            versions.append(record.url.removesuffix("index.html"))  # it may be its plain name
        return versions

    def _new_links(self, record: PageRecord) -> list[str]:
        urls = []
        for link in record.links:
            if link in self._links:
                continue
            if (url := self._page_at(link)) and url not in self._queue:
                urls.append(url)
            elif len(self._links) < _REMEMBERED_LINKS:
                self._links.add(link)
            else:
                self._links.clear()
        return list(dict.fromkeys([*urls, *self._only_followed_links(record)]))

    def _only_followed_links(self, record: PageRecord) -> Iterator[str]:
        """Only a page's links to itself are followed with the parameters that are dropped."""
        if self._whole_site is None:
            return
        page = self._site.own_url(record.url)
        own = (link for link in record.links if self._site.own_url(link) == page)
        for url in filter(None, map(self._whole_site.own_url, own)):
            if url != page and url not in self._queue and not self._site.excludes(url):
                yield url

    def _page_at(self, link: str) -> str | None:
        """Return the clean link, if it may lead to something that is to be listed."""
        url = self._site.own_url(link)
        if url and self._site.excludes(url):
            self.matched_globs.update(self._site.globs_matching(url))
            return None
        return url
