"""Which addresses a fetched page adds to a crawl."""

import re

from sitemapsmith.clean.site import Site
from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.crawl.frontier import Frontier, Visit
from sitemapsmith.pages.crawl.lessons import Lessons
from sitemapsmith.pages.crawl.passages import Passages
from sitemapsmith.pages.crawl.queries import Address, names_in
from sitemapsmith.pages.crawl.redirects import is_temporary
from sitemapsmith.pages.crawl.traps import Traps, shape_of
from sitemapsmith.web.client import MAX_REDIRECTS

_REMEMBERED_LINKS = 200_000
# Such a link does something, such as rating a post, and is new for every visitor.
_ONE_TIME_KEY = re.compile(
    r"(?i)[?&][\w-]*(?:nonce|[cx]srf|sectok|(?:post|form|sess)_?key)[\w-]*=[\w-]{10}"
)


class Follower:
    def __init__(
        self,
        site: Site,
        queue: Frontier,
        traps: Traps,
        lessons: Lessons,
        passages: Passages,
        max_depth: int | None,
    ) -> None:
        self.follows_links = self.follows_canonicals = True
        self.is_cut_by_depth = False
        self.matched_globs: set[str] = set()
        self._site, self._queue = site, queue
        self._traps, self._lessons, self._passages = traps, lessons, passages
        self._max_depth = max_depth
        self._links: set[str] = set()  # as they were written; most are met again and again

    def follow(self, facts: PageFacts, visit: Visit) -> None:
        onward = facts.redirect if visit.redirects < MAX_REDIRECTS else None
        if onward and (url := self._page_at(onward)):
            diverted = visit.diverted or (visit.url if is_temporary(facts) else None)
            self._queue.add(
                visit._replace(url=url, redirects=visit.redirects + 1, diverted=diverted)
            )
        if facts.same_as:
            self._queue.add(visit._replace(url=facts.same_as))
        if not visit.leads_on:
            return
        # A page's other versions are no further from the start than the page itself.
        versions = [url for _, url in facts.alternates]
        versions += filter(None, [facts.canonical] * self.follows_canonicals)
        if facts.markup and not facts.canonical and facts.url.endswith("/index.html"):
            versions.append(facts.url.removesuffix("index.html"))  # it may be its plain name
        unknown = (url for url in versions if url not in self._queue or self._queue.by_depth)
        nearby = dict.fromkeys(filter(None, map(self._page_at, unknown)))
        further = self._new_links(facts) if self.follows_links and not facts.nofollow else []
        if further and visit.depth == self._max_depth:
            self.is_cut_by_depth |= any(url not in nearby for url in further)
            further = []
        self._lessons.meet(further)
        if facts.same_as:
            further = self._not_handed_on(further, facts, visit)
        own_shape, next_streak = shape_of(visit.url), None
        echoes = visit.echoes + 1 if facts.markup == visit.parent_markup else 0
        for url in (*nearby, *further):
            depth = visit.depth + (url not in nearby)
            if url in self._queue:
                self._queue.add(Visit(url, depth=depth))
                continue
            shape, streak = shape_of(url), 0
            if shape == own_shape:
                next_streak = next_streak or self._traps.next_streak(facts, shape, visit.streak)
                streak = next_streak
            if self._traps.admits(url, shape, streak, echoes):
                self._queue.add(
                    Visit(url, streak, depth, 0, echoes, facts.markup, self.follows_links)
                )

    def close(self) -> None:
        self._links = set()

    def _not_handed_on(self, links: list[str], facts: PageFacts, visit: Visit) -> list[str]:
        """A view of a page hands its parameters on to its links. Those wait until the end, by when
        the site has mostly led to the same pages without them.
        """
        names = names_in(Address.of(facts.url).beyond(Address.of(facts.same_as or facts.url)))
        plain = {url: Address.of(url).without(names).url for url in links}
        for url in links:
            if plain[url] != url:
                self._queue.set_aside(Visit(url, depth=visit.depth + 1), unless=plain[url])
        return [url for url in links if plain[url] == url]

    def _new_links(self, facts: PageFacts) -> list[str]:
        urls = []
        for link in facts.links:
            if link in self._links:
                continue
            if (url := self._page_at(link)) and url not in self._queue:
                urls.append(url)
            elif len(self._links) < _REMEMBERED_LINKS:
                self._links.add(link)
            else:
                self._links.clear()
        if facts.is_form or facts.same_as:  # its links to itself lead to nothing new
            own = Address.of(facts.same_as or facts.url)
            urls = [url for url in urls if not Address.of(url).extends(own)]
        return [
            *dict.fromkeys(urls),
            *(u for u in self._passages.of(facts) if u not in self._queue),
        ]

    def _page_at(self, link: str) -> str | None:
        """The link, cleaned, if it may lead to something that is to be listed."""
        url = self._site.own_url(link)
        if not url:
            return None
        if self._site.excludes(url):
            self.matched_globs.update(self._site.globs_matching(url))
            return None
        return None if _ONE_TIME_KEY.search(url) else url
