"""`build`: sources through the pipeline to a folder or a bucket."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitemapsmith.api.destination import Destination, is_inside
from sitemapsmith.api.inputs import (
    Opened,
    is_remote,
    open_database,
    open_records,
    open_rows,
    open_sitemap,
    require_site,
    split_source,
)
from sitemapsmith.bulk.batch import Batch
from sitemapsmith.core.errors import UsageError
from sitemapsmith.core.options import Options
from sitemapsmith.core.result import BuildResult
from sitemapsmith.core.site import SiteLike
from sitemapsmith.pipeline.engine import LocalEngine
from sitemapsmith.reader.places import is_web, names_a_sitemap
from sitemapsmith.sources.files import is_sitemap_file

if TYPE_CHECKING:
    from sitemapsmith.api.sites import SiteSources


def build(source: Any, site: SiteLike = None, **options: Any) -> BuildResult:
    """Build the sitemap of `site` from `source`, and publish it.

    `source` is a path or an address, or an iterable of URLs, dicts and `Page` objects. A list
    may also hold `Path` and `Source` objects. The options are those of the command.
    """
    settings = Options.of("build", options)
    locations, records = split_source(source)
    paths = [location for location in locations if not is_remote(location) and location != "-"]
    folders = [path for path in paths if Path(path).is_dir()]
    if settings.report and any(is_inside(settings.report, path) for path in paths):
        raise UsageError(f"--report {settings.report} is, or lies in, a source. Put it elsewhere.")
    out = str(settings.out or (*folders, "public")[0])
    settings = replace(settings, out=out)

    with Destination(out, settings) as destination, ExitStack() as stack:
        if any(is_inside(path, out) for path in paths):
            # A build that appends to the live sitemap must not read it while another one writes.
            destination.lock()
        sites = None
        sources: list[Opened] = []
        for location in locations:
            if location in folders or (is_web(location) and not names_a_sitemap(location)):
                sites = sites or _site_sources(settings, destination, stack)
                opened = (
                    sites.open_folder(Path(location), require_site(site))
                    if location in folders
                    else sites.open_crawl(location, site)
                )
            elif is_web(location) or is_sitemap_file(Path(location)):
                opened = open_sitemap(location, site, settings, stack)
            elif is_remote(location):
                opened = open_database(location, settings)
            else:
                opened = open_rows(location, settings)
            sources.append(opened)
            site = opened.site or site
        found = require_site(site)
        sources.append(open_records(records, settings))
        hints = _idle_options(
            settings,
            has_pages=bool(sites),
            has_database=any(is_remote(w) and not is_web(w) for w in locations),
        )
        sources.append(Opened(lambda _: iter([Batch("", hints=hints)])))
        batches = chain.from_iterable(opened.batches(found) for opened in sources)
        result = destination.build(
            found, LocalEngine(), lambda pipeline: pipeline.numbered(batches)
        )
        if sites and result.published:
            sites.published()
        return result


def _idle_options(options: Options, *, has_pages: bool, has_database: bool) -> list[str]:
    needs = dict.fromkeys(
        ("lastmod", "images", "render", "drop_html") * (not has_pages), "a folder or a crawl"
    )
    needs |= {} if has_database else {"query": "a database"}
    return [
        f"--{name.replace('_', '-')} had no effect: it is for {source}."
        for name, source in needs.items()
        if getattr(options, name) != getattr(Options(), name)
    ]


def _site_sources(options: Options, destination: Destination, stack: ExitStack) -> "SiteSources":
    from sitemapsmith.api.sites import SiteSources  # a build from a table needs no HTML parser

    return SiteSources(options, destination, stack)
