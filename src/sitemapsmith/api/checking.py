"""`check`: a sitemap against every rule."""

import os
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sitemapsmith.api.idle import check_hints
from sitemapsmith.api.inputs import require_site
from sitemapsmith.core.options import Options, StrPath
from sitemapsmith.core.origins import commonest_origin
from sitemapsmith.core.site import Site, SiteLike, known_site, site_at
from sitemapsmith.core.text import shown_name
from sitemapsmith.reader.disk import Disk
from sitemapsmith.reader.events import Events
from sitemapsmith.reader.places import Place, is_web
from sitemapsmith.reader.walk import Walk, first_urls, is_pages, open_place
from sitemapsmith.rules.findings import FindingLog, Report
from sitemapsmith.rules.hreflang import LinkGraph
from sitemapsmith.rules.sitemap import SitemapCheck

# Stands for the site of a sitemap that has no public, absolute URL to tell it by.
_UNKNOWN_SITE = "https://site.invalid/"


def check(target: StrPath, site: SiteLike = None, **options: Any) -> Report:
    """Check a file, a folder, a sitemap's address or a site's address."""
    settings = Options.of("check", options)
    log = FindingLog(settings.ignore)
    hints = check_hints(settings, is_live=is_web(os.fspath(target)))
    with open_place(os.fspath(target), known_site(site), settings) as place:
        walk = Walk(place, settings.children)
        found, events = _site_and_events(site, place, walk, settings.pages)
        graph = LinkGraph(found, log)
        audit = None
        if settings.pages:
            from sitemapsmith.api.auditing import Audit

            audit = Audit(place, found, settings, log)
        sitemap = SitemapCheck(found, settings, log, audit.pages.add_listed if audit else graph.add)
        sitemap.read(_with_progress(events, settings))
        has_every_entry = log.is_complete and not settings.children
        if not settings.ignore_robots and (robots := place.robots()):
            sitemap.check_robots(robots)
        if audit:
            audit.run(graph, has_every_entry)
        is_lone_file = len(sitemap.files) == 1 and not place.is_whole_site
        graph.check(is_whole=has_every_entry, is_lone_file=is_lone_file)
    return Report(
        target=shown_name(os.fspath(target)),
        site=None if found.base_url == _UNKNOWN_SITE else found.base_url,
        groups=log.groups(),
        files=[file.shown() for file in sitemap.files],
        limits=settings.limits,
        index_limits=settings.index_limits,
        strict=settings.strict,
        complete=log.is_complete,
        missing_returns=graph.missing_returns,
        languages=graph.languages,
        pages=audit.pages.count if audit else None,
        remarks=(*hints, *(audit.remarks if audit else ())),
    )


def _site_and_events(
    site: SiteLike, place: Place, walk: Walk, for_pages: bool
) -> tuple[Site, Events]:
    events, base_url = iter(walk), place.origin
    if not base_url and not known_site(site):
        urls, events = first_urls(events)
        base_url = commonest_origin(urls)
        if base_url and for_pages and isinstance(place, Disk):
            base_url += _base_path(place.folder, [u for u in urls if u.startswith(f"{base_url}/")])
    if for_pages and not base_url:
        require_site(site)
    return site_at(base_url or _UNKNOWN_SITE, site).with_hosts(place.hosts), events


def _base_path(folder: Path, urls: list[str]) -> str:
    """The folders that all the URLs start with, and that the built site does not have."""
    columns = zip(*(url.split("/")[3:-1] for url in urls), strict=False)
    names = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]
    inside = (n for n in range(len(names)) if folder.joinpath(*map(unquote, names[n:])).is_dir())
    return "".join(f"/{name}" for name in names[: next(inside, len(names))])


def _with_progress(events: Events, options: Options) -> Events:
    urls = 0
    for event in events:
        if is_pages(event):
            urls += len(event.locs)
            options.progress("Reading", urls, None, "URLs")
        yield event
