"""This module finds the sitemap that is in a store now, whoever wrote it.

A file is *ours* if its stamp gives its own name, and *foreign* if not. The stamps say how many
pages our files hold, so most questions need only the first bytes of each.
"""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.pile import Pile, PileWriter
from sitemapsmith.clean.addresses import Root
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.limits import PROFILES, USUAL_NAMES
from sitemapsmith.model.page import Page
from sitemapsmith.model.sections import LANGUAGE, SECTION, WHOLE
from sitemapsmith.model.stamp import (
    STAMP_BYTES,
    Stamp,
    names_pattern,
    read_stamp,
    real_name,
    section_in,
)
from sitemapsmith.policy.robots import Robots
from sitemapsmith.publish.entry_lines import LOC_IN_LINE, entry_lines
from sitemapsmith.publish.store import STAGED, Store
from sitemapsmith.text.display import escape_xml
from sitemapsmith.text.encoding import percent_encode
from sitemapsmith.xml.file_sources import path_names
from sitemapsmith.xml.packing import unpacked
from sitemapsmith.xml.stored import StoredSitemap

_HEAD_BYTES = 2 * STAMP_BYTES
_CODE_BYTES = 20  # a link's language code lies within so many before its href
_FOREIGN = pl.Schema({"url": pl.String, LANGUAGE: pl.String})
_PAGES_A_FRAME = 20_000


class OwnFile(NamedTuple):
    """This is what the first bytes of a file of ours say about it."""

    stamp: Stamp
    is_index: bool
    has_links: bool
    has_news: bool

    @property
    def section(self) -> str | None:
        """Only a child has a section."""
        return None if self.is_index else self.stamp.section


class IndexEntry(NamedTuple):
    loc: str
    lastmod: str | None


class _Index(NamedTuple):
    children: list[IndexEntry]
    links: list[IndexEntry]


class LiveSitemap:
    """This is the sitemap in a store, as one build finds it.

    The build publishes an entry point of this `name` for each of the `roots`, and names the
    sitemaps that are `linked`. Other folders count only if they hold our files.
    """

    def __init__(
        self, store: Store, roots: Sequence[Root], name: str, linked: Collection[str] = ()
    ) -> None:
        self.store, self.roots, self.name, self.linked = store, roots, name, linked
        self.left_alone: Collection[str] = ()  # urlsets that are no concern of this build's
        names = [found for found in store.names() if not _last(found).startswith(STAGED)]
        likely = re.compile(f"{names_pattern(name)}|.*sitemap.*")
        files = self._looked_at([found for found in names if likely.fullmatch(_last(found))])
        if not any(file and file.stamp.is_entry_point for file in files.values()):
            files |= self._looked_at([found for found in names if found not in files])
        self.ours = {name: file for name, file in files.items() if file}
        self.foreign = frozenset(files.keys() - self.ours.keys())
        self.own_entry_points = [n for n, file in self.ours.items() if file.stamp.is_entry_point]
        self.own_folders = list(map(folder_of, self.own_entry_points))
        self.other_folders = [root.folder for root in roots if root.folder not in self.own_folders]

    def _looked_at(self, names: list[str]) -> dict[str, OwnFile | None]:
        with ThreadPoolExecutor(8) as pool:  # each look into a bucket takes a round trip
            heads = pool.map(lambda name: self.store.read(name, _HEAD_BYTES), names)
            return {name: _own_file(name, head) for name, head in zip(names, heads, strict=True)}

    @cached_property
    def indexes(self) -> dict[str, bytes]:
        """These are the unpacked bytes of our indexes, by name."""
        names = (n for n, file in self.ours.items() if file.is_index and self._is_served(n))
        most = PROFILES["default"].bytes
        return {name: unpacked(self.store.read(name) or b"", most) for name in names}

    @cached_property
    def children(self) -> dict[str, IndexEntry]:
        """These are our indexes' entries, less the links, by the name that each would have here."""
        return {
            folder_of(name) + _last(entry.loc): entry
            for name, index in self._parsed_indexes.items()
            for entry in index.children
        }

    @cached_property
    def links(self) -> list[str]:
        """These are the addresses of other systems' sitemaps that our indexes name."""
        return [link.loc for index in self._parsed_indexes.values() for link in index.links]

    @cached_property
    def _parsed_indexes(self) -> dict[str, _Index]:
        return {name: _index(data, self.ours[name].stamp) for name, data in self.indexes.items()}

    @property
    def urlsets(self) -> dict[str, OwnFile]:
        """These are our urlsets, less any that a killed build left behind."""
        return {
            name: file
            for name, file in self.ours.items()
            if (name in self.children or file.stamp.is_entry_point)
            and not (file.is_index or name in self.left_alone)
        }

    @cached_property
    def sections_by_word(self) -> dict[str, str]:
        """This maps the word in each child's name to the key of its section."""
        files = self.ours.values()
        return {file.section: file.stamp.section_key for file in files if file.section}

    def pages(self) -> Iterator[Page]:
        for name in (*self.indexes, *self.urlsets):
            if not self.ours[name].section:
                yield from StoredSitemap(self.store.read, name).pages()
        for folder in self.other_folders:
            yield from self._pages_in(folder)

    def foreign_piles(self) -> Iterator[Pile]:
        for folder in filter(self.entry_points, self.other_folders):
            yield pages_pile(self._pages_in(folder), folder)

    def children_of_others(self) -> list[str]:
        """Return what an index that the build replaces names, and is neither ours nor counted."""
        children = self.children.items()
        added = [e.loc for name, e in children if name in self.foreign or not section_in(name)]
        for name in self.foreign & {folder + self.name for folder in self.other_folders}:
            added += StoredSitemap(self.store.read, name).missing_children(self.linked)
        return [loc for loc in (*added, *self.links) if loc not in self.linked]

    def entry_points(self, folder: str) -> list[str]:
        if folder in self.own_folders:
            return [name for name in self.own_entry_points if folder_of(name) == folder]
        named = ("/".join(path_names(loc)) for loc in self.robots(folder).sitemaps)
        names = dict.fromkeys(folder + name for name in (self.name, *USUAL_NAMES, *named))
        taken = {*self.ours, *map(self.name_at, self.linked)}
        return [name for name in names if name not in taken and self.has(name)]

    def robots(self, folder: str) -> Robots:
        return Robots(inflated_robots(self.store.read(f"{folder}robots.txt") or b""))

    def name_at(self, url: str) -> str | None:
        """Return the name in the store of what the site would serve at an address."""
        root = next((root for root in self.roots if url.startswith(root.url)), None)
        if root is None or "?" in url:
            return None
        return root.folder + "/".join(path_names(url.removeprefix(root.url)))

    def has(self, name: str) -> bool:
        try:
            return name in self.foreign or self.store.read(name, 1) is not None
        except (IsADirectoryError, NotADirectoryError):
            return False

    def _pages_in(self, folder: str) -> Iterator[Page]:
        for name in self.entry_points(folder):
            yield from StoredSitemap(self.store.read, name, folder).pages(self.linked)

    def _is_served(self, name: str) -> bool:
        return folder_of(name) in self.own_folders

    def own_pages(self, name: str) -> pl.DataFrame:
        """Return the pages of a file of ours: the escaped `url`, whole, section and language.

        Articles are left out, as each leaves a sitemap after two days.
        """
        file, line = self.ours[name], pl.col("line")
        is_article = line.str.contains("<news:", literal=True) if file.has_news else pl.lit(False)
        language = pl.lit(None, pl.String)
        if file.has_links:
            own_link = line.str.find('" href="' + pl.col("url") + '"', literal=True)
            language = line.str.slice(own_link - _CODE_BYTES, _CODE_BYTES).str.extract('"([^"]*)$')
        frames = [
            lines.filter(~is_article)
            .with_columns(url=LOC_IN_LINE)
            # This makes a copy, as a slice would keep its whole line in memory.
            .select(pl.col("url") + "", language.alias(LANGUAGE))
            for lines in entry_lines(self.store.read(name) or b"")
        ]
        return _with_parts(pl.concat(frames), folder_of(name), file.section)


def _index(data: bytes, stamp: Stamp) -> _Index:
    """Read an index of ours, whose stamp says how many of its last entries are links."""
    from sitemapsmith.xml.document import read_document  # a first build needs no XML parser

    entries = [
        IndexEntry(loc, str(lastmod) if lastmod else None)
        for event in read_document(io.BytesIO(data), Document(stamp.name))
        if isinstance(event, Batch)
        for loc, lastmod in zip(event.locs, event.values("lastmod"), strict=True)
    ]
    own_count = max(len(entries) - stamp.links, 0)
    return _Index(children=entries[:own_count], links=entries[own_count:])


def pages_pile(pages: Iterable[Page], folder: str) -> Pile:
    """Return any sitemap's pages, each once, with the columns of `LiveSitemap.own_pages`."""
    rows, writer = map(_url_and_language, pages), PileWriter()
    writer.add(_with_parts(_FOREIGN.to_frame(), folder, None))
    while some := list(islice(rows, _PAGES_A_FRAME)):
        writer.add(_with_parts(pl.DataFrame(some, _FOREIGN, orient="row"), folder, None))
    return writer.pile().distinct("url", keep="last")


def _url_and_language(page: Page) -> tuple[str, str | None]:
    own = (c for c, href in page.alternates.items() if href == page.loc and c != X_DEFAULT)
    return escape_xml(percent_encode(page.loc)), next(own, None)


def _with_parts(pages: pl.DataFrame, folder: str, section: str | None) -> pl.DataFrame:
    return pages.with_columns(
        pl.col(LANGUAGE).str.to_lowercase().replace(X_DEFAULT, None),
        pl.lit(folder).alias(WHOLE),
        pl.lit(section, pl.String).alias(SECTION),
    )


def inflated_robots(data: bytes) -> bytes:
    """Return the text of a robots.txt, which a bucket may hold compressed."""
    with suppress(OSError, EOFError, zlib.error):
        return gzip.decompress(data)
    return data


def folder_of(name: str) -> str:
    return name[: name.rfind("/") + 1]


def _last(name: str) -> str:
    return name.rpartition("/")[2]


def _own_file(name: str, data: bytes | None) -> OwnFile | None:
    stamp = read_stamp(head := unpacked(data or b"", _HEAD_BYTES))
    if not stamp or stamp.name != real_name(name):
        return None
    return OwnFile(
        stamp,
        is_index=b"<sitemapindex" in head,
        has_links=b"xmlns:xhtml" in head,
        has_news=b"xmlns:news" in head,
    )
