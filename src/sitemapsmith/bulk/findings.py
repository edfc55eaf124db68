"""A check's findings in columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from sitemapsmith.bulk.issues import with_places
from sitemapsmith.model.issues import Finding
from sitemapsmith.model.rules import Rule, Severity

_ROWS_A_SLICE = 20_000


@dataclass(frozen=True, eq=False)
class FindingGroup:
    """The findings of one rule at one severity. Each is put into words only when it is wanted."""

    rule: Rule
    severity: Severity
    rows: pl.DataFrame  # ISSUES without `result`; `is_unread`, `cause` and `cause_url`
    files: pl.Series  # by number

    def __len__(self) -> int:
        return self.rows.height

    @cached_property
    def page_hashes(self) -> pl.Series:
        """One for each page that has a finding."""
        return self.rows["page"].drop_nulls().hash().unique()

    def where(self, test: pl.Expr) -> Self:
        rows = self.rows.filter(test)
        return self if rows.height == len(self) else replace(self, rows=rows)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Self:
        return replace(self, rows=self.rows.with_columns(**columns))

    def slices(self, count: int | None = None) -> Iterator[pl.DataFrame]:
        """The first rows, or all, a few thousand at a time. They have a `Finding`'s fields too."""
        rows = self.rows
        if count and count < len(self):  # sorting by text takes long
            rows = rows.filter(pl.col("place") <= pl.col("place").bottom_k(count).max())
        order = rows.select(pl.arg_sort_by("place", "url", "page", maintain_order=True))
        message = pl.format("'{}' is {}", pl.col("value").str.head(60), "message")
        for numbers in order.slice(0, count).iter_slices(_ROWS_A_SLICE):
            yield with_places(rows[numbers.to_series()], self.files).with_columns(
                rule=pl.lit(self.rule.name),
                severity=pl.lit(self.severity.value),
                message=pl.coalesce(message, "message"),
            )

    def first(self, count: int | None = None) -> Iterator[Finding]:
        rows = (row for part in self.slices(count) for row in part[Finding.__slots__].iter_rows())
        return (Finding(self.rule.name, self.severity, *row[2:]) for row in rows)
