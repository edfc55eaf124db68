"""The sitemap that a build is about to replace, as far as its sources need it.

A source may name a page that it cannot speak for, and such a page keeps its live entry.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.page import Page
from sitemapsmith.model.records import Observation
from sitemapsmith.policy.verdict import Mention, few_of, judge
from sitemapsmith.publish.guard import Sources
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.sources.records import page_columns
from sitemapsmith.sources.section_rows import SectionRows
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message


class PreviousSitemap(Protocol):
    out: str  # the folder or bucket that holds it
    sources: Sources  # filled in for the shrink guard as the sources are read
    section_rows: SectionRows | None  # with --only-section

    def published_pages(self, site: Site) -> Iterator[Page]:
        """Yield the live pages that this build may replace."""

    def may_replace(self, page: Page) -> bool:
        """Say whether a page that the site serves is this build's, and no other section's."""


class Unanswered:
    """Keeps the live entries of the pages that a folder or an export knows nothing of.

    A crawl needs none of this: it asks such a page again, and keeps its entries by itself.
    """

    def __init__(self, site: Site, previous: PreviousSitemap, allows_partial: bool) -> None:
        self._site, self._previous, self._allows_partial = site, previous, allows_partial

    def with_live_entries(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches of one source, and then the live entries of its unanswered pages."""
        causes: dict[str, Message] = {}  # by key
        name, rows = "", 0
        for batch in batches:
            if batch.rows and not batch.skipped:
                name, rows = batch.file, rows + batch.rows
                causes |= self._causes_in(batch)
            yield batch
        if causes:
            yield self._live_entries(name, rows, causes)

    def _causes_in(self, batch: Batch) -> dict[str, Message]:
        if "seen" not in batch.columns or not any(seen.outage for seen in batch.observations):
            return {}
        rows = zip(text_series(batch.locs), batch.observations, strict=True)
        urls = ((self._site.own_url(loc), seen) for loc, seen in rows if _is_unanswered(seen))
        wanted = ((url, seen) for url, seen in urls if url and self._site.wants(url))
        return {comparison_key(url): seen.outage.message for url, seen in wanted if seen.outage}

    def _live_entries(self, name: str, rows: int, causes: dict[str, Message]) -> Batch:
        kept, has_sitemap = [], False
        for page in self._previous.published_pages(self._site):
            has_sitemap = True
            if comparison_key(self._site.own_url(page.loc) or "") in causes:
                kept.append(replace(page, section=None))
        # Without a sitemap to keep entries from, so many pages would simply be missing.
        if len(causes) > few_of(rows) and not (has_sitemap or self._allows_partial):
            url = min(causes)
            raise IncompleteError(
                Message(
                    "Nothing was published, as {name} shows an outage: nothing is known of "
                    "{count} of its {rows} pages, such as {url} ({cause}). Make it again once the "
                    "site is well, or add --allow-partial to leave those pages out.",
                    name=name,
                    count=len(causes),
                    rows=rows,
                    url=url,
                    cause=causes[url],
                )
            )
        batch = nested_batch(name, page_columns(kept))
        return replace(batch, has_every_page=True, is_counted=False)


def _is_unanswered(seen: Observation) -> bool:
    objection = judge(Mention.NONE, seen).objection
    return objection is not None and objection.rule.is_unread and not seen.not_a_page
