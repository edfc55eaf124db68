"""`check --pages`: finding a site's pages for the page rules, in a folder or by crawling."""

import random
from typing import TYPE_CHECKING

from sitemapsmith.core.encoding import comparison_key
from sitemapsmith.core.errors import UsageError
from sitemapsmith.core.notes import Fault
from sitemapsmith.core.options import Options
from sitemapsmith.core.site import Site
from sitemapsmith.reader.disk import Disk
from sitemapsmith.reader.places import Place
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.rules.hreflang import LinkGraph
from sitemapsmith.rules.pages import PageCheck
from sitemapsmith.sources.site.facts import Wanted
from sitemapsmith.sources.site.folder import SiteFolder, file_identity

if TYPE_CHECKING:
    from sitemapsmith.web.client import Client


class Audit:
    def __init__(self, place: Place, site: Site, options: Options, log: FindingLog) -> None:
        self.remarks: list[str] = []
        self.is_whole = not options.children
        self._place, self._options, self._log = place, options, log
        if isinstance(place, Disk):
            if options.render or options.sample:
                raise UsageError(
                    "--render and --sample are for a live site. A folder is read whole."
                )
            self._folder = SiteFolder(place.folder, site, options)
            self._site, identity = self._folder.site, file_identity
        else:
            self._client: Client = place.client  # type: ignore[attr-defined]
            self._site, identity = (
                site.with_base_only() if self._client.stand_in else site,
                comparison_key,
            )
        self.pages = PageCheck(self._site, log, identity, not options.ignore_canonical)

    def run(self, graph: LinkGraph) -> None:
        if isinstance(self._place, Disk):
            self.pages.add_pages(self._folder.pages(Wanted(links=True)))
            self.pages.check(graph, self._folder.other_file, not self._options.children)
        else:
            self._crawl(self._client)
            self.pages.check(graph, lambda _: None, self.is_whole)

    def _crawl(self, client: "Client") -> None:
        from sitemapsmith.sources.crawl.crawler import Crawler
        from sitemapsmith.sources.crawl.progress import open_progress

        options, listed = self._options, sorted(self.pages.listed.values())
        if options.sample and options.sample < len(listed):
            self.remarks.append(
                f"Pages: a sample of {options.sample:,} of the {len(listed):,} listed, with their "
                "alternates. Unlisted and unlinked pages were not looked for."
            )
            listed, self.is_whole = random.Random(0).sample(listed, options.sample), False
        with open_progress() as progress:
            crawler = Crawler(client, self._site, options, progress, Wanted(links=True))
            crawler.follows_links, crawler.on_page = self.is_whole, self.pages.add_links
            alternates = [href for entry in listed for _, href in entry.links]
            for url in (
                *(entry.url for entry in listed),
                *alternates,
                *self._site.roots * self.is_whole,
            ):
                crawler.seed(url)
            crawler.run()
            self.pages.add_pages(crawler.pages())
        for url, reason in crawler.traps.found.values():
            self._log.add(Fault("crawl-trap", reason, client.target, None, url))
        if crawler.queue:
            cause = (
                "the site is down" if crawler.is_down else f"--max-pages is {options.max_pages:,}"
            )
            message = f"{len(crawler.queue):,} pages were not fetched: {cause}"
            self._log.add(Fault("page-unreachable", message, client.target, unread=True))
        # A page that failed may have held the only link to another.
        self.is_whole &= not crawler.queue and not crawler.failures
