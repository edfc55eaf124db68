"""`check`: a sitemap against every rule."""

import os
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from sitemapsmith.clean.origins import commonest_origin
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.jobs.idle import check_hints
from sitemapsmith.jobs.inputs import require_site
from sitemapsmith.model.options import CheckOptions, StrPath
from sitemapsmith.rules.findings import FindingLog, Report
from sitemapsmith.rules.hreflang import LinkGraph
from sitemapsmith.rules.sitemap import SitemapCheck
from sitemapsmith.text.display import shown_name
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.events import Events
from sitemapsmith.xml.file_sources import FileSource, is_web
from sitemapsmith.xml.walk import Walk, first_urls, is_pages, open_file_source

# Stands for the site of a sitemap that has no public, absolute URL to tell it by.
_UNKNOWN_SITE = "https://site.invalid/"


def run_check(target: StrPath, site: SiteLike, options: CheckOptions) -> Report:
    log = FindingLog(options.ignore)
    hints = check_hints(options, is_live=is_web(os.fspath(target)))
    with open_file_source(os.fspath(target), known_site(site), options.http) as file_source:
        walk = Walk(file_source, options.children)
        found, events = _site_and_events(site, file_source, walk, options.checks_pages)
        graph = LinkGraph(found, log)
        audit = None
        if options.checks_pages:
            from sitemapsmith.jobs.auditing import Audit

            audit = Audit(file_source, found, options, log)
        sitemap = SitemapCheck(found, options, log, audit.pages.add_listed if audit else graph.add)
        sitemap.read(_with_progress(events, options))
        has_every_entry = log.is_complete and not options.children
        if not options.pages.ignore_robots and (robots := file_source.robots()):
            sitemap.check_robots(robots)
        if audit:
            audit.run(graph, has_every_entry)
        is_lone_file = len(sitemap.files) == 1 and not file_source.is_whole_site
        graph.check(is_whole=has_every_entry, is_lone_file=is_lone_file)
    return Report(
        target=shown_name(os.fspath(target)),
        site=None if found.base_url == _UNKNOWN_SITE else found.base_url,
        groups=log.groups(),
        files=[file.shown() for file in sitemap.files],
        limits=options.layout.limits,
        index_limits=options.layout.index_limits,
        strict=options.strict,
        complete=log.is_complete,
        missing_returns=graph.missing_returns,
        languages=graph.languages,
        pages=audit.pages.count if audit else None,
        remarks=(*hints, *(audit.remarks if audit else ())),
    )


def _site_and_events(
    site: SiteLike, file_source: FileSource, walk: Walk, for_pages: bool
) -> tuple[Site, Events]:
    events, base_url = iter(walk), file_source.origin
    if not base_url and not known_site(site):
        urls, events = first_urls(events)
        base_url = commonest_origin(urls)
        if base_url and for_pages and isinstance(file_source, Disk):
            base_url += _base_path(
                file_source.folder, [u for u in urls if u.startswith(f"{base_url}/")]
            )
    if for_pages and not base_url:
        require_site(site)
    return site_at(base_url or _UNKNOWN_SITE, site).with_hosts(file_source.hosts), events


def _base_path(folder: Path, urls: list[str]) -> str:
    """The folders that all the URLs start with, and that the built site does not have."""
    columns = zip(*(url.split("/")[3:-1] for url in urls), strict=False)
    names = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]
    inside = (n for n in range(len(names)) if folder.joinpath(*map(unquote, names[n:])).is_dir())
    return "".join(f"/{name}" for name in names[: next(inside, len(names))])


def _with_progress(events: Events, options: CheckOptions) -> Events:
    urls = 0
    for event in events:
        if is_pages(event):
            urls += len(event.locs)
            options.progress("Reading", urls, None, "URLs")
        yield event
