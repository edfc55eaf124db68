"""This module opens the sources that list pages: records, tables, databases and sitemaps."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sitemapsmith.clean.origins import commonest_origin
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.inputs.site_address import base_path
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import TableOptions
from sitemapsmith.model.page import Page, Source
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.files import ROW_SUFFIXES, download_batches, file_batches
from sitemapsmith.sources.frames import is_table
from sitemapsmith.sources.records import record_batches
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import is_bucket
from sitemapsmith.web.copies import LocalFile
from sitemapsmith.xml.disk import require_path
from sitemapsmith.xml.file_sources import FileSource

if TYPE_CHECKING:
    from sitemapsmith.xml.remote import Web

PYTHON = "<python>"


class Opened(NamedTuple):
    """A source that is ready to read. It may know the `site` better than the caller did."""

    batches: Callable[[Site], Iterator[Batch]]
    site: Site | None = None
    first_urls: Sequence[str] = ()  # of a sitemap that did not tell the site


def split_source(source: object) -> tuple[list[str], Iterable[object] | None]:
    """Part the locations from the pages. A lone string is a location; in a list it is a URL."""
    if isinstance(source, str | os.PathLike | Source):
        return [_location(source)], None
    if isinstance(source, Page | Mapping) or is_table(source):
        return [], [source]
    if not isinstance(source, Iterable):
        raise UsageError(
            Message(
                "A source is a path, an address or an iterable of pages, not {source}.",
                source=repr(source),
            )
        )
    if not isinstance(source, list | tuple) or not source:
        return [], source
    if all(isinstance(s, str) and s.endswith(ROW_SUFFIXES) and Path(s).is_file() for s in source):
        raise UsageError(
            Message(
                "In a list, a string is a URL. For the file, pass Path({source}).",
                source=repr(source[0]),
            )
        )
    types = set(map(type, source))
    kinds = tuple(kind for kind in types if issubclass(kind, os.PathLike | Source))
    if not kinds and not any(issubclass(kind, Iterator) for kind in types):
        return [], source
    locations = [_location(item) for item in source if isinstance(item, kinds)]
    others = [item for item in source if not isinstance(item, kinds)]
    return locations, chain.from_iterable(map(_pages_in, others)) if others else None


def _pages_in(item: object) -> Iterable[object]:
    """Beside other sources, an item may itself be a list or a generator of pages."""
    return item if isinstance(item, Iterator | list) and not is_table(item) else [item]


def open_records(records: Iterable[object], options: TableOptions) -> Opened:
    return Opened(lambda _: record_batches(records, PYTHON, Choice(options)))


def open_rows(path: LocalFile, options: TableOptions, site: Site | None) -> Opened:
    """With a `site`, the first rows are read now, to see whether they are a development copy's."""
    batches, first = file_batches(path, options), deque[Batch]()
    for batch in batches if site else ():
        first.append(batch)
        if site and batch.rows:
            site = site.wherever(batch.locs)
            break
    return Opened(lambda _: chain((first.popleft() for _ in range(len(first))), batches), site)


def open_download(location: str, web: "Web", site: SiteLike, options: TableOptions) -> Opened:
    from w3lib.encoding import http_content_type_encoding

    answer, name = web.start()[0], shown_name(location)
    stated = http_content_type_encoding(answer.headers.get("Content-Type"))
    options = replace(options, encoding=options.encoding or stated)
    found = site_at(web.origin, site)
    return Opened(lambda _: download_batches(answer.body, name, options), found)


def is_remote(location: str) -> bool:
    return "://" in location or location.startswith("env:")


def is_stored(location: str) -> bool:
    """Say whether a location is a file or a folder, here or in a bucket."""
    return is_bucket(location) or not is_remote(location)


def open_database(location: str, options: TableOptions) -> Opened:
    from sitemapsmith.sources.database import database_batches

    return Opened(lambda _: database_batches(location, options))


def open_sitemap(
    location: str, file_source: FileSource, site: SiteLike, options: TableOptions, is_alone: bool
) -> Opened:
    from sitemapsmith.sources.sitemap import refusing_unread, sitemap_batches, with_item_columns
    from sitemapsmith.xml.walk import Walk, first_urls

    walk, name, hints = Walk(file_source, others=()), shown_name(location), []
    (pages, children, is_feed), events = first_urls(walk)
    if found := known_site(site):
        found = found.wherever(pages)
    elif origin := file_source.origin or commonest_origin(pages or children):
        # A shop's feed lies beside its products, wherever the site's root is.
        tops = () if is_feed else walk.entry_points
        files = [*children, *(ref.address for ref in tops if ref.address)]
        path = base_path(origin, pages, files, is_alone)
        found = site_at(origin + path, site)
        if path:
            remedy = Message("If the sitemap is served elsewhere, add --base-url.")
            hints.append(
                Message(
                    "The base URL is {base_url}, as all of {name} lies there. {remedy}",
                    base_url=found.base_url,
                    name=name,
                    remedy=remedy,
                )
            )
    if not (pages or children):  # what is wrong with the file comes before a missing base URL
        events = iter(list(refusing_unread(events)))
    events = with_item_columns(refusing_unread(events), Choice(options))
    batches = chain([Batch(name, hints=hints)], sitemap_batches(events, name, walk.coverage))
    return Opened(lambda _: batches, found, () if found else pages or children)


def _location(source: str | os.PathLike[str] | Source) -> str:
    location = source.location if isinstance(source, Source) else os.fspath(source)
    if is_stored(location):
        require_path(location)
    return location
