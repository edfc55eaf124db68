"""Reading one side of a diff into a table of pages.

A sitemap is taken as it is written. Any other source goes through the pipeline, and so is taken as
a build would list it. Of each field, only a digest of its meaning is kept.
"""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import polars as pl

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.bulk.columns import comparison_keys, moments
from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.keys import digests
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.bulk.pile import Pile, PileWriter
from sitemapsmith.clean import urls
from sitemapsmith.clean.fields import FIELDS, Field, Type
from sitemapsmith.clean.origins import commonest_origin, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.inputs.lists import is_stored, split_source
from sitemapsmith.inputs.site_address import UNKNOWN_SITE, require_site
from sitemapsmith.jobs.read import Reading
from sitemapsmith.model.batch import Batch, Coverage, Document, Event
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.issues import NoteGroup
from sitemapsmith.model.options import BuildOptions, DiffOptions, HttpOptions, ReadOptions
from sitemapsmith.model.rules import Action
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.pipeline.link import Linked, links_by_url
from sitemapsmith.sources.files import ROW_SUFFIXES, is_sitemap_file
from sitemapsmith.sources.frames import repeatable
from sitemapsmith.sources.rows import BAD_ROW
from sitemapsmith.sources.sitemap import sitemap_batches
from sitemapsmith.text.display import place, shown_name
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import any_path
from sitemapsmith.xml.disk import Disk, head_of
from sitemapsmith.xml.file_sources import is_web, looks_like_a_page, names_a_sitemap

_COMPARED = [field for field in FIELDS if field.is_tag or field.is_nested]
_NAMES = [field.name for field in _COMPARED]
_PLAIN_FIELDS = ("lastmod", "changefreq", "priority", "images")
_TABLE_ENDINGS = tuple(ending for ending in ROW_SUFFIXES if ending != ".txt")
# A build leaves these out, but they are URLs of the source all the same.
_UNLISTABLE = (urls.HOST_MISMATCH, urls.OUTSIDE_FOLDER, urls.ON_LOCALHOST, urls.URL_TOO_LONG)
_UNLISTABLE_RULES = [rule.name for rule in _UNLISTABLE]
_TEXT_SITEMAP = re.compile(rb"(?i)(?:\xef\xbb\xbf)?(?:\s|#.*\n)*+https?://")
_SAMPLED_URLS = 50_000


@dataclass
class Side:
    pages: Pile  # each one's `url`, and a digest of its `key` and of each field's meaning
    fields: list[str]  # those that it can speak of
    address: str | None = None  # of a sitemap on the web
    files: list[Document] = field(default_factory=list)
    notes: list[NoteGroup] = field(default_factory=list)
    hints: list[Message] = field(default_factory=list)
    download: str | None = None  # the address of a table on the web

    @property
    def origin(self) -> str | None:
        """The origin that most of its URLs have."""
        step = len(self.pages) // _SAMPLED_URLS + 1
        is_sampled = pl.int_range(len(self.pages), dtype=pl.UInt32, eager=True) % step == 0
        sample = self.pages.where(is_sampled).select("url").whole()
        return commonest_origin(sample["url"], may_be_private=True)


class SideWriter:
    """A writer gathers the pages of a side. Several threads may add at once."""

    def __init__(self) -> None:
        self._lock, self._pages = threading.Lock(), PileWriter()

    def add(self, batch: Batch) -> None:
        pages = _comparable(batch)
        with self._lock:
            self._pages.add(pages)

    def add_events(self, events: Iterable[Event]) -> None:
        """Add the pages in a sitemap's events."""
        for batch in sitemap_batches(events, "", Coverage.WHOLE):
            self.add(batch)

    def side(self) -> Side:
        self.add(Batch("", {"loc": []}))
        return Side(_one_for_each(self._pages.pile()), _NAMES)


def sitemap_location(source: object, site: Site | None, http: HttpOptions) -> str | None:
    """Return where the source's sitemap is, if it is or has one."""
    locations, records = split_source(source)
    if records is not None or len(locations) != 1:
        return None
    location = locations[0]
    if is_web(location):
        is_table = _serves_a_table(location, site, http)
    elif not is_stored(location):
        is_table = True
    elif (path := any_path(location)).is_dir():
        is_table = not Disk(path, None).has_sitemap() and any(path.rglob("*.htm*"))
    elif not path.is_file() or is_sitemap_file(path):
        is_table = False
    else:
        # A sitemap in plain text has whole URLs. A list of paths has to be cleaned.
        is_table = path.suffix.lower() in _TABLE_ENDINGS or not _TEXT_SITEMAP.match(head_of(path))
    return None if is_table else location


def _serves_a_table(address: str, site: Site | None, http: HttpOptions) -> bool:
    from sitemapsmith.xml.remote import Content, open_web

    parts = urlsplit(address.lower())
    if parts.path.endswith(_TABLE_ENDINGS) or "=csv" in parts.query:
        return True
    if looks_like_a_page(address) or names_a_sitemap(address):
        return False
    with open_web(address, site, http) as web:
        return web.start()[1] == Content.ROWS


def sitemap_side(location: str, site: Site | None, options: DiffOptions) -> Side:
    http, progress = options.sources.http, options.sources.progress
    reading = Reading(
        location, site, ReadOptions(http=http, children=options.children, progress=progress)
    )
    address = location if is_web(location) else None
    (pages := SideWriter()).add_events(reading.entries)
    return replace(pages.side(), address=address, files=reading.files)


class OtherSource:
    """A side that is no sitemap, such as a table or a folder of pages.

    Its URLs keep their own origin, since the site that was given may be where they moved to.
    """

    def __init__(self, source: object, options: BuildOptions) -> None:
        self._locations, records = split_source(source)
        self._records = None if records is None else list(repeatable(records))
        self._options = options

    def own_origin(self) -> str | None:
        """Return the origin of its first URLs. A folder and a list of paths have none."""
        if any(any_path(place).is_dir() for place in filter(is_stored, self._locations)):
            return None
        with ExitStack() as stack:
            first = next((b for b in self._batches(Site(UNKNOWN_SITE), stack) if b.rows), None)
            locs = text_series(first.locs).drop_nulls() if first else ()
            return commonest_origin(map(str.strip, locs), may_be_private=True)

    def side(self, origin: str | None, given: Site | None) -> Side:
        from sitemapsmith.pipeline.driver import Pipeline

        is_given = origin is None or (given and origin_of(given.base_url) == origin)
        site, writer = require_site(given if is_given else origin), SideWriter()

        def keep_unlistable(notes: pl.DataFrame) -> None:
            is_left_out = pl.col("action") == Action.LEFT_OUT
            found = notes.filter(is_left_out, pl.col("rule").is_in(_UNLISTABLE_RULES))
            if found.height:
                writer.add(Batch("", {"loc": found["input"].to_list()}))

        def keep_pages(linked: Linked) -> StageOutput[None]:
            writer.add(_as_batch(linked))
            return StageOutput(None)

        log = IssueLog(View.NOTES, keep_unlistable)
        pipeline = Pipeline(site, log, self._options.progress, self._options.tables.date_order)
        with ExitStack() as stack:
            tables = pipeline.tables(self._batches(site, stack))
            pipeline.run(tables, lambda _: keep_pages)
        pages = writer.side().pages
        self._require_whole(log.note_groups(), len(pages))
        notes = [
            group for group in log.note_groups() if group.example.rule not in _UNLISTABLE_RULES
        ]
        fields = [name for name in _NAMES if pages[name].count()]
        side = Side(pages, fields, notes=notes, hints=list(log.hints))
        side.download = next(filter(is_web, self._locations), None)
        return side

    def _require_whole(self, notes: list[NoteGroup], count: int) -> None:
        """A failed export must not pass for one whose pages have all been dealt with."""
        if damaged := next((g.example for g in notes if g.example.rule == BAD_ROW.name), None):
            where = place(damaged.file, damaged.line)
            raise IncompleteError(
                Message(
                    "{where}: {message}. {remedy}",
                    where=where,
                    message=damaged.message,
                    remedy=Message(BAD_ROW.remedy),
                )
            )
        if not count:
            name = ", ".join(map(shown_name, self._locations)) or Message("The source")
            error = UsageError(
                Message(
                    "{name} has no URL to compare. Check the export, and its options.", name=name
                )
            )
            error.notes = notes
            raise error

    def _batches(self, site: Site, stack: ExitStack) -> Iterator[Batch]:
        from sitemapsmith.inputs.source_set import SourceSet

        # An option may be meant for the other side, so it is not refused for being idle here.
        standing = [*vars(self._options.tables), *vars(self._options.pages)]
        crawl = replace(self._options.crawl, verify=False)
        sources = SourceSet(site, replace(self._options, standing=standing, crawl=crawl), stack)
        sources.open(self._locations, self._records)
        return sources.batches()


def _as_batch(linked: Linked) -> Batch:
    locs, links = linked.entries["url"].to_list(), links_by_url(linked).summary
    batch = Batch("", {"loc": locs, "alternates": list(map(links.get, locs))})
    batch.columns |= {name: linked.entries[name].to_list() for name in _PLAIN_FIELDS}
    return batch


def _one_for_each(pages: Pile) -> Pile:
    """Keep one entry of each page. Which one it is does not depend on their order."""
    is_repeated = pages.are_repeated("key")
    if not is_repeated.any():
        return pages
    chosen = pages.where(is_repeated).sort("key", *_NAMES, "url").distinct("key", keep="last")
    return Pile.end_to_end([pages.where(~is_repeated), chosen])


def _comparable(batch: Batch) -> pl.DataFrame:
    locs = pl.Series("url", batch.locs if batch.rows else [], pl.String)
    pages = locs.to_frame().with_columns(key=digests(comparison_keys(locs)))
    return pages.with_columns(_meaning(batch, field).alias(field.name) for field in _COMPARED)


def _meaning(batch: Batch, field: Field) -> pl.Expr:
    """Return a digest of each value that is the same for all its spellings."""
    if field.name not in batch.columns:
        return pl.lit(None, pl.UInt64)
    values = batch.values(field.name)
    if field.is_nested:
        # The order of a page's links or images means nothing.
        form = frozenset if field.type in (Type.LINKS, Type.URLS) else repr
        hashes = [abs(hash(form(value))) if value else None for value in values]  # type: ignore[call-overload]
        return pl.lit(pl.Series(hashes, dtype=pl.UInt64))
    text = pl.lit(pl.Series(values, dtype=pl.String))
    if field.type == Type.DATE:
        is_time = text.str.len_bytes() > 10
        number: pl.Expr = pl.when(is_time).then(moments(text.str.replace(r"\.[0-9]+", "")))
    else:
        number = text.cast(pl.Float64, strict=False)
    meaning = pl.coalesce(number.cast(pl.String), text.str.to_lowercase())
    return pl.when(text.is_not_null()).then(meaning.hash())
