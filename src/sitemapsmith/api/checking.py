"""`check`: a sitemap against every rule."""

import os
from typing import Any

from sitemapsmith.core.options import Options, StrPath
from sitemapsmith.core.site import Site, SiteLike, known_site, site_at
from sitemapsmith.core.text import hide_secrets
from sitemapsmith.reader.events import Events
from sitemapsmith.reader.places import Place
from sitemapsmith.reader.walk import Walk, commonest_origin, is_pages, open_place
from sitemapsmith.rules.findings import FindingLog, Report
from sitemapsmith.rules.hreflang import LinkGraph
from sitemapsmith.rules.sitemap import SitemapCheck

# Stands for the site of a sitemap that has no public, absolute URL to tell it by.
_UNKNOWN_SITE = "https://site.invalid/"


def check(target: StrPath, site: SiteLike = None, **options: Any) -> Report:
    """Check a file, a folder, a sitemap's address or a site's address."""
    settings = Options.of("check", options)
    log = FindingLog(settings.ignore)
    with open_place(os.fspath(target), known_site(site), settings) as place:
        walk = Walk(place, settings.children)
        found, events = _site_and_events(site, place, walk)
        graph = LinkGraph(found, log)
        sitemap = SitemapCheck(found, settings, log, graph.add)
        sitemap.read(_with_progress(events, settings))
        if robots := place.robots():
            sitemap.check_robots(robots)
        graph.check(
            is_whole=log.is_complete and not settings.children,
            is_lone_file=len(sitemap.files) == 1 and not place.is_whole_site,
        )
    return Report(
        target=hide_secrets(os.fspath(target)),
        site=None if found.base_url == _UNKNOWN_SITE else found.base_url,
        groups=log.groups(),
        files=sitemap.files,
        options=settings,
        complete=log.is_complete,
        missing_returns=graph.missing_returns,
        languages=graph.languages,
    )


def _site_and_events(site: SiteLike, place: Place, walk: Walk) -> tuple[Site, Events]:
    events, origin = iter(walk), place.origin
    if not origin and not known_site(site):
        origin, events = commonest_origin(events)
    found = site_at(origin or _UNKNOWN_SITE, site)
    return found.with_hosts(place.hosts), events


def _with_progress(events: Events, options: Options) -> Events:
    urls = 0
    for event in events:
        if is_pages(event):
            urls += len(event.locs)
            options.progress("Reading", urls, None, "URLs")
        yield event
