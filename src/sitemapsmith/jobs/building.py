"""`build`: sources through the pipeline to a folder or a bucket."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sitemapsmith.clean.site import Site, SiteLike
from sitemapsmith.jobs import idle, inputs
from sitemapsmith.jobs.destination import Destination, is_inside
from sitemapsmith.jobs.inputs import PYTHON, Opened, is_remote, require_site, split_source
from sitemapsmith.model.batch import AliasOf, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.results import BuildResult
from sitemapsmith.sources.files import STDIN, WORKBOOK_SUFFIXES, is_sitemap_file
from sitemapsmith.sources.rows import EMPTY_SOURCE
from sitemapsmith.text.display import shown_name
from sitemapsmith.xml.file_sources import is_web, names_a_sitemap

if TYPE_CHECKING:
    from sitemapsmith.jobs.sites import SiteSources

_SITEMAP = "a sitemap"


def run_build(source: object, site: SiteLike, options: BuildOptions) -> BuildResult:
    locations, records = split_source(source)
    paths = [location for location in locations if not is_remote(location) and location != STDIN]
    kinds = {location: _kind_of(location) for location in locations}
    folders = [path for path in paths if kinds[path] == idle.FOLDER]
    hints = idle.build_hints(options, kinds.values())
    if options.publish.report and any(is_inside(options.publish.report, path) for path in paths):
        report = options.publish.report
        raise UsageError(f"--report {report} is, or lies in, a source. Put it elsewhere.")
    out = str(options.publish.out or (*folders, "public")[0])

    with Destination(out, options.publish, options.layout) as destination, ExitStack() as stack:
        if any(is_inside(path, out) for path in paths):
            # A build that appends to the live sitemap must not read it while another one writes.
            destination.lock()
        sites = None
        pages: list[Opened] = []
        lists: list[tuple[str, Opened]] = []
        for location in locations:
            if kinds[location] in (idle.FOLDER, idle.CRAWL):
                sites = sites or _site_sources(options, destination, stack)
                if location in folders:
                    opened = sites.open_folder(Path(location), require_site(site))
                else:
                    opened = sites.open_crawl(location, site)
                pages.append(opened)
            else:
                opened = _open_list(location, kinds[location], site, options, stack)
                lists.append((location, opened))
            site = opened.site or site
        found = require_site(site)
        if records is not None:
            lists.append((PYTHON, inputs.open_records(records, options.tables)))
        destination.sources.are_several = len(pages) + len(lists) > 1

        def batches() -> Iterator[Batch]:
            yield Batch("", hints=hints)
            # Pages come first, so that it is known which of them a list's URLs stand for.
            for opened in pages:
                yield from opened.batches(found)
            alias_of = sites.alias_of if sites else None
            yield from _list_batches(lists, found, alias_of, destination, options)

        order = options.tables.date_order
        result = destination.build(found, order, options.progress, lambda p: p.tables(batches()))
        if sites and result.published:
            sites.published()
        return result


def _kind_of(location: str) -> str:
    if is_web(location):
        return _SITEMAP if names_a_sitemap(location) else idle.CRAWL
    if is_remote(location):
        return idle.DATABASE
    path = Path(location)
    if location != STDIN and path.is_dir():
        return idle.FOLDER
    if is_sitemap_file(path):
        return _SITEMAP
    if path.name.lower().endswith(WORKBOOK_SUFFIXES):
        return idle.WORKBOOK
    return "Parquet" if path.suffix.lower() == ".parquet" else idle.TEXT


def _open_list(
    location: str, kind: str, site: SiteLike, options: BuildOptions, stack: ExitStack
) -> Opened:
    if kind == _SITEMAP:
        return inputs.open_sitemap(location, site, options.http, stack)
    return (inputs.open_database if kind == idle.DATABASE else inputs.open_rows)(
        location, options.tables
    )


def _list_batches(
    lists: list[tuple[str, Opened]],
    site: Site,
    alias_of: AliasOf | None,
    destination: Destination,
    options: BuildOptions,
) -> Iterator[Batch]:
    idle_columns = set(options.tables.columns)
    for location, opened in lists:
        rows = 0
        for batch in opened.batches(site):
            rows += batch.rows
            idle_columns -= batch.chosen_columns
            yield replace(batch, alias_of=alias_of)
        if not rows:
            name = shown_name(location)
            destination.sources.empty.append(name)
            yield Batch(name, issues=[Issue(EMPTY_SOURCE, "it has no rows", name)])
    if idle_columns and not destination.sources.empty:
        names = ", ".join(options.tables.columns[key] for key in sorted(idle_columns))
        hint = idle.idle_hint("columns", f"no source has {names}", options.standing)
        yield Batch("", hints=[hint])


def _site_sources(
    options: BuildOptions, destination: Destination, stack: ExitStack
) -> "SiteSources":
    from sitemapsmith.jobs.sites import SiteSources  # a build from a table needs no HTML parser

    return SiteSources(options, destination, stack)
