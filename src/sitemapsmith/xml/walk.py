"""This module goes from a target to every file of its sitemap, and reads each once.

A `FileSource` says where the files are. The walk follows each index to its children, depth first,
and reports those that are missing, repeated or nested. Once the children prove large, the next ones
are read ahead on other cores.
"""

import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from fnmatch import fnmatch
from itertools import chain
from typing import IO, NamedTuple, TypeGuard

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.workers import WORKERS, map_in_threads
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch, Coverage, Document, Event, Events
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.model.page import Page
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.display import place, shown_name
from sitemapsmith.text.messages import Message, cause_of, joined
from sitemapsmith.xml.bytestream import READ_LIMIT
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.document import FEWEST_FOR_COLUMNS, read_document
from sitemapsmith.xml.file_sources import FileRef, FileSource, UnavailableError, is_web, path_names
from sitemapsmith.xml.pages import pages_of

UNREACHABLE = Rule(
    "unreachable", Subject.FILE, Severity.ERROR, Action.LEFT_OUT,
    title="The sitemap cannot be opened",
    reason="The sitemap could not be opened, so no search engine can read it.",
    remedy="Serve it with status 200, and name its address in robots.txt.",
    bad="[sitemap.xml: 404]",
)  # fmt: skip
MISSING_CHILD = Rule(
    "missing-child", Subject.INDEX, Severity.ERROR, Action.LEFT_OUT,
    title="The index names files that cannot be opened",
    reason="The index names a file that cannot be read, so its pages are not listed.",
    remedy="Publish the file, or remove the entry.",
    bad=ex.index("/a.xml"),
    good=ex.SOUND_INDEX,
)  # fmt: skip
NESTED_INDEX = Rule(
    "nested-index", Subject.INDEX, Severity.ERROR, Action.CHANGED,
    title="An index lies inside another index",
    reason="Google does not read an index inside an index.",
    remedy="List the urlsets in one index, or name several indexes in robots.txt.",
    bad=ex.lines(
        ex.index("/inner.xml"), ex.index("/a.xml", name="inner.xml"), "[a.xml]", ex.entry("/a")
    ),
    good=ex.SOUND_INDEX,
)  # fmt: skip
INDEX_CYCLE = Rule(
    "index-cycle", Subject.INDEX, Severity.ERROR, Action.CHANGED,
    title="The index leads back to itself",
    reason="An index that leads back to itself has no end.",
    remedy="Remove the entry.",
    bad=ex.index("/sitemap.xml"),
    good=ex.SOUND_INDEX,
)  # fmt: skip
DUPLICATE_CHILD = Rule(
    "duplicate-child", Subject.INDEX, Severity.WARNING, Action.CHANGED,
    title="The index names a file twice",
    reason="The same file is named twice.",
    remedy="Remove one of the entries.",
    bad=ex.lines(ex.index("/a.xml", "/a.xml"), "[a.xml]", ex.entry("/a")),
    good=ex.SOUND_INDEX,
)  # fmt: skip

MAX_DEPTH = 5
MAX_FILES = 200_000
_FETCHED_AHEAD = 3
_SAMPLED_URLS, _SAMPLED_CHARACTERS = 50_000, 32 << 20

_BYTES_WORTH_LOADING = 20 << 20  # reading them in columns saves what loading Polars takes
_READERS = min(WORKERS, 2)  # each holds the interpreter's lock for nearly half of its time
_PARTS_AHEAD = 5


@contextmanager
def open_file_source(target: str, site: Site | None, options: HttpOptions) -> Iterator[FileSource]:
    if not is_web(target):
        yield Disk(target, site)
        return
    from sitemapsmith.xml.remote import open_web

    with open_web(target, site, options) as web:
        yield web


class _OpenFile(NamedTuple):
    ref: FileRef
    document: Document
    events: Events
    failure: Message | None = None  # why it could not be opened


class Walk:
    """A walk yields the entries, issues and documents of a whole sitemap.

    It yields an index's own entries too, and `is_pages` tells them from pages.

    An index of ours may link to other systems' sitemaps. `skipped_links` has those that were not
    read, as the folder does not hold them. With `others`, no link is read, and nor are the children
    that it names.
    """

    def __init__(
        self,
        file_source: FileSource,
        children: Sequence[str] = (),
        others: Collection[str] | None = None,
    ) -> None:
        self._file_source, self._globs, self._others = file_source, children or ["*"], others
        self.skipped_links: list[str] = []
        self.entry_points = file_source.entry_points()
        self._seen: dict[str, str | None] = {}  # each file's name, and its address
        self.refs: dict[str, FileRef] = {}  # by the name that is shown
        self._has_read, self._ahead = False, _ReadAhead()
        whole = Coverage.WHOLE if file_source.is_whole_site else Coverage.LONE_FILE
        self.coverage = Coverage.PARTIAL if children else whole

    def __iter__(self) -> Events:
        for ref in self.entry_points:
            if ref.name not in self._seen:
                self._seen[ref.name] = None
                yield from self._read(self._open(ref, upcoming=(), depth=0), (), named_at=None)
        if self.coverage == Coverage.PARTIAL and self._has_read and not any(self._seen.values()):
            name = shown_name(self.entry_points[0].name)
            raise UsageError(Message("No child of {name} matches --children.", name=name))

    def _open(self, ref: FileRef, upcoming: Sequence[FileRef], depth: int) -> _OpenFile:
        document = Document(shown_name(ref.name), ref.address, depth)
        try:
            file = self._file_source.open(ref, upcoming)
        except UnavailableError as error:
            return _OpenFile(ref, document, iter(()), cause_of(error))
        return _OpenFile(ref, document, _events_of(file, document, self._ahead.in_columns))

    def _read(
        self, file: _OpenFile, ancestors: tuple[str, ...], named_at: tuple[str, int] | None
    ) -> Events:
        ref, document, events, failure = file
        if failure is not None:
            if named_at:
                message = Message(
                    "cannot read {name}: {failure}", name=document.name, failure=failure
                )
                yield Issue(MISSING_CHILD.unread, message, *named_at, ref.address)
            else:
                yield Issue(UNREACHABLE.unread, failure, document.name)
            return
        self.refs[document.name] = ref
        children: list[tuple[str, int]] = []
        for event in events:
            if isinstance(event, Batch) and document.is_index:
                children += zip(event.locs, event.lines, strict=True)
                if len(children) + len(self._seen) > MAX_FILES:
                    yield Issue(
                        READ_LIMIT.unread,
                        Message("over {limit} files", limit=MAX_FILES),
                        document.name,
                    )
                    return
            elif isinstance(event, Issue) and event.rule.is_unread:
                document.is_whole = False
            yield event
        self._has_read |= document.is_whole
        yield document
        if named_at and document.is_index:
            yield Issue(NESTED_INDEX, Message("an index inside an index"), *named_at, ref.address)
        if children and len(ancestors) >= MAX_DEPTH:
            yield Issue(
                READ_LIMIT.unread,
                Message("indexes nest over {limit} deep", limit=MAX_DEPTH),
                document.name,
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
        own_count = len(children) - (document.stamp.links if document.stamp else 0)
        for number, (loc, line) in enumerate(children):
            ref = self._file_source.child(loc, index)
            is_link = number >= own_count
            if self._others is not None and (is_link or loc in self._others):
                continue
            if is_link and not self._is_at_hand(ref, loc, beside=children[0][0]):
                self.skipped_links.append(loc)
                continue
            name, at = loc.rpartition("/")[2], (document.name, line, loc)
            earlier = self._seen.get(ref.name)
            if ref.name in ancestors:
                yield Issue(INDEX_CYCLE, Message("leads back to an index above it"), *at)
            elif earlier and path_names(earlier) != path_names(ref.address or loc):
                message = Message(
                    "has no file of its own: {name} is {earlier}",
                    name=shown_name(ref.name),
                    earlier=earlier,
                )
                yield Issue(MISSING_CHILD.unread, message, *at)
            elif ref.name in self._seen:
                yield Issue(DUPLICATE_CHILD, Message("this file is listed already"), *at)
            elif any(fnmatch(text, glob) for glob in self._globs for text in (name, loc)):
                self._seen[ref.name] = ref.address
                wanted.append((ref, line))
        refs = [ref for ref, _ in wanted]
        files = (
            self._open(ref, refs[number : number + _FETCHED_AHEAD], len(ancestors))
            for number, ref in enumerate(refs, 1)
        )
        for file, (_, line) in zip(self._ahead.of(files, len(refs)), wanted, strict=True):
            yield from self._read(file, ancestors, (document.name, line))

    def _is_at_hand(self, ref: FileRef, loc: str, beside: str) -> bool:
        """In a folder, a link's file has to lie at the link's very path from the index."""
        if is_web(ref.name):
            return True
        top = beside[: beside.rfind("/") + 1]
        names = path_names(loc.removeprefix(top))
        if not loc.startswith(top) or path_names(ref.name)[-len(names) :] != names:
            return False
        with suppress(UnavailableError), self._file_source.open(ref, ()):
            return True
        return False


def _events_of(file: IO[bytes], document: Document, in_columns: bool) -> Events:
    with nullcontext() if file is getattr(sys.stdin, "buffer", None) else file:
        yield from read_document(file, document, in_columns)


def is_pages(event: Event) -> TypeGuard[Batch]:
    return isinstance(event, Batch) and not event.documents[0].is_index


def pages_in(file_source: FileSource, others: Collection[str] = ()) -> Iterator[Page]:
    """Yield whatever can be read of a sitemap's own pages, and ignore its faults."""
    batches = filter(is_pages, Walk(file_source, others=others))
    return chain.from_iterable(map(pages_of, batches))


def incomplete(unread: Sequence[Issue], consequence: Message) -> IncompleteError:
    first = unread[0]
    where = place(first.file, first.line)
    fault = Message("{where}: {why} ({rule})", where=where, why=first.message, rule=first.rule.name)
    if len(unread) > 1:
        fault = Message("{fault}, and {count:more place}", fault=fault, count=len(unread) - 1)
    return IncompleteError(joined(". ", [fault, consequence]))


class FirstUrls(NamedTuple):
    pages: list[str]
    children: list[str]
    is_feed: bool


def first_urls(events: Iterable[Event]) -> tuple[FirstUrls, Events]:
    """Return enough pages and children to tell the site by, and all the events from the start."""
    rest = iter(events)
    seen: deque[Event] = deque()
    pages: list[str] = []
    children: list[str] = []
    characters = 0
    for event in rest:
        seen.append(event)
        if isinstance(event, Batch):
            (pages if is_pages(event) else children).extend(event.locs)
            characters += event.characters
        if len(pages) + len(seen) > _SAMPLED_URLS or characters > _SAMPLED_CHARACTERS:
            break
    is_feed = any(is_pages(e) and e.documents[0].kind in ("rss", "feed") for e in seen)
    return FirstUrls(pages, children, is_feed), _replayed(seen, rest)


def _replayed(read: deque[Event], rest: Events) -> Events:
    """Yield the events that were read early, letting go of each, and then the rest."""
    while read:
        yield read.popleft()
    yield from rest


class _ReadAhead:
    """This decides when a sitemap is large enough for Polars, and then reads ahead in threads."""

    def __init__(self) -> None:
        self.in_columns = "polars" in sys.modules

    def of(self, files: Iterator[_OpenFile], count: int) -> Iterator[_OpenFile]:
        """Yield the files in order. Each has to be read before the next is asked for."""
        for number, file in enumerate(files, 1):
            yield file
            size = file.document.bytes
            if size >= FEWEST_FOR_COLUMNS:
                self.in_columns |= size * (count - number) >= _BYTES_WORTH_LOADING
                if self.in_columns:
                    break
        else:
            return
        yield from map_in_threads(_begun, files, _READERS)


def _begun(file: _OpenFile) -> _OpenFile:
    """Read a file's first events: as many as there is room for, while they come in columns."""
    room, read = _PARTS_AHEAD * memory.part_bytes() // _READERS, deque[Event]()
    for event in file.events:
        read.append(event)
        in_python = not isinstance(event, Batch) or isinstance(event.locs, list | tuple)
        if in_python or file.document.bytes > room or memory.is_tight():
            break
    return file._replace(events=_replayed(read, file.events))
