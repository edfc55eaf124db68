"""The pages of the live sitemap, each of which a crawl has to ask for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from sys import intern

from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.page import Page
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.web.client import Client
from sitemapsmith.xml.served import Served
from sitemapsmith.xml.walk import pages_in

_PAGES_AT_A_TIME = 5000


def own_pages(
    pages: Iterable[Page], site: Site, try_sessions: Callable[[Iterable[str]], None]
) -> list[Page]:
    """Those that this build could list, at their clean URLs. They are changed, not copied."""
    own: list[Page] = []
    remaining = iter(pages)
    while some := list(islice(remaining, _PAGES_AT_A_TIME)):
        try_sessions(page.loc for page in some)
        cleaned = ((page, site.own_url(page.loc)) for page in some)
        own += (_compact(page, url) for page, url in cleaned if url and site.wants(url))
    return own


def served_pages(
    client: Client, fetcher: Fetcher, name: str, failures: list[str]
) -> Iterator[Page]:
    """What the site's own sitemaps list. The files that cannot be had are added to `failures`.

    `name` is the entry point to try, besides those that robots.txt names.
    """
    for root in fetcher.site.roots:
        served = Served(client, root, client.run(fetcher.robots_of(origin_of(root))), name)
        yield from (replace(page, loc=client.inward(page.loc)) for page in pages_in(served))
        failures += served.failures


def _compact(page: Page, url: str) -> Page:
    """A URL is held once, however many translations and sitemaps name it."""
    page.loc = intern(url)
    page.alternates = {intern(code): intern(href) for code, href in page.alternates.items()}
    page.images, page.videos = page.images or (), page.videos or ()
    return page
