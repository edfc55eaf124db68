"""`check --pages`: finding a site's pages for the page rules, in a folder or by crawling."""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.facts import Identity, Wanted
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import CheckOptions
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.state import state_path
from sitemapsmith.policy.verdict import PAGE_UNREACHABLE
from sitemapsmith.rules.pages import Entry, PageCheck
from sitemapsmith.text.display import plural
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import FileSource

if TYPE_CHECKING:
    from sitemapsmith.web.client import Client


class Audit:
    """Reads the pages of a sitemap that has been read. `remarks` names all that went unchecked."""

    def __init__(
        self, file_source: FileSource, site: Site, options: CheckOptions, sitemap: list[Batch]
    ) -> None:
        self.remarks: list[str] = []
        self._options, self._sitemap, self._issues = options, sitemap, list[Issue]()
        gap = None
        if isinstance(file_source, Disk) and options.crawl.verify:
            from sitemapsmith.web.client import Client

            with Client(site.base_url, site, options.http) as client:
                gap = self._crawl(client, site)
        elif isinstance(file_source, Disk):
            self._read_folder(SiteFolder(file_source.folder, site, options.pages))
        else:
            gap = self._crawl(file_source.client, site)  # type: ignore[attr-defined]
        has_every_entry = sitemap[-1].coverage != Coverage.PARTIAL
        if not has_every_entry:
            self.remarks.append("Not checked: page-not-listed, as not all the sitemap was read.")
        if gap:
            missed = "For the same reason, page-not-listed may have missed pages."
            self.remarks.append(f"Not checked: page-orphan, as {gap}. {missed}")
        self._issues += self._check.issues(self._seen.fit, has_every_entry, has_every_link=not gap)

    def batches(self) -> Iterator[Batch]:
        yield from (replace(batch, alias_of=self._seen.alias_of) for batch in self._sitemap)
        yield from self._seen.batches()
        yield Batch("", issues=self._issues)

    def _start(self, name: str, site: Site, identity: Identity) -> None:
        self._seen = SeenPages(name, site, self._options.pages, identity, keeps_facts=True)
        self._check = PageCheck(site, identity, self._sitemap)

    def _read_folder(self, folder: SiteFolder) -> None:
        self._start(str(folder.path), folder.site, folder.identity)
        seen, entries = self._seen, self._check.entries
        pages = folder.pages(Wanted(links=True), self._options.progress, inherits=False)
        seen.add(map(self._check.add_links, pages))
        if not folder.files_read:
            raise UsageError(
                f"--pages needs the site's HTML files beside the sitemap, and {folder.path} has "
                "none. To check the pages on the live site, give --verify instead."
            )
        self.pages = seen.count
        named = {href for facts, _ in seen.fit for _, href in facts.alternates}
        named.update(_urls_in(entries))
        urls = sorted(set(filter(None, map(folder.site.own_url, named))))
        seen.add(folder.other_file(url) for url in urls if not seen.knows(url))

    def _crawl(self, client: "Client", site: Site) -> str | None:
        """Why some of the site's links were not seen, if so."""
        from sitemapsmith.jobs.crawling import open_crawler
        from sitemapsmith.pages.crawl.twins import merge_issues

        options, site = self._options, site.with_base_only() if client.stand_in else site
        gap = "only the pages of --children were fetched" if options.children else None
        path = state_path(site, options.pages, None, ".check") if options.crawl.verify else None
        subject = (
            sorted(loc for batch in self._sitemap if batch.rows for loc in batch.locs)
            if path
            else ()
        )
        job = subject, options.crawl.sample, options.children
        with open_crawler(client, site, options, Wanted(links=True), path, job) as crawler:
            self._start(client.target, site, crawler.identity)
            listed = sorted({entry.url: entry for entry in self._check.entries}.values())
            if (sample := options.crawl.sample) and sample < len(listed):
                gap = f"only a sample of {sample:,} of the {len(listed):,} pages was fetched"
                listed = random.Random(0).sample(listed, sample)
            crawler.follower.follows_links = crawler.follower.follows_canonicals = not gap
            crawler.on_page, crawler.keeps_links = self._check.add_links, path is not None
            for facts in crawler.pages():  # those of an earlier run
                self._check.add_links(facts)
            for url in (*_urls_in(listed), *(() if gap else site.roots)):
                crawler.seed(url)
            crawler.run()
            crawler.find_second_names()
            names, own = (
                crawler.second_names,
                {comparison_key(entry.url): entry for entry in listed},
            )
            for issue in merge_issues(names, crawler.ledger, ""):
                if entry := own.get(comparison_key(issue.url or "")):
                    found = issue._replace(message=f"gives the same page as {issue.result}")
                    self._issues.append(found.at(entry.file, entry.line, entry.url))
            pages = [replace(f, links=()) if f.links else f for f in crawler.pages()]
            if not crawler.queue:
                crawler.ledger.discard()
        self._seen.add(f for f in pages if comparison_key(f.url) not in names)
        self.pages = sum(not facts.is_inferred for facts in pages)
        self._issues += crawler.traps.issues(client.target)
        if crawler.queue:
            limit = f"--max-pages is {options.crawl.max_pages:,}"
            cause = "the site is down" if crawler.is_down else limit
            message = f"{len(crawler.queue):,} pages were not fetched: {cause}"
            self._issues.append(Issue(PAGE_UNREACHABLE.unread, message, client.target))
        # A page that was not read may hold the only link to another.
        unread = len(crawler.queue) + sum(bool(f.outage or f.is_off_limits) for f in pages)
        return gap or (f"{plural(unread, 'page')} could not be read" if unread else None)


def _urls_in(entries: list[Entry]) -> list[str]:
    return [entry.url for entry in entries] + [href for entry in entries for _, href in entry.links]
