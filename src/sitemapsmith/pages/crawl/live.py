"""The pages of the live sitemap, each of which a crawl has to ask for."""

from collections.abc import Iterable
from dataclasses import replace
from sys import intern

from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.page import Page
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.web.client import Client
from sitemapsmith.xml.served import Served
from sitemapsmith.xml.walk import pages_in


def own_pages(pages: Iterable[Page], site: Site) -> list[Page]:
    """Those that this build could list, at their clean URLs. They are changed, not copied."""
    cleaned = ((page, site.own_url(page.loc)) for page in pages)
    return [_compact(page, url) for page, url in cleaned if url and site.wants(url)]


def served_pages(
    client: Client, fetcher: Fetcher, site: Site, name: str
) -> tuple[list[Page], list[str]]:
    """What the site's own sitemaps list, and the files of theirs that could not be had.

    `name` is the entry point to try, besides those that robots.txt names.
    """
    pages: list[Page] = []
    failures: list[str] = []
    for root in site.roots:
        served = Served(client, root, client.run(fetcher.robots_of(origin_of(root))), name)
        inward = (replace(page, loc=client.inward(page.loc)) for page in pages_in(served))
        pages += own_pages(inward, site)
        failures += served.failures
    return pages, failures


def _compact(page: Page, url: str) -> Page:
    """A URL is held once, however many translations and sitemaps name it."""
    page.loc = intern(url)
    page.alternates = {intern(code): intern(href) for code, href in page.alternates.items()}
    page.images, page.videos = page.images or (), page.videos or ()
    return page
