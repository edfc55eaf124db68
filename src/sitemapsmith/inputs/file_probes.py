"""Finding out whether the images in a sitemap exist, and the files that pages link to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sitemapsmith.clean import urls
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import CrawlOptions, Progress
from sitemapsmith.model.records import NO_FILE, Wanted
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.policy.verdict import PAGE_UNREACHABLE
from sitemapsmith.rules.pages import ListedPage
from sitemapsmith.rules.reach import IMAGE_BROKEN
from sitemapsmith.text.messages import Message

if TYPE_CHECKING:
    from sitemapsmith.pages.crawl.fetch import Fetcher


class FileProbes:
    """Only the site itself is asked. `dead_ends` says how each missing file fails."""

    def __init__(self, site: Site, entries: Iterable[ListedPage]) -> None:
        self.dead_ends: dict[str, Message] = {}
        self._site, self.outages = site, list[Issue]()
        self._images: defaultdict[str, list[tuple[ListedPage, str]]] = defaultdict(list)
        self._unchecked = set[str]()
        for entry in entries:
            for loc in entry.images:
                url, flags = site.cleaner.clean(loc, page=False)
                if not (flags & urls.UNUSABLE or site.excludes(url)):
                    self._images[url].append((entry, loc))

    @property
    def remarks(self) -> list[Message]:
        if not self._unchecked:
            return []

        return [
            Message(
                "Not checked: {count:image} that the site does not serve itself.",
                count=len(self._unchecked),
            )
        ]

    @property
    def broken_images(self) -> Iterator[Issue]:
        for url in filter(self.dead_ends.get, self._images):
            for entry, loc in self._images[url]:
                issue = entry.has(
                    IMAGE_BROKEN,
                    Message("image: {dead_end}", dead_end=self.dead_ends[url]),
                    entry.url,
                    url,
                )
                yield issue._replace(url=loc)

    def look_in(self, folder: SiteFolder) -> None:
        for url in self._images:
            # With a query, it is a server that makes the image.
            if "?" in url or not folder.can_vouch_for(url):
                self._unchecked.add(url)
            elif folder.lacks(url):
                self.dead_ends[url] = NO_FILE.message

    def fetch(
        self, linked: Iterable[str], fetcher: "Fetcher", options: CrawlOptions, progress: Progress
    ) -> None:
        from sitemapsmith.pages.crawl.chains import Chains

        origins = tuple(f"{origin_of(root)}/" for root in self._site.roots)
        wanted = [*self._images, *(url for url in linked if not self._site.excludes(url))]
        chains = Chains(
            lambda u: fetcher if u.startswith(origins) else None, Wanted(), options, progress
        )
        chains.fetch(url for url in wanted if url.startswith(origins))
        for url in dict.fromkeys(wanted):
            end = next(reversed(chains.of(url)), None)
            if end is None or end.redirect:
                if url in self._images:
                    self._unchecked.add(url)
            elif end.outage:
                self.outages.append(
                    Issue(PAGE_UNREACHABLE.unread, end.outage.message, url, None, url)
                )
            elif end.is_dead and end.broken:
                self.dead_ends[url] = end.broken.message
