"""Clean a column of plain values. Each distinct value is cleaned once."""

from collections.abc import Collection
from datetime import datetime, tzinfo
from functools import lru_cache

import polars as pl

from sitemapsmith.bulk.columns import to_the_hour
from sitemapsmith.bulk.issues import Issues
from sitemapsmith.clean import dates
from sitemapsmith.clean.fields import Cleaner
from sitemapsmith.clean.values import half_width
from sitemapsmith.model.issues import Issue


def clean_column(
    rows: pl.DataFrame, name: str, clean: Cleaner, issues: Issues, no_value: Collection[str]
) -> pl.DataFrame:
    results, found = _clean_distinct(rows[name], clean, no_value)
    cleaned = rows.with_columns(results, given=name)
    issues.add_by(rows[name], found.items(), cleaned, value="given", result=name)
    return cleaned.drop("given")


class DateCleaner:
    """This cleans one file's dates. With no `order`, it gathers the orders that they allow."""

    def __init__(self, zone: tzinfo | None, latest: datetime, order: str | None) -> None:
        self._zone, self._latest, self._order = zone, latest, order
        self.possible_orders = set(dates.DATE_ORDERS)
        self._ambiguous: list[str] = []

    def clean_column(
        self, rows: pl.DataFrame, issues: Issues, no_value: Collection[str] = ()
    ) -> pl.DataFrame:
        """Clean `lastmod`, and move the dates that have two meanings to `undated`."""
        hours, minutes = to_the_hour(rows["lastmod"])
        results, found = _clean_distinct(hours, self._clean, no_value)
        if minutes is not None:
            exact = results.str.slice(0, 13) + minutes + results.str.slice(19)
            results = exact.zip_with(results.str.len_bytes() > 10, results).fill_null(results)
        rows = rows.with_columns(given="lastmod", lastmod=results)
        if self._ambiguous:
            rows = rows.with_columns(undated=pl.when(hours.is_in(self._ambiguous)).then("given"))
        issues.add_by(hours, found.items(), rows, value="given", result="lastmod")
        return rows.drop("given")

    def _clean(self, text: str) -> tuple[str | None, Issue | None]:
        orders, is_ambiguous, result = _read_date(text, self._order, self._zone, self._latest)
        self.possible_orders.intersection_update(orders)
        if is_ambiguous:
            self._ambiguous.append(text)
        return result


@lru_cache(maxsize=1 << 16)  # seven years of hours, and each batch has the same ones
def _read_date(
    text: str, order: str | None, zone: tzinfo | None, latest: datetime
) -> tuple[tuple[str, ...], bool, tuple[str | None, Issue | None]]:
    """Return the orders that the text allows, whether they differ on it, and what to publish."""
    readings = dates.readings(half_width(text))
    orders = tuple(readings) or dates.DATE_ORDERS
    if not order and len(set(readings.values())) > 1:
        return orders, True, (None, None)
    value = readings.get(order) if order else next(iter(readings.values()), None)
    return orders, False, dates.clean_lastmod(text, value, zone, latest)


def _clean_distinct(
    texts: pl.Series, clean: Cleaner, no_value: Collection[str]
) -> tuple[pl.Series, dict[str, Issue]]:
    changed, found = {}, {}
    for text in texts.unique().drop_nulls().to_list():
        result, issue = (None, None) if text.strip() in no_value else clean(text.strip())
        if result != text:
            changed[text] = result
        if issue:
            found[text] = issue
    return texts.replace(changed) if changed else texts, found
