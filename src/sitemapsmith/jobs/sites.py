"""Opening a folder or a live site as a source of `build`, with the state that it keeps."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.jobs.destination import Destination
from sitemapsmith.jobs.inputs import Opened
from sitemapsmith.model.batch import Alias, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.facts import Wanted
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.page import Page
from sitemapsmith.pages import lastmod
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.state import open_state, state_path
from sitemapsmith.pipeline.render import folder_of


class SiteSources:
    def __init__(self, options: BuildOptions, destination: Destination, stack: ExitStack) -> None:
        self._seen: list[SeenPages] = []
        self._options, self._destination, self._stack = options, destination, stack
        pages = options.pages
        self._wanted = Wanted(images=pages.images, content=pages.lastmod == "content")
        self._content: tuple[sqlite3.Connection, lastmod.ContentDates] | None = None

    def published(self) -> None:
        """State moves on only now, so that a failed build is compared with the same past."""
        if self._content:
            self._content[0].commit()

    def alias_of(self, url: str, is_link: bool) -> Alias | None:
        return next(filter(None, (seen.alias_of(url, is_link) for seen in self._seen)), None)

    def open_folder(self, path: Path, site: Site) -> Opened:
        folder = SiteFolder(path, site, self._options.pages)

        def batches(site: Site) -> Iterator[Batch]:
            seen = SeenPages(str(path), site, self._options.pages, folder.identity)
            self._seen.append(seen)
            pages = folder.pages(self._wanted, self._options.progress)
            seen.add(pages, self._lastmod_of(site, path))
            if not folder.files_read:
                raise UsageError(f"{path} holds no HTML file. For a sitemap, name its file.")
            yield seen.about_the_site(is_only_source=not self._destination.sources.are_several)
            yield from seen.batches()

        return Opened(batches, site=folder.site)

    def open_crawl(self, start: str, given: SiteLike) -> Opened:
        from sitemapsmith.pages.crawl import source
        from sitemapsmith.pages.crawl.crawler import Crawler
        from sitemapsmith.pages.crawl.fetch import Fetcher
        from sitemapsmith.pages.crawl.ledger import open_ledger
        from sitemapsmith.pages.crawl.live import own_pages, served_pages
        from sitemapsmith.web.client import Client

        options = self._options
        client = Client(start, known_site(given), options.http)
        if options.pages.ignore_robots and not client.stand_in:
            raise UsageError("--ignore-robots is for staging. Give the real site's --base-url.")
        self._stack.enter_context(client)
        site = known_site(given) or site_at(source.landing_base(client), given)
        site = site.with_base_only() if client.stand_in else site
        lastmod_of = self._lastmod_of(site, None)

        out, is_dry = self._destination.out, options.publish.dry_run
        path = None if is_dry else state_path(site, options.pages, out, ".crawl")
        wanted = self._wanted._replace(links=True)
        policy = (site.roots, site.exclude, site.cleaner.spelling_patterns(page=True), wanted)
        credentials = bool(options.http.auth), len(options.http.headers)
        access = (options.crawl.render, options.pages.ignore_robots, *credentials)
        described = repr((client.outward(client.target), policy, access))
        settings = f"{hashlib.sha256(described.encode()).hexdigest()} {options.pages.engine}"
        ledger = self._stack.enter_context(open_ledger(path, settings))
        fetcher = Fetcher(client, site, options.pages)
        crawler = Crawler(fetcher, ledger, options.crawl, wanted, options.progress)
        crawler.fetcher.last_seen = self._content[1].last_seen if self._content else None
        crawl = source.CrawlSource(crawler, client.target, site, options)

        def live_pages() -> list[Page]:
            if pages := own_pages(self._destination.live(site).pages(), site):
                return pages
            # A new checkout has no earlier output, but the site may serve it.
            pages, served = served_pages(client, crawler.fetcher, site, options.crawl), {}
            for number, root in enumerate(site.roots):
                served[folder_of(site, number)] = [p for p in pages if p.loc.startswith(root)]
            self._destination.sources.served |= served if pages else {}
            return pages

        self._seen.append(crawl.seen)
        return Opened(lambda _: crawl.batches(lastmod_of, live_pages), site)

    def _lastmod_of(self, site: Site, folder: Path | None) -> lastmod.LastmodOf:
        mode = self._options.pages.lastmod
        if mode == "content":
            if not self._content:
                path = state_path(site, self._options.pages, self._destination.out)
                database = self._stack.enter_context(open_state(path, lastmod.CONTENT_STATE))
                self._content = database, lastmod.ContentDates(database, site)
            return self._content[1]
        if mode in ("declared", "none"):
            return lastmod.declared_date if mode == "declared" else lastmod.no_date
        if folder is None:
            raise UsageError(f"--lastmod {mode} needs a folder. A crawl takes --lastmod content.")
        return lastmod.commit_times(folder) if mode == "git" else lastmod.file_times(site)
