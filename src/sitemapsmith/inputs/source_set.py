"""A `SourceSet` finds out what each source of a job is, and reads them in the right order."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sitemapsmith.clean.site import Site, SiteLike, known_site
from sitemapsmith.inputs import idle, lists
from sitemapsmith.inputs.idle import Need
from sitemapsmith.inputs.lists import PYTHON, Opened, is_stored
from sitemapsmith.inputs.previous import PreviousSitemap, Unanswered
from sitemapsmith.inputs.site_address import require_site
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.results import RowNoun
from sitemapsmith.publish.guard import Sources
from sitemapsmith.sources.files import STDIN, WORKBOOK_SUFFIXES, is_sitemap_file
from sitemapsmith.sources.rows import EMPTY_SOURCE
from sitemapsmith.sources.selection import Selection
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import any_path
from sitemapsmith.web.copies import downloaded
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import is_web, looks_like_a_page, names_a_sitemap

if TYPE_CHECKING:
    from sitemapsmith.inputs.sites import SiteSources
    from sitemapsmith.xml.remote import Web


_ROW_NOUNS = {Need.FOLDER: RowNoun.PAGE, Need.CRAWL: RowNoun.PAGE, Need.SITEMAP: RowNoun.ENTRY}


class SourceSet:
    """Opens a job's sources, each of which may know the `site` better than those before it.

    Only a build has a `previous` sitemap.
    """

    def __init__(
        self,
        site: SiteLike,
        options: BuildOptions,
        stack: ExitStack,
        previous: PreviousSitemap | None = None,
    ) -> None:
        self.site = site
        self.sites: SiteSources | None = None
        self._options, self._previous, self._stack = options, previous, stack
        self._learned = previous.sources if previous else Sources()
        self._pages: list[tuple[Need, Opened]] = []  # each with its kind
        self._lists: list[tuple[str, Opened]] = []
        self._webs: dict[str, Web] = {}  # by location

    def open(self, locations: list[str], records: Iterable[object] | None) -> None:
        self._kinds = {location: self._kind_of(location) for location in locations}
        kinds = list(self._kinds.values())
        if records is not None:
            kinds.append(Need.RECORDS)
        self._learned.are_several = len(locations) > 1 or len(kinds) > 1
        self._hints = idle.build_hints(self._options, kinds)
        nouns = {_ROW_NOUNS.get(kind, RowNoun.ROW) for kind in kinds}
        self._learned.row_noun = RowNoun.ITEM if len(nouns) > 1 else min(nouns, default=RowNoun.ROW)
        for location, kind in self._kinds.items():
            if kind == Need.FOLDER:
                opened = self._sites().open_folder(any_path(location), self.required_site())
            elif kind == Need.CRAWL:
                opened = self._sites().open_crawl(location, self.site)
            else:
                opened = self._open_list(location, kind)
                self._lists.append((location, opened))
            if kind in (Need.FOLDER, Need.CRAWL):
                self._pages.append((kind, opened))
            self.site = opened.site or self.site
        if self._options.crawl.verify and Need.CRAWL not in kinds:
            self.site = self.required_site().for_one_crawl()
        if records is not None:
            self._lists.append((PYTHON, lists.open_records(records, self._options.tables)))

    def required_site(self) -> Site:
        listed = [url for _, opened in self._lists for url in opened.first_urls]
        return require_site(self.site, listed)

    def batches(self) -> Iterator[Batch]:
        site, options = self.required_site(), self._options
        yield Batch("", hints=self._hints)
        # Pages come first, so that it is known which of them a list's URLs stand for.
        for kind, opened in self._pages:
            batches = opened.batches(site)
            yield from batches if kind == Need.CRAWL else self._with_live_entries(batches, site)
        rows = self._list_batches(site)
        if options.crawl.verify:
            start = next(filter(is_web, self._kinds), site.base_url)
            yield from self._sites().verified(list(rows), start, site)
        else:
            alias_of = self.sites.alias_of if self.sites else None
            yield from (replace(batch, alias_of=alias_of) for batch in rows)
        if self.sites:
            yield Batch("", hints=self.sites.hints())

    def _kind_of(self, location: str) -> Need:
        if is_web(location):
            return Need.CRAWL if looks_like_a_page(location) else self._kind_at(location)
        if not is_stored(location):
            return Need.DATABASE
        path = any_path(location)
        if location != STDIN and path.is_dir():
            return Need.FOLDER
        if is_sitemap_file(path):
            return Need.SITEMAP
        if path.name.lower().endswith(WORKBOOK_SUFFIXES):
            return Need.WORKBOOK
        return Need.PARQUET if path.suffix.lower() == ".parquet" else Need.TEXT

    def _kind_at(self, address: str) -> Need:
        from sitemapsmith.xml.remote import Content, open_web

        web = open_web(address, known_site(self.site), self._options.http)
        self._webs[address] = self._stack.enter_context(web)
        if re.search(r"(?i)sitemap|\.xml", urlsplit(address).path) and names_a_sitemap(address):
            return Need.SITEMAP
        content = self._webs[address].start()[1]
        if content == Content.BINARY:
            name = shown_name(address)
            raise UsageError(
                Message("{name} is no text. Download it, and name the file instead.", name=name)
            )
        if content == Content.PAGE:
            return Need.SITEMAP if names_a_sitemap(address) else Need.CRAWL
        return Need.TEXT if content == Content.ROWS else Need.SITEMAP

    def _open_list(self, location: str, kind: Need) -> Opened:
        tables, web = self._options.tables, self._webs.get(location)
        is_alone = not self._learned.are_several
        if kind == Need.SITEMAP:
            file_source = web or Disk(location, known_site(self.site))
            return lists.open_sitemap(location, file_source, self.site, tables, is_alone)
        if web:
            return lists.open_download(location, web, self.site, tables)
        if kind == Need.DATABASE:
            return lists.open_database(location, tables)
        path = any_path(location)
        file = path if isinstance(path, Path) else self._stack.enter_context(downloaded(path))
        return lists.open_rows(file, tables, known_site(self.site) if is_alone else None)

    def _list_batches(self, site: Site) -> Iterator[Batch]:
        selection = Selection(site, self._options.tables, self._options.pages.engine)
        empty = self._learned.empty
        section_rows = self._previous.section_rows if self._previous else None
        for location, opened in self._lists:
            rows, batches = 0, selection.batches(opened.batches(site))
            batches = section_rows.of(batches) if section_rows else batches
            for batch in self._with_live_entries(batches, site):
                rows += batch.rows
                yield batch
            if not rows:
                empty.append(name := shown_name(location))
                yield Batch(name, issues=[Issue(EMPTY_SOURCE, Message("it has no rows"), name)])
        if not empty:
            hints = idle.column_hints(self._options, selection.met, has_pages=bool(self._pages))
            yield Batch("", hints=[*hints, *selection.hints()])

    def _with_live_entries(self, batches: Iterator[Batch], site: Site) -> Iterator[Batch]:
        if self._previous is None:
            return batches
        unanswered = Unanswered(site, self._previous, self._options.crawl.allow_partial)
        return unanswered.with_live_entries(batches)

    def _sites(self) -> "SiteSources":
        from sitemapsmith.inputs.sites import (
            SiteSources,  # a build from a table needs no HTML parser
        )

        self.sites = self.sites or SiteSources(
            self._options, self._stack, self._learned, self._previous
        )
        return self.sites
