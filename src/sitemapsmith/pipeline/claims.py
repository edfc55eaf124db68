"""From groups, locale patterns and declared alternates to one kind of row: a claim.

A claim says that a URL is some language of some group. Groups that claim the same URL are
merged later, so the labels here need not be right; they only save work when they are.
"""

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.pipeline.alternates import declared_claims
from sitemapsmith.pipeline.journal import NoteRows
from sitemapsmith.pipeline.paths import (
    further_codes,
    is_overruled,
    locale_code,
    overruled_notes,
    with_path_groups,
)
from sitemapsmith.pipeline.rows import Kind, as_rows

_GROUP_SEED = 2


def claims_of(rows: pl.DataFrame, batch: Batch, site: Site, notes: list[NoteRows]) -> pl.DataFrame:
    """The pages' own claims, and those that they make for their alternates."""
    given = pl.col("group").str.strip_chars() if "group" in rows else pl.lit(None, pl.String)
    rows = with_path_groups(rows, site).with_columns(
        given_group=pl.when(~given.is_in(NO_VALUE)).then(given.hash(_GROUP_SEED)),
        lang=pl.col("lang") if "lang" in rows else pl.lit(None, pl.String),
    )
    if site.locales and rows["lang"].count():
        # A crawler's export has the pages' html lang, which is often a template's fixed one.
        overruled = is_overruled("lang", site) & pl.col("given_group").is_null()
        notes += overruled_notes(rows.filter(overruled), "lang", site)
        rows = rows.with_columns(lang=pl.when(~overruled).then("lang"))
    rows = rows.with_columns(
        kind=Kind.OWN,
        code=pl.coalesce("lang", locale_code(site)),
        group=pl.coalesce("given_group", "path_group"),
        by_path=pl.col("given_group").is_null() & pl.col("path_group").is_not_null(),
    )
    further = further_codes(rows.filter(pl.col("lang").is_null()), site) if site.locales else []
    claims = [rows] if batch.alternates is None else declared_claims(rows, batch, site, notes)
    return pl.concat(map(as_rows, [*claims, *further]))
