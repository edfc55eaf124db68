"""A check's findings, held in a pile for each rule and severity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import polars as pl

from sitemapsmith.bulk.issues import with_places
from sitemapsmith.bulk.messages import filled, text_value, worded
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.model.issues import Finding
from sitemapsmith.model.rules import Rule, Severity
from sitemapsmith.text.messages import ENGLISH, Catalogue, Message

_ROWS_A_SLICE = 20_000
_SHOWN_CHARACTERS = 60  # of a value that is at fault


@dataclass(frozen=True, eq=False)
class FindingGroup:
    """The findings of one rule at one severity. Each is put into words only when it is wanted."""

    rule: Rule
    severity: Severity
    rows: Pile  # the columns of ISSUES but `result`, and `is_unread`, `cause` and `cause_url`
    files: pl.Series  # by number

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def pages(self) -> int:
        """The number of pages that have one of the findings."""
        return self.rows.count_distinct("page")

    def where(self, test: pl.Expr) -> Self:
        rows = self.rows.where(test)
        return self if rows is self.rows else replace(self, rows=rows)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Self:
        return replace(self, rows=self.rows.with_columns(**columns))

    def slices(
        self, count: int | None = None, catalogue: Catalogue = ENGLISH
    ) -> Iterator[pl.DataFrame]:
        """Yield the first rows or all, in order and in slices, with the fields of a `Finding`."""
        rows = self.rows
        if count and count < len(self):
            places = rows["place"]
            rows = rows.where(places <= places.bottom_k(count).max())
        frames = rows.sorted_frames("place", "url", "page", count=count)
        for frame in map_in_threads(partial(self._in_words, catalogue), frames):
            yield from frame.iter_slices(_ROWS_A_SLICE)

    def _in_words(self, catalogue: Catalogue, rows: pl.DataFrame) -> pl.DataFrame:
        rows = with_places(rows, self.files)
        value = text_value(pl.col("value").str.head(_SHOWN_CHARACTERS))
        about_value = filled(Message("'{value}' is {why}"), value=value, why=pl.col("message"))
        messages = rows.select(pl.coalesce(about_value, "message")).to_series()
        return rows.with_columns(
            rule=pl.lit(self.rule.name),
            severity=pl.lit(self.severity.value),
            message=worded(messages, catalogue),
        )

    def first(self, count: int | None = None) -> Iterator[Finding]:
        rows = (row for part in self.slices(count) for row in part[Finding.__slots__].iter_rows())
        return (Finding(self.rule.name, self.severity, *row[2:]) for row in rows)


def count_pages(groups: Sequence[FindingGroup]) -> int:
    """Count the pages that have a finding in any of the groups."""
    if len(groups) <= 1:
        return sum(group.pages for group in groups)
    return Pile.end_to_end([group.rows for group in groups]).count_distinct("page")
