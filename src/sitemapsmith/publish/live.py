"""The sitemap that is in a store now, whoever wrote it."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import IO, NamedTuple

import polars as pl
from zlib_ng import gzip_ng, zlib_ng

from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.model.limits import ENTRY_POINT, USUAL_NAMES
from sitemapsmith.model.page import Page
from sitemapsmith.model.parts import LANGUAGE, SECTION, WHOLE, Part
from sitemapsmith.model.stamp import is_entry_point, read_stamp, real_name, section_in
from sitemapsmith.policy.robots import Robots
from sitemapsmith.publish.robots import inflated_robots
from sitemapsmith.publish.store import Store
from sitemapsmith.text.display import escape_xml
from sitemapsmith.text.encoding import percent_encode
from sitemapsmith.xml.file_sources import path_names
from sitemapsmith.xml.stored import Stored

_HEAD_BYTES, _PIECE_BYTES, _CODE_BYTES = 2048, 4 << 20, 20


class OwnFile(NamedTuple):
    urls: int
    is_index: bool
    has_links: bool
    has_news: bool


class LiveSitemap:
    """`folders` are those that the build publishes to. Others count only if they hold our files."""

    def __init__(self, store: Store, folders: list[str]) -> None:
        self.store = store
        names = store.names()
        with ThreadPoolExecutor(8) as pool:  # each look into a bucket takes a round trip
            heads = pool.map(lambda name: store.read(name, _HEAD_BYTES), names)
            files = {name: _own_file(name, head) for name, head in zip(names, heads, strict=True)}
        self.ours = {name: file for name, file in files.items() if file}
        self.foreign = frozenset(files.keys() - self.ours.keys())
        self.own_folders = [_folder(name) for name in self.ours if is_entry_point(name)]
        self._other_folders = [folder for folder in folders if folder not in self.own_folders]

    @cached_property
    def indexes(self) -> dict[str, bytes]:
        """Ours, by name."""
        names = (n for n, file in self.ours.items() if file.is_index and self._is_served(n))
        return {name: self.store.read(name) or b"" for name in names}

    @cached_property
    def children(self) -> dict[str, str]:
        """The address of each child of our indexes, by the name that it would have here."""
        return {
            _folder(name) + loc.rpartition("/")[2]: loc
            for name, data in self.indexes.items()
            for loc in re.findall(r"<loc>\s*([^<\s]+)", data.decode(errors="replace"))
        }

    @cached_property
    def urlsets(self) -> dict[str, OwnFile]:
        """Ours, less any that a killed build left behind."""
        return {
            name: file
            for name, file in self.ours.items()
            if name in self.children or (is_entry_point(name) and not file.is_index)
        }

    def pages(self) -> list[Page]:
        own = (name for name in (*self.indexes, *self.urlsets) if not section_in(name))
        pages = [page for name in own for page in Stored(self.store.read, name).pages()]
        return pages + [page for folder in self._other_folders for page in self._pages_in(folder)]

    def stamped_counts(self) -> Counter[Part]:
        """What our files say of themselves, without being read."""
        counts: Counter[Part] = Counter()
        for name, file in self.urlsets.items():
            counts[Part(WHOLE, _folder(name))] += file.urls
            if section := self._section(name):
                counts[Part(SECTION, section)] += file.urls
        return counts

    def own_frames(self) -> Iterator[pl.DataFrame]:
        """Each page's escaped `url`, and the whole, the section and the language that it is of."""
        return map_in_threads(self._own_frame, self.urlsets)

    def foreign_frames(self) -> Iterator[pl.DataFrame]:
        for folder in filter(self.entry_points, self._other_folders):
            yield pages_frame(self._pages_in(folder), folder)

    def children_of_others(self) -> list[str]:
        """What an index that the build replaces names, and that is neither ours nor counted."""
        children = self.children.items()
        added = [loc for name, loc in children if name in self.foreign or not section_in(name)]
        for name in self.foreign & {folder + ENTRY_POINT for folder in self._other_folders}:
            added += Stored(self.store.read, name).missing_children()
        return added

    def entry_points(self, folder: str) -> list[str]:
        if folder in self.own_folders:
            return [folder + ENTRY_POINT]
        robots = Robots(inflated_robots(self.store.read(f"{folder}robots.txt") or b""))
        named = ("/".join(path_names(loc)) for loc in robots.sitemaps)
        names = dict.fromkeys(folder + name for name in (*USUAL_NAMES, *named))
        return [name for name in names if name not in self.ours and self._exists(name)]

    def _exists(self, name: str) -> bool:
        try:
            return name in self.foreign or self.store.read(name, 1) is not None
        except (IsADirectoryError, NotADirectoryError):
            return False

    def _pages_in(self, folder: str) -> Iterator[Page]:
        for name in self.entry_points(folder):
            yield from Stored(self.store.read, name, folder).pages()

    def _is_served(self, name: str) -> bool:
        return _folder(name) in self.own_folders

    def _section(self, name: str) -> str | None:
        """Articles leave a news file after two days, so its size says nothing."""
        return None if self.ours[name].has_news else section_in(name)

    def _own_frame(self, name: str) -> pl.DataFrame:
        """Our files have an entry a line, so they need no parser."""
        line, start = pl.col("line"), "<url><loc>"
        loc = line.str.slice(len(start), line.str.find("</loc>", literal=True) - len(start))
        language = pl.lit(None, pl.String)
        if self.ours[name].has_links:
            own_link = line.str.find('" href="' + pl.col("url") + '"', literal=True)
            language = line.str.slice(own_link - _CODE_BYTES, _CODE_BYTES).str.extract('"([^"]*)$')
        frames = [
            lines.filter(line.str.starts_with(start))
            .with_columns(url=loc)
            # A copy, as a slice would keep its whole line in memory.
            .select(pl.col("url") + "", language.alias(LANGUAGE))
            for lines in _line_frames(self.store.read(name) or b"", name.endswith(".gz"))
        ]
        return _with_parts(pl.concat(frames), _folder(name), self._section(name))


def _line_frames(data: bytes, is_packed: bool) -> Iterator[pl.DataFrame]:
    """A few megabytes at a time. A damaged file lists what comes before the damage."""
    yield pl.DataFrame(schema={"line": pl.String})
    file: IO[bytes] = io.BytesIO(data)
    if is_packed:
        file = gzip_ng.open(file)  # type: ignore[no-untyped-call]
    with suppress(OSError, EOFError, zlib_ng.error, pl.exceptions.PolarsError):  # type: ignore[arg-type]
        while piece := file.read(_PIECE_BYTES):
            yield pl.read_lines(piece + file.readline())


def pages_frame(pages: Iterable[Page], folder: str) -> pl.DataFrame:
    """Like a frame of `LiveSitemap.own_frames`, for the pages of any sitemap."""
    languages: dict[str, str | None] = {}
    for page in pages:
        own = (c for c, href in page.alternates.items() if href == page.loc and c != X_DEFAULT)
        languages[escape_xml(percent_encode(page.loc))] = next(own, None)
    columns = {"url": list(languages), LANGUAGE: list(languages.values())}
    return _with_parts(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), folder, None)


def _with_parts(pages: pl.DataFrame, folder: str, section: str | None) -> pl.DataFrame:
    return pages.with_columns(
        pl.col(LANGUAGE).str.to_lowercase().replace(X_DEFAULT, None),
        pl.lit(folder).alias(WHOLE),
        pl.lit(section, pl.String).alias(SECTION),
    )


def _folder(name: str) -> str:
    return name[: name.rfind("/") + 1]


def _own_file(name: str, head: bytes | None) -> OwnFile | None:
    if head and head.startswith(b"\x1f\x8b"):
        try:
            head = zlib_ng.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib_ng.error:  # type: ignore[misc]
            return None
    found = read_stamp(head or b"")
    if not head or not found or found[0] != real_name(name):
        return None
    marks = (b"<sitemapindex", b"xmlns:xhtml", b"xmlns:news")
    return OwnFile(found[1], *(mark in head for mark in marks))
