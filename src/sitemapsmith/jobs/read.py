"""`read` gives the pages of any sitemap."""

import os
from collections import Counter, deque
from collections.abc import Generator, Iterator
from inspect import GEN_CREATED, getgeneratorstate
from itertools import chain
from typing import TYPE_CHECKING, Self

from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch, Coverage, Document
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Finding, Issue
from sitemapsmith.model.options import ReadOptions, StrPath
from sitemapsmith.model.page import Page
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.pages import pages_of
from sitemapsmith.xml.walk import Walk, incomplete, is_pages, open_file_source

if TYPE_CHECKING:
    from polars import DataFrame

KEPT_FAULTS = 1000


class Reading:
    """An iterator of pages. If anything was unread, it ends by raising `IncompleteError`.

    `faults` has the first repairs and losses under each rule, and `fault_counts` counts them all.
    """

    def __init__(self, target: StrPath, site: Site | None, options: ReadOptions) -> None:
        self.faults: list[Finding] = []
        self.fault_counts: Counter[str] = Counter()
        self.files: list[Document] = []
        self.skipped_links: list[str] = []
        self.entries = self._read(os.fspath(target), site, options)
        self._pages = chain.from_iterable(map(pages_of, self.entries))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop reading, and let go of files and connections."""
        self.entries.close()
        deque(self._pages, maxlen=0)  # the rest of the pages that were in hand

    def to_frame(self) -> "DataFrame":
        """All the pages as a Polars frame, in place of iterating over them."""
        from sitemapsmith.reports.frames import pages_frame
        from sitemapsmith.sources.sitemap import sitemap_batches

        if getgeneratorstate(self.entries) != GEN_CREATED:
            raise UsageError(Message("This reading has begun. For a frame, call read() again."))
        return pages_frame(sitemap_batches(self.entries, "", Coverage.WHOLE))

    def __iter__(self) -> Iterator[Page]:
        return self._pages

    def __next__(self) -> Page:
        return next(self._pages)

    def _read(self, target: str, site: Site | None, options: ReadOptions) -> Generator[Batch]:
        unread: list[Issue] = []
        urls = 0
        with open_file_source(target, site, options.http) as file_source:
            walk = Walk(file_source, options.children)
            self.skipped_links = walk.skipped_links
            for event in walk:
                if is_pages(event):
                    options.progress("Reading", urls := urls + event.rows, None, "URLs")
                    yield event
                elif isinstance(event, Document):
                    self.files.append(event.shown())
                elif isinstance(event, Issue):
                    self.fault_counts[event.rule.name] += 1
                    if self.fault_counts[event.rule.name] <= KEPT_FAULTS:
                        self.faults.append(event.as_finding())
                    if event.rule.is_unread:
                        unread.append(unread[0] if unread else event)
        if unread:
            raise incomplete(unread, Message("The sitemap was not read whole."))
