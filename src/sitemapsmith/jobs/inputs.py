"""From what a caller passes as a source to the batches that it holds."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from sitemapsmith.clean.origins import commonest_origin
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import HttpOptions, TableOptions
from sitemapsmith.model.page import Page, Source
from sitemapsmith.sources.files import ROW_SUFFIXES, file_batches
from sitemapsmith.sources.records import record_batches
from sitemapsmith.text.display import shown_name
from sitemapsmith.xml.disk import require_path

PYTHON = "<python>"


class Opened(NamedTuple):
    """A source that is ready to read. It may know the `site` better than the caller did."""

    batches: Callable[[Site], Iterator[Batch]]
    site: Site | None = None


def split_source(source: object) -> tuple[list[str], Iterable[object] | None]:
    """The locations, and the pages. A string alone is a location; in an iterable it is a URL."""
    if isinstance(source, str | os.PathLike | Source):
        return [_location(source)], None
    if isinstance(source, Page | Mapping):
        return [], [source]
    if not isinstance(source, Iterable):
        raise UsageError(f"A source is a path, an address or an iterable of pages, not {source!r}.")
    if hasattr(source, "columns"):  # iterating a data frame gives its columns, not its rows
        raise UsageError('Pass a data frame as its rows, such as frame.to_dict("records").')
    if not isinstance(source, list | tuple) or not source:
        return [], source
    if all(isinstance(s, str) and s.endswith(ROW_SUFFIXES) and Path(s).is_file() for s in source):
        raise UsageError(f"In a list, a string is a URL. For the file, pass Path({source[0]!r}).")
    kinds = tuple(kind for kind in set(map(type, source)) if issubclass(kind, os.PathLike | Source))
    if not kinds:
        return [], source
    locations = [_location(item) for item in source if isinstance(item, kinds)]
    return locations, [item for item in source if not isinstance(item, kinds)] or None


def require_site(site: SiteLike) -> Site:
    found = known_site(site)
    if found is None:
        raise UsageError(
            "The site's address is missing. Add --base-url https://www.example.com, "
            "or set base-url in sitemapsmith.toml."
        )
    return found


def open_records(records: Iterable[object], options: TableOptions) -> Opened:
    return Opened(lambda _: record_batches(records, PYTHON, options.columns))


def open_rows(location: str, options: TableOptions) -> Opened:
    return Opened(lambda _: file_batches(Path(location), options))


def is_remote(location: str) -> bool:
    return "://" in location or location.startswith("env:")


def open_database(location: str, options: TableOptions) -> Opened:
    if location.startswith("s3://"):
        raise UsageError("A bucket cannot be a source. Give the address that serves the file.")
    from sitemapsmith.sources.database import database_batches

    return Opened(lambda _: database_batches(location, options))


def open_sitemap(location: str, site: SiteLike, options: HttpOptions, stack: ExitStack) -> Opened:
    from sitemapsmith.sources.sitemap import refusing_unread, sitemap_batches
    from sitemapsmith.xml.walk import Walk, first_urls, open_file_source

    found = known_site(site)
    file_source = stack.enter_context(open_file_source(location, found, options))
    walk = Walk(file_source)
    events = iter(walk)
    if found is None:
        urls, events = first_urls(events)
        origin = file_source.origin or commonest_origin(urls)
        found = site_at(origin, site) if origin else None
    batches = sitemap_batches(refusing_unread(events), shown_name(location), walk.coverage)
    return Opened(lambda _: batches, found)


def _location(source: str | os.PathLike[str] | Source) -> str:
    location = source.location if isinstance(source, Source) else os.fspath(source)
    if not is_remote(location):
        require_path(location)
    return location
