"""Another section's live pages, as rows that give the same entries again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.bulk.columns import clean_urls, comparison_keys
from sitemapsmith.clean import urls
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.page import Links
from sitemapsmith.model.sections import DEFAULT_SECTION
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.sections import language_suffix
from sitemapsmith.sources.section_rows import in_section
from sitemapsmith.xml.stored import Stored


class Outdated(NamedTuple):
    """Where the source of the section that is being built has the later word.

    Each is a series of hashes, as in `Ties`.
    """

    listed: pl.Series  # the pages that it has rows for
    targets: pl.Series  # those that have gone, or that declare their own translations
    pages: pl.Series  # the pages of others whose translations it gives,
    their_targets: pl.Series  # and all that it had, so that those lose every link to it


def carried_batches(
    live: LiveSitemap, name: str, word: str, site: Site, outdated: Outdated
) -> Iterator[Batch]:
    """`word` stands for the file's section in its name."""
    from sitemapsmith.sources.sitemap import refusing_unread, sitemap_batches
    from sitemapsmith.xml.walk import Walk

    file, prefix = live.ours[name], "" if word == DEFAULT_SECTION else f"{word}-"
    language = None if file.section in (None, word) else language_suffix(file, prefix)
    events = refusing_unread(Walk(Stored(live.store.read, name)))
    for batch in sitemap_batches(events, name, Coverage.WHOLE):
        if batch.rows:
            _refuse_respelling(text_series(batch.locs), word, site)
            batch = _without_stand_ins(batch, outdated.listed)
            columns = dict(batch.columns)
            columns |= {"lang": [language] * batch.rows} if language else {}
            if "alternates" in columns:
                columns["alternates"] = _current_links(batch, outdated)
            rows = Batch(name, columns, documents=batch.documents, has_every_page=True)
            rows = replace(rows, is_carried=True, is_counted=False)
            yield in_section(rows, file.stamp.section_key)


def _refuse_respelling(locs: pl.Series, section: str, site: Site) -> None:
    cleaned = clean_urls(locs, site.cleaner)
    is_lost = cleaned["flags"] & (urls.UNUSABLE | urls.ELSEWHERE) > 0
    if len(altered := locs.filter(is_lost | (cleaned["url"] != locs))):
        raise UsageError(
            f"The section {section} shares pages or links with this one, and this build's "
            f"options would change its URL {altered[0]}. Give both sections the same --base-url, "
            "--trailing-slash, --keep-param and --drop-param."
        )


def _without_stand_ins(batch: Batch, listed: pl.Series) -> Batch:
    """A page may be in a section only because a translation there names it. A row outranks that."""
    locs = text_series(batch.locs)
    shared = among(locs, listed)
    sets = {loc: links for loc, links in zip(locs, batch.link_sets, strict=True) if loc in shared}
    hrefs = {loc: {href for _, href in links or ()} for loc, links in sets.items()}
    own = among(pl.Series(list(set().union(*hrefs.values())), dtype=pl.String), listed)
    return rows_where(batch, ~locs.is_in([loc for loc in hrefs if hrefs[loc] - own]))


def among(texts: pl.Series, marks: pl.Series) -> set[str]:
    return set(texts.filter(comparison_keys(texts).hash().is_in(marks.implode())))


def _current_links(batch: Batch, outdated: Outdated) -> list[Links | None]:
    named = {href for links in batch.link_sets for _, href in links or ()}
    hrefs = pl.Series(list(named), dtype=pl.String)
    targets, their_targets = among(hrefs, outdated.targets), among(hrefs, outdated.their_targets)
    pages = among(text_series(batch.locs), outdated.pages)
    return [
        _without(links, their_targets if loc in pages else targets)
        for loc, links in zip(batch.locs, batch.link_sets, strict=True)
    ]


def _without(links: Links | None, hrefs: set[str]) -> Links | None:
    if not links or not any(href in hrefs for _, href in links):
        return links
    left = tuple(link for link in links if link[1] not in hrefs)
    return left if len({href for _, href in left}) > 1 else None
