"""Stage 1: rows as they were written become clean claims."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import polars as pl
from anyascii import anyascii

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import clean_language, language_named
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import clean_changefreq, clean_priority
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.pipeline.claims import claims_of
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.pipeline.extensions import with_extensions
from sitemapsmith.pipeline.fields import (
    Cleaner,
    DateCleaner,
    clean_values,
    drop_flagged,
    drop_unfit,
    stripped,
    with_clean_urls,
)
from sitemapsmith.pipeline.journal import NoteRows, noted, with_places
from sitemapsmith.pipeline.rows import bucket_by
from sitemapsmith.text.display import place

EXCLUDED = Remark("excluded", Action.SKIPPED, "--include or --exclude rules it out")
UNFIT = Remark("overruled", Action.SKIPPED, "the page itself was read, and cannot be indexed")


class BatchFacts(NamedTuple):
    file_number: int
    rows: int
    has_languages: bool
    has_default: bool  # some page is in the language of --x-default
    date_orders: set[str]  # those that every date of the batch allows
    ambiguous_date: str | None  # where the first one is, and what


@dataclass(frozen=True)
class Clean:
    site: Site
    latest: datetime
    date_order: str | None
    fanout: int

    def __call__(self, numbered: tuple[int, Batch]) -> Outcome:
        file_number, batch = numbered
        notes: list[NoteRows] = []
        rows = with_places(batch.rows.with_row_index("row"), file_number)
        rows = with_clean_urls(rows, "loc", self.site)
        wanted = pl.col("wanted") | (pl.col("flags") & urls.UNUSABLE != 0)
        if self.site.include or self.site.exclude:
            notes += noted(EXCLUDED, rows.filter(~wanted), "loc")
            rows = rows.filter(wanted)
        rows = drop_flagged(rows, "loc", urls.UNUSABLE | urls.ELSEWHERE, notes)
        rows = drop_unfit(rows, batch, UNFIT, notes)

        dates = DateCleaner(self.site, self.latest, self.date_order)
        if "lastmod" in rows:
            rows = dates.clean_column(rows, notes)
        if "undated" in rows:
            waits = pl.col("undated").is_not_null()
            rows = rows.with_columns(undated_in=pl.when(waits).then(file_number))
        for column, clean in _VALUE_CLEANERS.items():
            rows = clean_values(rows, column, stripped(clean), notes)
        rows = with_extensions(rows, batch, self.site, notes)

        claims = claims_of(rows, batch, self.site, notes)
        has_languages = claims["code"].count() + claims["group"].count() > 0
        ambiguous = _first_ambiguous(rows, batch) if "undated" in rows else None
        return Outcome(
            claims.with_columns(bucket_by("id", fanout=self.fanout)),
            notes,
            BatchFacts(
                file_number,
                len(batch.rows),
                has_languages,
                (claims["code"] == self.site.x_default).any() if self.site.x_default else False,
                dates.possible_orders,
                ambiguous,
            ),
        )


def _first_ambiguous(rows: pl.DataFrame, batch: Batch) -> str:
    row = rows.drop_nulls("undated").row(0, named=True)
    where = place(row.get("file", batch.file), row["line"])
    return f"{where}: '{row['undated']}' in the column '{batch.date_column}'"


def _page_language(text: str) -> tuple[str | None, Remark | None]:
    """People fill a language column with names too."""
    found = clean_language(text)
    if found.code is None and (code := language_named(text.lower())):
        return code, Remark("hreflang-bad-code", Action.CHANGED, f"'{text}' should be {code}")
    return found


def _section_label(text: str) -> tuple[str | None, None]:
    """File names are plain ASCII, which every server and upload tool leaves alone."""
    return re.sub("[^a-z0-9]+", "-", anyascii(text).lower())[:80].strip("-") or None, None


_VALUE_CLEANERS: dict[str, Cleaner] = {
    "lang": _page_language,
    "changefreq": clean_changefreq,
    "priority": clean_priority,
    "section": _section_label,
}
