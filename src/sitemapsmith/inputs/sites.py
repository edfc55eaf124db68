"""This module opens a folder or a live site as a source, and verifies lists against a site."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.addresses import roots_of
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.inputs.deployed import served_dates
from sitemapsmith.inputs.file_probes import FileProbes
from sitemapsmith.inputs.linked import link_addresses
from sitemapsmith.inputs.lists import Opened
from sitemapsmith.inputs.previous import PreviousSitemap
from sitemapsmith.model.batch import Alias, Batch
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.page import Page
from sitemapsmith.model.records import Wanted
from sitemapsmith.pages import lastmod
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.generator import LINKS
from sitemapsmith.pages.html import require_selector
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.state import open_state, state_path
from sitemapsmith.publish.guard import Sources
from sitemapsmith.rules.pages import entries_in
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import AnyPath

if TYPE_CHECKING:
    from sitemapsmith.pages.crawl.crawler import Crawler
    from sitemapsmith.pages.crawl.source import CrawlSource
    from sitemapsmith.web.client import Client

_SHELL_HINT = Message(
    "The folder is an empty shell that scripts fill. To find its pages, serve it, and build from "
    "its address with --render."
)


class _Vouched:
    """The pages that a folder's sitemaps list. The live one is read only if a page is in doubt."""

    def __init__(self, folder: SiteFolder, previous: PreviousSitemap | None) -> None:
        self._folder, self._previous = folder, previous

    def __contains__(self, identity: object) -> bool:
        return identity in self._folder.generator.identities or identity in self._live

    @cached_property
    def _live(self) -> set[str]:
        folder = self._folder
        pages = self._previous.published_pages(folder.site) if self._previous else ()
        return {folder.identity(folder.site.own_url(page.loc) or page.loc) for page in pages}


class SiteSources:
    """A job's folders and live sites, which share the state of --lastmod content."""

    def __init__(
        self,
        options: BuildOptions,
        stack: ExitStack,
        learned: Sources,
        previous: PreviousSitemap | None,
    ) -> None:
        self.seen: list[SeenPages] = []
        self.folders: list[SiteFolder] = []
        self._options, self._stack = options, stack
        self._learned, self._previous = learned, previous
        self._out = previous.out if previous else None
        pages = options.pages
        content = pages.lastmod == "content"
        self._wanted = Wanted(
            images=pages.images, content=content, traits=pages.traits, selector=pages.content
        )
        if pages.content:
            require_selector(pages.content)
        self._content: tuple[sqlite3.Connection, lastmod.ContentDates] | None = None

    def published(self) -> None:
        """State moves on only now, so that a failed build is compared with the same past."""
        if self._content:
            self._content[0].commit()

    def hints(self) -> list[Message]:
        return self._content[1].hints() if self._content else []

    def alias_of(self, url: str, is_link: bool) -> Alias | None:
        return next(filter(None, (seen.alias_of(url, is_link) for seen in self.seen)), None)

    def open_folder(self, path: AnyPath, site: Site) -> Opened:
        folder = SiteFolder(path, site, self._options.pages)
        self.folders.append(folder)

        def batches(site: Site) -> Iterator[Batch]:
            seen = SeenPages(str(path), folder.model)
            folder.model.vouched = _Vouched(folder, self._previous)
            self.seen.append(seen)
            pages = folder.pages(self._wanted, self._options.progress)
            seen.add(pages, self._lastmod_of(site, path if isinstance(path, Path) else None))
            if not folder.files_read:
                raise UsageError(
                    Message(
                        "{path} holds no HTML file. For a sitemap, name its file.", path=str(path)
                    )
                )
            yield seen.about_the_site(is_only_source=not self._learned.are_several)
            for batch in seen.batches():
                probes = _probes([batch], site)
                probes.look_in(folder)
                yield replace(batch, issues=[*batch.issues, *probes.broken_images])
            yield Batch(str(path), hints=[_SHELL_HINT] if folder.is_empty_shell() else [])
            generator = folder.generator
            if seen.has_inherited_links:
                generator.used.add(LINKS)
            self._options.layout.kept |= generator.used
            if self._previous:
                layout = self._options.layout
                linked = (url.removeprefix(site.base_url) for url in link_addresses(layout, site))
                hints = generator.hints(seen.listed_as, needed=[layout.name, *linked])
                yield Batch(str(path), hints=list(hints))

        return Opened(batches, site=folder.site)

    def open_crawl(self, start: str, given: SiteLike) -> Opened:
        from sitemapsmith.pages.crawl.source import landing_base, served_pages

        client = self._client(start, known_site(given))
        site = (known_site(given) or site_at(landing_base(client), given)).for_one_crawl()
        site = site.with_base_only() if client.staging else site
        lastmod_of = self._lastmod_of(site, None)
        crawler, crawl = self._crawl(client, site, ".crawl")

        @cache
        def served() -> tuple[list[Page], list[Message]]:
            failures: list[Message] = []
            pages = served_pages(client, crawler.fetcher, self._options.layout.name, failures)
            return self._of_own_section(self._cleaned(pages, crawler)), failures

        def live_pages() -> list[Page]:
            if pages := self._published_pages(site, crawler):
                return pages
            # A new checkout has no earlier output, but the site may serve it.
            pages, failures = served()
            if failures and not self._options.crawl.allow_partial:
                raise IncompleteError(
                    Message(
                        "Nothing was published, as the live sitemap cannot be had ({failure}), "
                        "and its pages could be lost. Run it again, or add --allow-partial.",
                        failure=failures[0],
                    )
                )
            for root in roots_of(site) if pages else ():
                self._learned.served[root.folder] = [p for p in pages if p.loc.startswith(root.url)]
            return pages

        unread: list[Message] = []

        def served_urls() -> list[str]:
            pages, failures = served()
            unread.extend(failures)
            served.cache_clear()  # which makes room for the results
            return [page.loc for page in pages]

        def batches(site: Site) -> Iterator[Batch]:
            yield from crawl.batches(lastmod_of, live_pages, served_urls)
            hints = [
                Message("Pages that only this sitemap lists may be missing: {why}", why=f)
                for f in unread
            ]
            yield Batch(start, hints=hints[:1])

        return Opened(batches, site)

    def verified(self, rows: list[Batch], start: str, site: Site) -> Iterator[Batch]:
        """Yield what the live site says of the lists' URLs, and then the lists' own batches."""
        from sitemapsmith.pages.crawl.fetch import Fetcher
        from sitemapsmith.pages.crawl.sessions import Sessions
        from sitemapsmith.pages.crawl.source import Moves

        listing = [b for b in rows if b.rows and not b.skipped and "seen" not in b.columns]
        locs = [loc for batch in listing for loc in text_series(batch.locs).drop_nulls()]
        hrefs = (href for b in listing for links in b.link_sets for _, href in links or ())
        client = self._client(start, site)
        site = site.with_base_only() if client.staging else site
        sessions = Sessions(Fetcher(client, site, self._options.pages))
        sessions.try_listed(locs, self._options.crawl)
        entries, linked = self._unseen(locs, site), self._unseen(hrefs, site)
        urls, lastmod_of = sorted(entries | linked), self._lastmod_of(site, None)
        crawler, crawl = self._crawl(client, site, ".verify", urls)
        live = self._published_pages(site, crawler)
        yield from crawl.batches_about(urls, lastmod_of, live)
        probes = _probes(listing, site)
        probes.fetch((), crawler.fetcher, self._options.crawl, self._options.progress)
        yield Batch(start, issues=list(probes.broken_images))
        moves = Moves(crawl.seen, entries, site.roots)

        def alias_of(url: str, is_link: bool) -> Alias | None:
            return moves.alias_of(url, is_link) or self.alias_of(url, is_link)

        yield from (replace(batch, alias_of=alias_of) for batch in rows)

    def _published_pages(self, site: Site, crawler: "Crawler") -> list[Page]:
        pages = self._previous.published_pages(site) if self._previous else ()
        return self._cleaned(pages, crawler)

    def _cleaned(self, pages: Iterable[Page], crawler: "Crawler") -> list[Page]:
        from sitemapsmith.pages.crawl.source import own_pages

        try_sessions = partial(crawler.sessions.try_listed, options=self._options.crawl)
        return own_pages(pages, crawler.fetcher.site, try_sessions)

    def _of_own_section(self, pages: list[Page]) -> list[Page]:
        return list(filter(self._previous.may_replace, pages)) if self._previous else pages

    def _unseen(self, texts: Iterable[object], site: Site) -> set[str]:
        """Return the clean URLs that could be listed, and that no folder or crawl has seen."""
        urls = filter(None, (site.own_url(text) for text in texts if isinstance(text, str)))
        wanted = (url for url in urls if site.wants(url))
        return {url for url in wanted if not any(seen.knows(url) for seen in self.seen)}

    def _client(self, start: str, site: Site | None) -> "Client":
        from sitemapsmith.web.client import Client

        client = Client(start, site, self._options.http)
        if self._options.pages.ignore_robots and not client.staging:
            raise UsageError(
                Message("--ignore-robots is for staging. Give the real site's --base-url.")
            )
        return self._stack.enter_context(client)

    def _crawl(
        self, client: "Client", site: Site, suffix: str, subject: object = None
    ) -> tuple["Crawler", "CrawlSource"]:
        from sitemapsmith.inputs.crawling import open_crawler
        from sitemapsmith.pages.crawl.source import CrawlSource

        options = self._options
        if options.pages.traits:
            suffix += "-match"  # so that it does not displace a build's progress
        path = (
            None if options.publish.dry_run else state_path(site, options.pages, self._out, suffix)
        )
        wanted = self._wanted._replace(links=True)
        crawler = self._stack.enter_context(
            open_crawler(client, site, options, wanted, path, subject)
        )
        crawler.fetcher.last_seen = self._content[1].last_seen if self._content else None
        crawl = CrawlSource(crawler, client.target, site, options)
        self.seen.append(crawl.seen)
        return crawler, crawl

    def _lastmod_of(self, site: Site, folder: Path | None) -> lastmod.LastmodOf:
        mode = self._options.pages.lastmod
        if mode == "content":
            if not self._content:
                path = state_path(site, self._options.pages, self._out)
                database, _ = self._stack.enter_context(open_state(path, lastmod.CONTENT_STATE))
                name, timeout = self._options.layout.name, self._options.http.timeout
                served = partial(served_dates, roots_of(site), name, timeout)
                self._content = (
                    database,
                    lastmod.ContentDates(database, site, served, self._options.pages.content),
                )
            return self._content[1]
        if mode in ("declared", "none"):
            return lastmod.declared_date if mode == "declared" else lastmod.no_date
        if folder is None:
            raise UsageError(
                Message(
                    "--lastmod {mode} needs a folder on this machine. Use --lastmod content.",
                    mode=mode,
                )
            )
        return lastmod.commit_times(folder) if mode == "git" else lastmod.file_times(site)


def _probes(batches: list[Batch], site: Site) -> FileProbes:
    return FileProbes(site, entries_in((b for b in batches if "images" in b.columns), site))
