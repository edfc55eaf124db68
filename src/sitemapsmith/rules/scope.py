"""Giving each finding its page, and dropping those that --include and --exclude rule out."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.columns import clean_urls, comparison_keys, key_of
from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Document
from sitemapsmith.rules.sitemap import SITEMAP_BLOCKED


def in_scope(group: FindingGroup, site: Site, files: Sequence[Document]) -> FindingGroup:
    """Return the findings that the check covers, each with its page."""
    group = _with_pages(group, site, files)
    if site.include or site.exclude:
        return group.where(pl.col("is_unread") | ~is_excluded(site))
    return group


def _with_pages(group: FindingGroup, site: Site, files: Sequence[Document]) -> FindingGroup:
    """Make `page` and `target` comparison keys. The URL of a sitemap's own file is no page."""
    indexes = group.files.is_in([file.name for file in files if file.is_index])

    def keys(rows: pl.DataFrame) -> pl.DataFrame:
        is_in_index = indexes.gather(rows["place"] // LINES_A_FILE)
        unplaced = (rows["page"].is_null() & rows["url"].is_not_null() & ~is_in_index).arg_true()
        pages = rows["page"]
        if len(unplaced) and group.rule != SITEMAP_BLOCKED:
            found = clean_urls(rows["url"].gather(unplaced), site.cleaner).select(key_of())
            pages = pages.scatter(unplaced, found.to_series())
        targets = rows["target"]
        return pl.DataFrame({"page": comparison_keys(pages), "target": comparison_keys(targets)})

    rows = group.rows.updated(keys, "place", "url", "page", "target")
    return replace(group, rows=rows.indexed("page"))


def is_excluded(site: Site) -> pl.Expr:
    """Test a row's `page` and `target`. --include speaks only of the site's own pages."""
    page, tests = pl.col("page"), [pl.lit(False)]
    if site.exclude:
        tests += [pl.col(name).str.contains(site.exclude) for name in ("page", "target")]
    if site.include:
        is_own = pl.any_horizontal(map(page.str.starts_with, site.roots))
        tests.append(is_own & ~page.str.contains(site.include))
    return pl.any_horizontal(tests).fill_null(False)
