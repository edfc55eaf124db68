"""This module asks the site for its sitemap, as a folder's may never have been deployed there."""

from collections.abc import Collection, Iterable
from datetime import date

from sitemapsmith.clean.addresses import Root
from sitemapsmith.model.batch import Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.xml.pages import pages_of
from sitemapsmith.xml.walk import Walk, is_pages


def served_events(address: str, timeout: float, others: Collection[str] = ()) -> Events:
    """Read the sitemap at an address. Nothing comes if the site has none there."""
    from sitemapsmith.xml.remote import open_web

    with open_web(address, None, HttpOptions(timeout=timeout)) as web:
        if web.start()[0].status not in (404, 410):
            yield from Walk(web, others=others)


def is_unread(event: object) -> bool:
    return isinstance(event, Issue) and event.rule.is_unread


def served_dates(roots: Iterable[Root], name: str, timeout: float) -> dict[str, date | str | None]:
    """Return the lastmod of each page that could be read, by its comparison key."""
    events = (event for root in roots for event in served_events(root.url + name, timeout))
    pages = (page for batch in filter(is_pages, events) for page in pages_of(batch))
    return {comparison_key(page.loc): page.lastmod for page in pages}
