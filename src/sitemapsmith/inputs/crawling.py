"""This module sets up a crawler, with the progress that an earlier run of the same job left."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from sitemapsmith.clean.site import Site
from sitemapsmith.model.options import BuildOptions, CheckOptions
from sitemapsmith.model.records import Wanted
from sitemapsmith.pages.crawl.crawler import Crawler
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.state import open_crawl_state
from sitemapsmith.web.bucket_paths import AnyPath
from sitemapsmith.web.client import Client


class _Written:
    """This gives `Wanted` the fixed repr that is hashed into a crawl's stored progress."""

    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted

    def __repr__(self) -> str:
        links, images, content, traits = self._wanted[:4]
        ending = ", traits=True" if traits else ""
        return f"Wanted({links=}, {images=}, {content=}, wording=False{ending})"


@contextmanager
def open_crawler(
    client: Client,
    site: Site,
    options: BuildOptions | CheckOptions,
    wanted: Wanted,
    path: AnyPath | None,
    subject: object = None,
) -> Iterator[Crawler]:
    """Progress counts only for the same settings and `subject`. With no `path`, none is kept."""
    crawl, pages = options.crawl, options.pages
    policy = (site.roots, site.exclude, site.cleaner.spelling_patterns(page=True), _Written(wanted))
    credentials = bool(options.http.auth), len(options.http.headers)
    access = (crawl.render, pages.ignore_robots, *credentials)
    # Stored progress holds this hash, so an option that is not given adds nothing to it.
    further = {"depth": crawl.max_depth, "documents": pages.documents or None, "of": subject}
    further["selector"] = wanted.selector
    given = (item for item in further.items() if item[1] is not None)
    described = repr((client.outward(client.target), policy, access, *given))
    settings = f"{hashlib.sha256(described.encode()).hexdigest()} {pages.engine}"
    wanted = wanted._replace(fingerprint=True)
    with open_crawl_state(path, settings) as ledger:
        yield Crawler(Fetcher(client, site, pages), ledger, crawl, wanted, options.progress)
