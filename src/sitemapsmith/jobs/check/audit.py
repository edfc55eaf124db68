"""`check --pages`: finding a site's pages for the page rules, in a folder or by crawling.

The pages reach the pipeline as observations beside the sitemap's entries, which gives each its
verdict. The rules that need the whole site, in `rules.pages` and `rules.reach`, are applied here.
"""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sitemapsmith.clean.documents import names_a_file
from sitemapsmith.clean.site import Site
from sitemapsmith.inputs.file_probes import FileProbes
from sitemapsmith.model.batch import Alias, Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import CheckOptions
from sitemapsmith.model.records import Kind, PageRecord, Wanted
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.pages.state import state_path
from sitemapsmith.policy.link_graph import LinkGraph
from sitemapsmith.policy.verdict import PAGE_UNREACHABLE
from sitemapsmith.rules.inventory import Inventory
from sitemapsmith.rules.pages import ListedPage, PageCheck, copy_issues, entries_in, leftover_issues
from sitemapsmith.rules.reach import Reach
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import FileSource

if TYPE_CHECKING:
    from sitemapsmith.web.client import Client


class Audit:
    """An audit reads the pages of a sitemap's site. `remarks` names all that went unchecked."""

    def __init__(
        self,
        file_source: FileSource,
        site: Site,
        options: CheckOptions,
        sitemap: list[Batch],
        inventory: Inventory | None,
    ) -> None:
        self.remarks: list[Message] = []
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
        yield from (replace(batch, alias_of=self._alias_of) for batch in self._sitemap)
        yield from self._seen.batches()
        yield Batch("", issues=self._issues)

    def _alias_of(self, url: str, is_link: bool) -> Alias | None:
        """A listed copy is reported as that, and not as its original's second entry too."""
        is_copy = self._seen.identity(url) != self._model.identity(url)
        return None if is_copy and not is_link else self._seen.alias_of(url, is_link)

    def _apply_rules(self, gap: Message | None = None) -> None:
        """A `gap` says why some of the site's links were not seen."""
        seen, issues = self._seen, self._issues
        check = PageCheck(self._site, self._identity, self._entries, seen.fit)
        self.reach = Reach(self._site, self._identity, self._graph, check.pages)
        if self._sitemap[-1].coverage == Coverage.PARTIAL:
            self.remarks.append(
                Message("Not checked: page-not-listed, as not all the sitemap was read.")
            )
        else:
            issues += check.unlisted_issues(seen.original_of)
            issues += leftover_issues(self._site, self._unlisted_leftovers())
        if gap:
            missed = Message(
                "For the same reason, page-not-listed and link-broken may have missed pages."
            )
            self.remarks.append(
                Message("Not checked: page-orphan, as {gap}. {missed}", gap=gap, missed=missed)
            )
        else:
            issues += self.reach.orphan_issues()
        dead_files = self._files.dead_ends
        issues += self.reach.broken_link_issues(
            lambda url: dead_files.get(url) or seen.dead_end(url)
        )
        issues += copy_issues(self._entries, seen.copies, self._model.identity)
        issues += check.language_issues()
        issues += [*self._files.broken_images, *self._files.outages]
        self.remarks += [*self.reach.remarks, *self._files.remarks]

    def _unlisted_leftovers(self) -> dict[str, Message]:
        """Return the reason for each page that seems left over, and that a build would not list."""
        return {
            url: found.reason
            for url, found in self._seen.doubtful.items()
            if found.kind == Kind.LEFTOVER and not found.is_listed
        }

    def _start(self, name: str, model: SiteModel, graph: LinkGraph) -> None:
        self._site, self._model, self._graph = model.site, model, graph
        self._seen = SeenPages(name, model, keeps_records=True)
        self._identity = self._seen.identity
        self._entries = list(entries_in(self._sitemap, model.site))
        model.vouched = {model.identity(entry.url) for entry in self._entries}

    def _add(self, pages: Iterable[PageRecord], are_served: bool) -> None:
        def noted(record: PageRecord) -> PageRecord:
            if self._inventory and record.is_requested:
                objection = self._seen.objection_to(record)
                url = record.url if objection else self._seen.observe(record)[0]
                self._inventory.add_seen(url, record, objection, are_served)
            return record

        self._seen.add(map(noted, pages))

    def _read_folder(self, folder: SiteFolder) -> None:
        graph = LinkGraph(folder.site, page_at=lambda url: url.partition("?")[0])
        self._start(str(folder.path), folder.model, graph)
        seen = self._seen
        pages = folder.pages(Wanted(links=True), self._options.progress, folder.model.vouched)
        self._add(map(graph.add, pages), are_served=False)
        if not folder.files_read:
            raise UsageError(
                Message(
                    "--pages needs the site's HTML files beside the sitemap, and {path} has none. "
                    "To check the pages on the live site, give --verify instead.",
                    path=str(folder.path),
                )
            )
        self.pages = seen.count
        named = {href for record, _ in seen.fit for _, href in record.alternates}
        named.update(_urls_in(self._entries))
        linked = filter(folder.can_vouch_for, graph.urls)
        urls = sorted({*filter(None, map(folder.site.own_url, named)), *linked})
        self._add((folder.other_file(url) for url in urls if not seen.knows(url)), are_served=False)
        self._files = FileProbes(folder.site, self._entries)
        self._files.look_in(folder)
        self._apply_rules()

    def _crawl(self, client: "Client", site: Site) -> None:
        from sitemapsmith.inputs.crawling import open_crawler

        options, site = self._options, site.with_base_only() if client.staging else site
        gap = Message("only the pages of --children were fetched") if options.children else None
        path = state_path(site, options.pages, None, ".check") if options.crawl.verify else None
        job = (
            sorted(_locs_in(self._sitemap)) if path else (),
            options.crawl.sample,
            options.children,
        )
        with open_crawler(client, site, options, Wanted(links=True), path, job) as crawler:
            crawler.sessions.try_listed(_locs_in(self._sitemap), options.crawl)
            self._start(client.target, crawler.model, LinkGraph(site))
            listed = sorted({entry.url: entry for entry in self._entries}.values())
            if (sample := options.crawl.sample) and sample < len(listed):
                gap = Message(
                    "only a sample of {sample} of the {count} pages was fetched",
                    sample=sample,
                    count=len(listed),
                )
                listed = random.Random(0).sample(listed, sample)
            crawler.follower.follows_links = crawler.follower.follows_canonicals = not gap
            crawler.on_page, crawler.keeps_links = self._graph.add, path is not None
            for record in crawler.pages():  # those of an earlier run
                self._graph.add(record)
            for url in (*_urls_in(listed), *(() if gap else site.roots)):
                crawler.seed(url)
            crawler.run()
            crawler.finish()
            # Each linked file is asked for below, so what the crawl took it for is of no use.
            known = (r for r in crawler.pages() if r.is_requested or not r.not_a_page)
            pages = [record._replace(links=()) for record in known]
            self._add(pages, are_served=True)
            if not crawler.queue:
                crawler.state.discard()
        self.pages = sum(record.is_requested for record in pages)
        self._issues += crawler.traps.issues(client.target)
        self._files = FileProbes(site, listed)
        if crawler.queue:
            limit = Message("--max-pages is {limit}", limit=options.crawl.max_pages)
            cause = Message("the site is down") if crawler.is_down else limit
            message = Message(
                "{count} pages were not fetched: {cause}", count=len(crawler.queue), cause=cause
            )
            self._issues.append(Issue(PAGE_UNREACHABLE.unread, message, client.target))
        else:
            linked = filter(names_a_file, () if gap else self._graph.urls)
            files = [url for url in linked if not self._seen.knows(url)]
            self._files.fetch(files, crawler.fetcher, options.crawl, options.progress)
        # A page that was not read may hold the only link to another.
        unread = len(crawler.queue) + sum(bool(f.outage or f.is_off_limits) for f in pages)
        gap = gap or (Message("{pages:page} could not be read", pages=unread) if unread else None)
        self._apply_rules(gap)


def _locs_in(sitemap: list[Batch]) -> Iterator[str]:
    return (loc for batch in sitemap if batch.rows for loc in batch.locs)


def _urls_in(entries: list[ListedPage]) -> list[str]:
    return [entry.url for entry in entries] + [href for entry in entries for _, href in entry.links]
