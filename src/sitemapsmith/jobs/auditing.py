"""`check --pages`: finding a site's pages for the page rules, in a folder or by crawling."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sitemapsmith.clean.documents import names_a_file
from sitemapsmith.clean.site import Site
from sitemapsmith.jobs.file_probes import FileProbes
from sitemapsmith.model.batch import Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.facts import Identity, PageFacts, Wanted
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import CheckOptions
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.state import state_path
from sitemapsmith.policy.verdict import PAGE_UNREACHABLE
from sitemapsmith.rules.copies import ReadAgain, copy_issues
from sitemapsmith.rules.inventory import Inventory
from sitemapsmith.rules.links import LinkGraph
from sitemapsmith.rules.pages import Entry, PageCheck, entries_in
from sitemapsmith.rules.reach import Reach
from sitemapsmith.text.display import plural
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import FileSource

if TYPE_CHECKING:
    from sitemapsmith.pages.crawl.crawler import Crawler
    from sitemapsmith.web.client import Client

_PROXYS_OWN = "/cdn-cgi/"  # Cloudflare's scripts rewrite these links, which answer 404 to others


class Audit:
    """Reads the pages of a sitemap that has been read. `remarks` names all that went unchecked."""

    def __init__(
        self,
        file_source: FileSource,
        site: Site,
        options: CheckOptions,
        sitemap: list[Batch],
        inventory: Inventory | None,
    ) -> None:
        self.remarks: list[str] = []
        self._options, self._sitemap, self._inventory = options, sitemap, inventory
        self._issues = list[Issue]()
        if isinstance(file_source, Disk) and options.crawl.verify:
            from sitemapsmith.web.client import Client

            with Client(site.base_url, site, options.http) as client:
                self._crawl(client, site)
        elif isinstance(file_source, Disk):
            self._read_folder(SiteFolder(file_source.folder, site, options.pages))
        else:
            self._crawl(file_source.client, site)  # type: ignore[attr-defined]

    def batches(self) -> Iterator[Batch]:
        yield from (replace(batch, alias_of=self._seen.alias_of) for batch in self._sitemap)
        yield from self._seen.batches()
        yield Batch("", issues=self._issues)

    def _apply_rules(self, read_again: ReadAgain, gap: str | None = None) -> None:
        """A `gap` says why some of the site's links were not seen."""
        seen, issues = self._seen, self._issues
        check = PageCheck(self._site, self._identity, self._entries, seen.fit)
        self.reach = Reach(self._site, self._identity, self._graph, check.pages)
        if self._sitemap[-1].coverage == Coverage.PARTIAL:
            self.remarks.append("Not checked: page-not-listed, as not all the sitemap was read.")
        else:
            issues += check.unlisted_issues(seen.original_of)
        if gap:
            missed = "For the same reason, page-not-listed and link-broken may have missed pages."
            self.remarks.append(f"Not checked: page-orphan, as {gap}. {missed}")
        else:
            issues += self.reach.orphan_issues()
        links = (url for url in self._graph.urls if _PROXYS_OWN not in url)
        ends = ((url, self._files.dead_ends.get(url) or seen.dead_end(url)) for url in links)
        issues += self.reach.broken_link_issues({url: end for url, end in ends if end})
        issues += [*copy_issues(check, read_again), *check.language_issues()]
        issues += [*self._files.broken_images, *self._files.outages]
        self.remarks += [*self.reach.remarks, *self._files.remarks]

    def _start(self, name: str, site: Site, identity: Identity, graph: LinkGraph) -> None:
        self._site, self._identity, self._graph = site, identity, graph
        self._seen = SeenPages(name, site, self._options.pages, identity, keeps_facts=True)
        self._entries = list(entries_in(self._sitemap, site))

    def _add(self, pages: Iterable[PageFacts], are_served: bool) -> None:
        def noted(facts: PageFacts) -> PageFacts:
            if self._inventory and not facts.is_inferred:
                objection = self._seen.objection_to(facts)
                url = facts.url if objection else self._seen.observe(facts)[0]
                self._inventory.add_seen(url, facts, objection, are_served)
            return facts

        self._seen.add(map(noted, pages))

    def _read_folder(self, folder: SiteFolder) -> None:
        graph = LinkGraph(folder.site, page_at=lambda url: url.partition("?")[0])
        self._start(str(folder.path), folder.site, folder.identity, graph)
        seen = self._seen
        pages = folder.pages(Wanted(links=True), self._options.progress, inherits=False)
        self._add(map(graph.add, pages), are_served=False)
        if not folder.files_read:
            raise UsageError(
                f"--pages needs the site's HTML files beside the sitemap, and {folder.path} has "
                "none. To check the pages on the live site, give --verify instead."
            )
        self.pages = seen.count
        named = {href for facts, _ in seen.fit for _, href in facts.alternates}
        named.update(_urls_in(self._entries))
        linked = filter(folder.can_vouch_for, graph.urls)
        urls = sorted({*filter(None, map(folder.site.own_url, named)), *linked})
        self._add((folder.other_file(url) for url in urls if not seen.knows(url)), are_served=False)
        self._files = FileProbes(folder.site, self._entries)
        self._files.look_in(folder)
        self._apply_rules(folder.read_again)

    def _crawl(self, client: "Client", site: Site) -> None:
        from sitemapsmith.jobs.crawling import open_crawler

        options, site = self._options, site.with_base_only() if client.stand_in else site
        gap = "only the pages of --children were fetched" if options.children else None
        path = state_path(site, options.pages, None, ".check") if options.crawl.verify else None
        job = (
            sorted(_locs_in(self._sitemap)) if path else (),
            options.crawl.sample,
            options.children,
        )
        with open_crawler(client, site, options, Wanted(links=True), path, job) as crawler:
            crawler.sessions.try_listed(_locs_in(self._sitemap), options.crawl)
            self._start(client.target, site, crawler.identity, LinkGraph(site))
            listed = sorted({entry.url: entry for entry in self._entries}.values())
            if (sample := options.crawl.sample) and sample < len(listed):
                gap = f"only a sample of {sample:,} of the {len(listed):,} pages was fetched"
                listed = random.Random(0).sample(listed, sample)
            crawler.follower.follows_links = crawler.follower.follows_canonicals = not gap
            crawler.on_page, crawler.keeps_links = self._graph.add, path is not None
            for facts in crawler.pages():  # those of an earlier run
                self._graph.add(facts)
            for url in (*_urls_in(listed), *(() if gap else site.roots)):
                crawler.seed(url)
            crawler.run()
            crawler.find_second_names()
            self._issues += _second_name_issues(crawler, listed)
            pages = [replace(f, links=()) if f.links else f for f in crawler.pages()]
            # Each linked file is asked for below, so what the crawl took it for is of no use.
            pages = [facts for facts in pages if not (facts.is_inferred and facts.not_a_page)]
            if not crawler.queue:
                crawler.ledger.discard()
        self._add((f for f in pages if comparison_key(f.url) not in crawler.second_names), True)
        self.pages = sum(not facts.is_inferred for facts in pages)
        self._issues += crawler.traps.issues(client.target)
        self._files = FileProbes(site, listed)
        if crawler.queue:
            limit = f"--max-pages is {options.crawl.max_pages:,}"
            cause = "the site is down" if crawler.is_down else limit
            message = f"{len(crawler.queue):,} pages were not fetched: {cause}"
            self._issues.append(Issue(PAGE_UNREACHABLE.unread, message, client.target))
        else:
            linked = filter(names_a_file, () if gap else self._graph.urls)
            files = [url for url in linked if not self._seen.knows(url)]
            self._files.fetch(files, crawler.fetcher, options.crawl, options.progress)
        # A page that was not read may hold the only link to another.
        unread = len(crawler.queue) + sum(bool(f.outage or f.is_off_limits) for f in pages)
        gap = gap or (f"{plural(unread, 'page')} could not be read" if unread else None)
        self._apply_rules(partial(_fetch_again, crawler, options), gap)


def _fetch_again(
    crawler: "Crawler", options: CheckOptions, pages: list[PageFacts]
) -> dict[str, PageFacts]:
    from sitemapsmith.pages.crawl.chains import Chains

    urls, fetcher = [facts.url for facts in pages if not crawler.is_down], crawler.fetcher
    chains = Chains(
        dict.fromkeys(urls, fetcher).get, Wanted(content=True), options.crawl, options.progress
    )
    chains.fetch(urls)
    return {url: chains.of(url)[0] for url in urls}


def _second_name_issues(crawler: "Crawler", listed: list[Entry]) -> Iterator[Issue]:
    from sitemapsmith.pages.crawl.twins import merge_issues

    entries = {comparison_key(entry.url): entry for entry in listed}
    for issue in merge_issues(crawler.second_names, crawler.ledger, ""):
        if entry := entries.get(comparison_key(issue.url or "")):
            rule = issue.rule.mild if issue.result in entries else issue.rule
            yield entry.has(rule, f"gives the same page as {issue.result}", issue.result or "")


def _locs_in(sitemap: list[Batch]) -> Iterator[str]:
    return (loc for batch in sitemap if batch.rows for loc in batch.locs)


def _urls_in(entries: list[Entry]) -> list[str]:
    return [entry.url for entry in entries] + [href for entry in entries for _, href in entry.links]
