"""The page of each finding, and the findings that --include and --exclude rule out."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.columns import clean_urls, comparison_keys, key_of
from sitemapsmith.bulk.findings import PAGE_HASH, FindingGroup
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Document
from sitemapsmith.rules.sitemap import SITEMAP_BLOCKED


def with_pages(group: FindingGroup, site: Site, files: Sequence[Document]) -> FindingGroup:
    """`page` and `target` become comparison keys. The URL of a sitemap's own file is no page."""
    indexes = group.files.is_in([file.name for file in files if file.is_index])

    def keys(rows: pl.DataFrame) -> pl.DataFrame:
        is_in_index = indexes.gather(rows["place"] // LINES_A_FILE)
        unplaced = (rows["page"].is_null() & rows["url"].is_not_null() & ~is_in_index).arg_true()
        pages = rows["page"]
        if len(unplaced) and group.rule != SITEMAP_BLOCKED:
            found = clean_urls(rows["url"].gather(unplaced), site.cleaner).select(key_of())
            pages = pages.scatter(unplaced, found.to_series())
        both = {"page": comparison_keys(pages), "target": comparison_keys(rows["target"])}
        return pl.DataFrame(both).with_columns(PAGE_HASH)

    return replace(group, rows=group.rows.updated(keys, "place", "url", "page", "target"))


def is_excluded(site: Site) -> pl.Expr:
    """For rows with a `page` and a `target`. --include speaks only of the site's own pages."""
    page, tests = pl.col("page"), [pl.lit(False)]
    if site.exclude:
        tests += [pl.col(name).str.contains(site.exclude) for name in ("page", "target")]
    if site.include:
        is_own = pl.any_horizontal(map(page.str.starts_with, site.roots))
        tests.append(is_own & ~page.str.contains(site.include))
    return pl.any_horizontal(tests).fill_null(False)
