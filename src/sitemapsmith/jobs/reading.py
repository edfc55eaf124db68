"""`read`: any sitemap to its pages."""

import os
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

from sitemapsmith.clean.site import Site, SiteLike, known_site
from sitemapsmith.model.issues import Fault
from sitemapsmith.model.options import Options, StrPath
from sitemapsmith.model.page import Page
from sitemapsmith.xml.events import Document, Entries
from sitemapsmith.xml.pages import pages_of
from sitemapsmith.xml.walk import Walk, incomplete, is_pages, open_file_source

KEPT_FAULTS = 1000


class Reading:
    """An iterator of pages. If anything was unread, it ends by raising `IncompleteError`.

    `faults` has the first repairs and losses under each rule, and `fault_counts` counts them all.
    """

    def __init__(self, target: StrPath, site: Site | None, options: Options) -> None:
        self.faults: list[Fault] = []
        self.fault_counts: Counter[str] = Counter()
        self.files: list[Document] = []
        self.entries = self._entries(os.fspath(target), site, options)
        self._pages = chain.from_iterable(map(pages_of, self.entries))

    def __iter__(self) -> Iterator[Page]:
        return self._pages

    def __next__(self) -> Page:
        return next(self._pages)

    def _entries(
        self, target: str, site: Site | None, options: Options
    ) -> Generator[Entries, None, None]:
        unread: list[Fault] = []
        with open_file_source(target, site, options) as file_source:
            for event in Walk(file_source, options.children):
                if is_pages(event):
                    yield event
                elif isinstance(event, Document):
                    self.files.append(event.shown())
                elif isinstance(event, Fault):
                    self.fault_counts[event.rule] += 1
                    if self.fault_counts[event.rule] <= KEPT_FAULTS:
                        self.faults.append(event.shown())
                    if event.unread:
                        unread.append(unread[0] if unread else event)
        if unread:
            raise incomplete(unread, "The sitemap was not read whole.")


def read(target: StrPath, site: SiteLike = None, **options: Any) -> Reading:
    """The pages of a sitemap: a file, a folder, a sitemap's address or a site's address."""
    return Reading(target, known_site(site), Options.of("read", options))
