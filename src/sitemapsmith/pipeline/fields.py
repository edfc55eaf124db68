"""Cleaning a row's URL and its plain values, with a note for each change."""

from collections.abc import Callable, Collection
from datetime import datetime, tzinfo
from functools import lru_cache
from unicodedata import normalize

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.bulk.columns import clean_urls, key_of, to_the_hour
from sitemapsmith.clean import dates, urls
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.pipeline.journal import NoteRows, noted

Cleaner = Callable[[str], tuple[str | None, Remark | None]]


def with_clean_urls(
    rows: pl.DataFrame, column: str, site: Site, *, page: bool = True
) -> pl.DataFrame:
    """Adds url, flags, key, id and `wanted`, which --include and --exclude decide."""
    wanted = pl.lit(True)
    if page and site.include:
        wanted &= key_of().str.contains(site.include) | (pl.col("flags") & urls.ELSEWHERE != 0)
    if page and site.exclude:
        wanted &= ~key_of().str.contains(site.exclude)
    cleaned = clean_urls(rows[column].fill_null(""), site.cleaner, page=page)
    return rows.hstack(cleaned).with_columns(id=key_of().hash(), wanted=wanted)


def drop_flagged(
    rows: pl.DataFrame, column: str, fatal: int, notes: list[NoteRows], subject: str = ""
) -> pl.DataFrame:
    """The rows with no `fatal` flag. A `subject`, such as an image, costs no page its entry."""
    present = rows["flags"].bitwise_or()
    assert isinstance(present, int | None)
    # Fatal flags first: a row that is left out gets one note, not one for each change too.
    for flag in sorted(urls.REMARKS, key=lambda flag: not flag & fatal):
        if not flag & (present or 0) or flag & urls.ELSEWHERE & ~fatal:
            continue
        rule, action, message = urls.REMARKS[flag]
        has_flag = (rows["flags"] & flag) != 0
        if subject:
            message = f"{subject}: {message}"
            action = Action.WARNING if flag & fatal else action
        result = None if flag & fatal else "url"
        notes += noted(Remark(rule, action, message), rows.filter(has_flag), column, result)
        if flag & fatal:
            rows = rows.filter(~has_flag)
    return rows


def drop_unfit(
    rows: pl.DataFrame, batch: Batch, remark: Remark, notes: list[NoteRows]
) -> pl.DataFrame:
    if batch.unfit is None:
        return rows
    is_unfit = key_of().is_in(batch.unfit.implode())
    notes += noted(remark, rows.filter(is_unfit))
    return rows.filter(~is_unfit)


def clean_values(
    rows: pl.DataFrame,
    column: str,
    clean: Cleaner,
    notes: list[NoteRows],
    no_value: Collection[str] = NO_VALUE,
) -> pl.DataFrame:
    """Clean each distinct value of a column once."""
    if column not in rows:
        return rows
    results, remarks = _clean_distinct(rows[column], clean, no_value)
    rows = rows.with_columns(given=column, **{column: results})
    notes += _notes(rows, rows["given"], remarks, column)
    return rows.drop("given")


class DateCleaner:
    """Cleans one file's dates. With no `order`, it gathers what they say about theirs."""

    def __init__(self, site: Site, latest: datetime, order: str | None) -> None:
        self._zone, self._latest, self._order = site.timezone, latest, order
        self.possible_orders = set(dates.DATE_ORDERS)
        self._ambiguous: list[str] = []

    def clean_column(self, rows: pl.DataFrame, notes: list[NoteRows]) -> pl.DataFrame:
        """Cleans `lastmod`, and moves the dates that have two meanings to `undated`."""
        hours, minutes = to_the_hour(rows["lastmod"])
        results, remarks = _clean_distinct(hours, self._clean, NO_VALUE)
        if minutes is not None:
            exact = results.str.slice(0, 13) + minutes + results.str.slice(19)
            results = exact.zip_with(results.str.len_bytes() > 10, results).fill_null(results)
        rows = rows.with_columns(given="lastmod", lastmod=results)
        if self._ambiguous:
            rows = rows.with_columns(undated=pl.when(hours.is_in(self._ambiguous)).then("given"))
        notes += _notes(rows, hours, remarks, "lastmod")
        return rows.drop("given")

    def _clean(self, text: str) -> tuple[str | None, Remark | None]:
        orders, is_ambiguous, result = _read_date(text, self._order, self._zone, self._latest)
        self.possible_orders.intersection_update(orders)
        if is_ambiguous:
            self._ambiguous.append(text)
        return result


@lru_cache(maxsize=1 << 16)  # seven years of hours, and each batch has the same ones
def _read_date(
    text: str, order: str | None, zone: tzinfo | None, latest: datetime
) -> tuple[tuple[str, ...], bool, tuple[str | None, Remark | None]]:
    """The orders that the text allows, whether they differ on it, and what to publish."""
    readings = dates.readings(normalize("NFKC", text))
    orders = tuple(readings) or dates.DATE_ORDERS
    if not order and len(set(readings.values())) > 1:
        return orders, True, (None, None)
    value = readings.get(order) if order else next(iter(readings.values()), None)
    return orders, False, dates.clean_lastmod(text.strip(), value, zone, latest)


def stripped(clean: Cleaner) -> Cleaner:
    """Also reads the full-width letters and digits that Korean and Japanese keyboards give."""
    return lambda text: clean(normalize("NFKC", text).strip())


def _clean_distinct(
    texts: pl.Series, clean: Cleaner, no_value: Collection[str]
) -> tuple[pl.Series, dict[str, Remark]]:
    changed, remarks = {}, {}
    for text in texts.unique().drop_nulls().to_list():
        result, remark = (None, None) if text.strip() in no_value else clean(text)
        if result != text:
            changed[text] = result
        if remark:
            remarks[text] = remark
    return texts.replace(changed) if changed else texts, remarks


def _notes(
    rows: pl.DataFrame, texts: pl.Series, remarks: dict[str, Remark], column: str
) -> list[NoteRows]:
    notes = []
    for rule, action in sorted({remark[:2] for remark in remarks.values()}):
        messages = {text: r.message for text, r in remarks.items() if r[:2] == (rule, action)}
        marked = rows.with_columns(message=texts.replace_strict(messages, default=None))
        notes += noted(
            Remark(rule, action, ""),
            marked.drop_nulls("message"),
            "given",
            column,
            pl.col("message"),
        )
    return notes
