"""From a target to every file of its sitemap, each read once."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from fnmatch import fnmatch
from itertools import chain
from typing import TypeGuard

from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.issues import Fault
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.model.page import Page
from sitemapsmith.text.display import place, plural, shown_name
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.document import read_document
from sitemapsmith.xml.events import Document, Entries, Event, Events
from sitemapsmith.xml.file_sources import FileRef, FileSource, UnavailableError, is_web, path_names
from sitemapsmith.xml.pages import pages_of

MAX_DEPTH = 5
MAX_FILES = 200_000
_FETCHED_AHEAD = 3
_SAMPLED_URLS = 50_000


@contextmanager
def open_file_source(target: str, site: Site | None, options: HttpOptions) -> Iterator[FileSource]:
    if not is_web(target):
        yield Disk(target, site)
        return
    from sitemapsmith.web.client import Client
    from sitemapsmith.xml.remote import Web

    with Client(target, site, options) as client:
        yield Web(client)


class Walk:
    """Yields an index's own entries too; `document.kind` tells them from pages."""

    def __init__(self, file_source: FileSource, children: Sequence[str] = ()) -> None:
        self._file_source, self._patterns = file_source, children
        self.entry_points = file_source.entry_points()
        self._seen: dict[str, str | None] = {}  # each file's name, and its address
        self._has_read = False

    def __iter__(self) -> Events:
        for ref in self.entry_points:
            if ref.name not in self._seen:
                self._seen[ref.name] = None
                yield from self._read(ref, (), (), None)
        if self._patterns and self._has_read and not any(self._seen.values()):
            name = shown_name(self.entry_points[0].name)
            raise UsageError(f"No child of {name} matches --children.")

    def _read(
        self,
        ref: FileRef,
        upcoming: Sequence[FileRef],
        ancestors: tuple[str, ...],
        named_at: tuple[str, int] | None,
    ) -> Events:
        document = Document(shown_name(ref.name), ref.address, len(ancestors))
        try:
            file = self._file_source.open(ref, upcoming)
        except UnavailableError as error:
            if named_at:
                message = f"cannot read {document.name}: {error}"
                yield Fault("missing-child", message, *named_at, ref.address, unread=True)
            else:
                yield Fault("unreachable", str(error), document.name, unread=True)
            return
        children: list[tuple[str, int]] = []
        with nullcontext() if file is getattr(sys.stdin, "buffer", None) else file:
            for event in read_document(file, document):
                if isinstance(event, Entries) and document.is_index:
                    children += zip(event.locs, event.lines, strict=True)
                    if len(children) + len(self._seen) > MAX_FILES:
                        message = f"over {MAX_FILES:,} files"
                        yield Fault("read-limit", message, document.name, unread=True)
                        return
                elif isinstance(event, Fault) and event.unread:
                    document.is_whole = False
                yield event
        self._has_read |= document.is_whole
        yield document
        if named_at and document.is_index:
            yield Fault("nested-index", "an index inside an index", *named_at, ref.address)
        if children and len(ancestors) >= MAX_DEPTH:
            yield Fault(
                "read-limit", f"indexes nest over {MAX_DEPTH} deep", document.name, unread=True
            )
        elif children:
            yield from self._read_children(ref, document, children, (*ancestors, ref.name))

    def _read_children(
        self,
        index: FileRef,
        document: Document,
        children: list[tuple[str, int]],
        ancestors: tuple[str, ...],
    ) -> Events:
        wanted: list[tuple[FileRef, int]] = []
        for loc, line in children:
            ref = self._file_source.child(loc, index)
            name = loc.rpartition("/")[2]
            if ref.name in ancestors:
                yield Fault(
                    "index-cycle", "leads back to an index above it", document.name, line, loc
                )
            elif (earlier := self._seen.get(ref.name)) and path_names(earlier) != path_names(
                ref.address or loc
            ):
                message = f"has no file of its own: {shown_name(ref.name)} is {earlier}"
                yield Fault("missing-child", message, document.name, line, loc, unread=True)
            elif ref.name in self._seen:
                yield Fault(
                    "duplicate-child", "this file is listed already", document.name, line, loc
                )
            elif not self._patterns or any(
                fnmatch(t, p) for p in self._patterns for t in (name, loc)
            ):
                self._seen[ref.name] = ref.address
                wanted.append((ref, line))
        for number, (ref, line) in enumerate(wanted, 1):
            upcoming = [later for later, _ in wanted[number : number + _FETCHED_AHEAD]]
            yield from self._read(ref, upcoming, ancestors, (document.name, line))


def is_pages(event: Event) -> TypeGuard[Entries]:
    return isinstance(event, Entries) and not event.document.is_index


def pages_in(file_source: FileSource) -> Iterator[Page]:
    """Whatever can be read of a sitemap; its faults are not the caller's concern."""
    return (page for event in Walk(file_source) if is_pages(event) for page in pages_of(event))


def incomplete(unread: Sequence[Fault], consequence: str) -> IncompleteError:
    first = unread[0]
    more = f", and {plural(len(unread) - 1, 'more place')}" if len(unread) > 1 else ""
    return IncompleteError(
        f"{place(first.file, first.line)}: {first.message} ({first.rule}){more}. {consequence}"
    )


def first_urls(events: Iterable[Event]) -> tuple[list[str], Events]:
    """Enough URLs to tell the site by, and the events again from the start."""
    rest = iter(events)
    seen: deque[Event] = deque()
    pages: list[str] = []
    children: list[str] = []
    for event in rest:
        seen.append(event)
        if isinstance(event, Entries):
            (children if event.document.is_index else pages).extend(event.locs)
        if len(pages) + len(seen) > _SAMPLED_URLS:
            break
    return pages or children, chain((seen.popleft() for _ in range(len(seen))), rest)
