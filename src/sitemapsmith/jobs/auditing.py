"""`check --pages`: finding a site's pages for the page rules, in a folder or by crawling."""

import random
from collections.abc import Callable
from typing import TYPE_CHECKING

from sitemapsmith.clean.site import Site
from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.model.issues import Fault
from sitemapsmith.model.options import CheckOptions
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.listing import Identity
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.rules.hreflang import LinkGraph
from sitemapsmith.rules.pages import PageCheck
from sitemapsmith.text.display import plural
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import FileSource

if TYPE_CHECKING:
    from sitemapsmith.web.client import Client


class Audit:
    """`remarks` names all that could not be checked."""

    def __init__(
        self, file_source: FileSource, site: Site, options: CheckOptions, log: FindingLog
    ) -> None:
        self.remarks: list[str] = []
        self._file_source, self._options, self._log = file_source, options, log
        identity: Identity = comparison_key
        if isinstance(file_source, Disk):
            self._folder = SiteFolder(file_source.folder, site, options.pages)
            self._site, identity = self._folder.site, self._folder.identity
        else:
            self._client: Client = file_source.client  # type: ignore[attr-defined]
            self._site = site.with_base_only() if self._client.stand_in else site
        self.pages = PageCheck(self._site, log, identity, not options.pages.ignore_canonical)

    def run(self, graph: LinkGraph, has_every_entry: bool) -> None:
        if not has_every_entry:
            self.remarks.append(
                "Not checked: page-not-listed, as part of the sitemap was not read."
            )
        unseen: Callable[[str], PageFacts | None]
        if isinstance(self._file_source, Disk):
            self.pages.add_pages(self._folder.pages(Wanted(links=True), self._options.progress))
            unseen, gap = self._folder.other_file, None
        else:
            unseen, gap = lambda _: None, self._crawl(self._client)
        if gap:
            self.remarks.append(
                f"Not checked: page-orphan, as {gap}. For the same reason, page-not-listed may "
                "have missed pages."
            )
        self.pages.check(graph, unseen, has_every_entry=has_every_entry, has_every_link=not gap)

    def _crawl(self, client: "Client") -> str | None:
        """Why some of the site's links were not seen, if so."""
        from sitemapsmith.pages.crawl.crawler import Crawler
        from sitemapsmith.pages.crawl.fetch import Fetcher
        from sitemapsmith.pages.crawl.ledger import open_ledger

        options, listed = self._options, sorted(self.pages.listed.values())
        gap = "only the pages of --children were fetched" if options.children else None
        if options.crawl.sample and options.crawl.sample < len(listed):
            gap = f"only a sample of {options.crawl.sample:,} of the {len(listed):,} pages was fetched"
            listed = random.Random(0).sample(listed, options.crawl.sample)
        with open_ledger() as ledger:
            crawler = Crawler(
                Fetcher(client, self._site, options.pages),
                ledger,
                options.crawl,
                Wanted(links=True),
                options.progress,
            )
            crawler.follows_links, crawler.on_page = not gap, self.pages.add_links
            alternates = [href for entry in listed for _, href in entry.links]
            starts = () if gap else self._site.roots
            for url in (*(entry.url for entry in listed), *alternates, *starts):
                crawler.seed(url)
            crawler.run()
            self.pages.add_pages(crawler.pages())
        for url, reason in crawler.traps.found.values():
            self._log.add(Fault("crawl-trap", reason, client.target, None, url))
        if crawler.queue:
            cause = (
                "the site is down"
                if crawler.is_down
                else f"--max-pages is {options.crawl.max_pages:,}"
            )
            message = f"{len(crawler.queue):,} pages were not fetched: {cause}"
            self._log.add(Fault("page-unreachable", message, client.target, unread=True))
        # A page that was not read may hold the only link to another.
        unread = len(crawler.queue) + sum(
            bool(facts.outage or facts.is_off_limits) for facts, _ in self.pages.pages.values()
        )
        return gap or (f"{plural(unread, 'page')} could not be read" if unread else None)
