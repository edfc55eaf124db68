"""The pages of the live sitemap, each of which a crawl has to ask for."""

from collections.abc import Iterable
from dataclasses import replace

from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.options import CrawlOptions
from sitemapsmith.model.page import Page
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.web.client import Client
from sitemapsmith.xml.served import Served
from sitemapsmith.xml.walk import pages_in


def own_pages(pages: Iterable[Page], site: Site) -> list[Page]:
    """Those that this build could list, at their clean URLs."""
    cleaned = ((page, site.own_url(page.loc)) for page in pages)
    return [replace(page, loc=url) for page, url in cleaned if url and site.wants(url)]


def served_pages(client: Client, fetcher: Fetcher, site: Site, options: CrawlOptions) -> list[Page]:
    pages: list[Page] = []
    for root in site.roots:
        served = Served(client, root, client.run(fetcher.robots_of(origin_of(root))))
        pages += [replace(page, loc=client.inward(page.loc)) for page in pages_in(served)]
        if served.failures and not options.allow_partial:
            raise IncompleteError(
                f"Nothing was published, as the live sitemap cannot be had ({served.failures[0]}), "
                "and its pages could be lost. Run it again, or add --allow-partial."
            )
    return own_pages(pages, site)
