"""`check`: a sitemap goes through the pipeline of a build, which reports what it would change."""

import os
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.clean.languages import link_order
from sitemapsmith.clean.origins import common_folders, commonest_origin
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.jobs.idle import check_hints
from sitemapsmith.jobs.inputs import base_path, require_site
from sitemapsmith.jobs.strays import stray_events
from sitemapsmith.model.batch import Coverage, Events
from sitemapsmith.model.options import CheckOptions, StrPath
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.rules.catalog import rule_named
from sitemapsmith.rules.findings import Report
from sitemapsmith.rules.sitemap import FileCheck
from sitemapsmith.sources.sitemap import sitemap_batches
from sitemapsmith.text.display import shown_name
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import FileSource, is_web
from sitemapsmith.xml.walk import Walk, first_urls, open_file_source

# Stands for the site of a sitemap that has no public, absolute URL to tell it by.
_UNKNOWN_SITE = "https://site.invalid/"


def run_check(target: StrPath, site: SiteLike, options: CheckOptions) -> Report:
    log = IssueLog(View.FINDINGS, ignored={rule_named(name).name for name in options.ignore})
    hints, audit = check_hints(options, is_live=is_web(os.fspath(target))), None
    name = shown_name(os.fspath(target))
    with open_file_source(os.fspath(target), known_site(site), options.http) as file_source:
        walk = Walk(file_source, options.children)
        found, events = _site_and_events(site, file_source, walk, options)
        files = FileCheck(found, options.layout)
        events = files.watch(events)
        if (
            isinstance(file_source, Disk)
            and walk.coverage == Coverage.WHOLE
            and not file_source.hosts
        ):
            events = chain(events, stray_events(file_source, found, files.files))
        batches = sitemap_batches(events, name, walk.coverage)
        if options.checks_pages:
            from sitemapsmith.jobs.auditing import Audit

            audit = Audit(file_source, found, options, list(batches))
            batches = audit.batches()
        pipeline = Pipeline(found, log, options.progress)
        pipeline.run(pipeline.tables(batches), lambda _: lambda _: Outcome(None))
        if not options.pages.ignore_robots and (robots := file_source.robots()):
            log.add(files.robots_issues(robots, options.pages.engine))
    return Report(
        target=name,
        site=None if found.base_url == _UNKNOWN_SITE else found.base_url,
        groups=log.finding_groups(),
        files=[file.shown() for file in files.files],
        limits=options.layout.limits,
        index_limits=options.layout.index_limits,
        strict=options.strict,
        complete=log.is_complete,
        missing_returns=pipeline.census.missing_returns,
        languages=sorted(filter(None, pipeline.census.languages), key=link_order),
        pages=audit.pages if audit else None,
        remarks=(*hints, *(audit.remarks if audit else ())),
    )


def _site_and_events(
    site: SiteLike, file_source: FileSource, walk: Walk, options: CheckOptions
) -> tuple[Site, Events]:
    events, base_url, for_pages = iter(walk), file_source.origin, options.checks_pages
    if not base_url and not known_site(site):
        (pages, children, _), events = first_urls(events)
        urls = pages or children
        base_url = commonest_origin(urls)
        if base_url and for_pages and isinstance(file_source, Disk):
            own = [url for url in urls if url.startswith(f"{base_url}/")]
            if options.crawl.verify:
                base_url += base_path(base_url, pages, children, is_alone=True)
            else:
                base_url += _path_above(file_source.folder, own)
    if for_pages and not base_url:
        require_site(site)
    return site_at(base_url or _UNKNOWN_SITE, site).with_hosts(file_source.hosts), events


def _path_above(folder: Path, urls: list[str]) -> str:
    """The folders that all the URLs start with, and that the built site does not have."""
    names = common_folders(urls)
    inside = (n for n in range(len(names)) if folder.joinpath(*map(unquote, names[n:])).is_dir())
    return "".join(f"/{name}" for name in names[: next(inside, len(names))])
