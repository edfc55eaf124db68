"""In this stage, rows as they were written become clean rows of the page table."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.columns import key_of
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.clean import urls
from sitemapsmith.clean.fields import FIELDS
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.pipeline.claims import claims_of
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.pipeline.media import with_media
from sitemapsmith.pipeline.schemas import bucketed
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.pipeline.urls import (
    has_flag,
    is_wanted,
    report_flags,
    report_suspects,
    with_clean_urls,
)
from sitemapsmith.pipeline.values import DateCleaner, clean_column
from sitemapsmith.text.messages import Message

EXCLUDED = Rule(
    "excluded", Subject.URL, Severity.ADVICE, Action.SKIPPED,
    title="Pages were left out on request",
    reason="--include or --exclude rules the page out, so it is neither listed nor checked.",
    remedy="Nothing, unless the glob matches more than you meant.",
    bad=ex.lines("[options]", "--exclude /admin/**", "[pages.csv]", "/a", "/admin/users"),
    good=ex.lines("[options]", "--exclude /admin/**", "[pages.csv]", "/administration"),
)  # fmt: skip


class BatchSummary(NamedTuple):
    """The driver learns this much of each batch."""

    source: int
    rows: int
    has_claims: bool
    roots: set[str]  # of a sitemap: those of the site's that its entries lie under
    own_codes: set[str]  # and what the entries call themselves
    date_orders: set[str]  # those that every date of the batch allows
    ambiguous_date: tuple[int, Message] | None  # where the first one is, and what
    matched_globs: set[str]
    sections: set[str]
    pairs: pl.DataFrame  # PAIRS


@dataclass(frozen=True)
class Clean:
    site: Site
    view: View
    latest: datetime
    date_order: str | None
    fanout: int

    def __call__(self, table: Table) -> StageOutput[BatchSummary]:
        batch, issues = table.batch, Issues(self.view)
        site = self.site.without_globs() if batch.is_carried else self.site
        rows, globs = self._with_urls(table, site, issues)
        # An empty cell, NULL or - is an export's way to say nothing. In a sitemap it is a fault.
        no_value = () if batch.documents else NO_VALUE
        dates, ambiguous = DateCleaner(site.timezone, self.latest, self.date_order), None
        if "lastmod" in rows:
            rows = dates.clean_column(rows, issues, no_value)
        if "undated" in rows:
            waits = pl.col("undated").is_not_null()
            rows = rows.with_columns(undated_in=pl.when(waits).then(table.source))
            place, text = rows.filter(waits).select("place", "undated").row(0)
            ambiguous = (
                place,
                Message(
                    "'{text}' in the column '{date_column}'",
                    text=text,
                    date_column=batch.date_column,
                ),
            )
        for field in FIELDS:
            if field.clean and field.name in rows:
                rows = clean_column(rows, field.name, field.clean, issues, no_value)

        pages, pairs = claims_of(with_media(rows, table, site, issues), table, site, issues)
        own = pages.select("url", "code", "is_own").filter(pl.col("is_own") & bool(batch.documents))
        roots = {root for root in site.roots if own["url"].str.starts_with(root).any()}
        summary = BatchSummary(
            source=table.source,
            rows=table.rows.height if batch.is_counted else 0,
            has_claims=pages["label"].count() > 0,
            roots=roots,
            own_codes=set(own["code"].unique().drop_nulls()),
            date_orders=dates.possible_orders,
            ambiguous_date=ambiguous,
            matched_globs=globs,
            sections=set(rows["section"].unique().drop_nulls()) if "section" in rows else set(),
            pairs=pairs,
        )
        return StageOutput(summary, bucketed(pages, "id", fanout=self.fanout), issues.found)

    def _with_urls(self, table: Table, site: Site, issues: Issues) -> tuple[pl.DataFrame, set[str]]:
        """Return the rows whose URL is usable and wanted, and the globs that any row matched."""
        if table.batch.skipped:
            issues.add(table.batch.skipped, table.rows)
            return with_clean_urls(table.rows.clear(), site, None, issues, are_links=False), set()
        are_seen = "seen" in table.rows
        alias_of = None if are_seen else table.batch.alias_of
        rows = with_clean_urls(table.rows, site, alias_of, issues, are_links=False)
        fits = {glob: key_of().str.contains(pattern).any() for glob, pattern in site.globs.items()}
        globs = {glob for glob, fit in fits.items() if rows.select(fit).item()}
        if site.globs:
            wanted = is_wanted(site) | has_flag(urls.UNUSABLE)
            rule = EXCLUDED.with_severity(None) if are_seen else EXCLUDED
            issues.add(
                Issue(rule, Message("--include or --exclude rules it out")), rows.filter(~wanted)
            )
            rows = rows.filter(wanted)
        if are_seen and self.view == View.FINDINGS:
            issues = Issues(self.view)  # a check is only of the URLs that the sitemap gives
        rows = report_flags(rows, urls.UNUSABLE | urls.ELSEWHERE, issues)
        if not are_seen:  # what was seen at an address counts for more than how it looks
            report_suspects(rows, site, issues)
        return rows, globs
