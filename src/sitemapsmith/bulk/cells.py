"""Putting the values that a workbook, a database or a program holds into Polars columns."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from datetime import date
from itertools import compress

import polars as pl

from sitemapsmith.model.batch import Batch, Column
from sitemapsmith.model.page import News, Video

VIDEO = pl.Struct({field.name: pl.String for field in fields(Video)} | {"tags": pl.List(pl.String)})
NEWS = pl.Struct({field.name: pl.String for field in fields(News)})

_TICKS_A_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_MOST_DAYS = 200_000 * 365  # from 1970


def cell_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # a spreadsheet holds group 7 as 7.0
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def text_series(values: Sequence[object] | pl.Series) -> pl.Series:
    if isinstance(values, pl.Series):
        return _column_text(values)
    kinds = set(map(type, values)) - {type(None)}
    texts = values
    if kinds == {date} or kinds == {int}:
        # Such values repeat, and looking one up is quicker than spelling it again.
        texts = list(map({value: cell_text(value) for value in set(values)}.__getitem__, values))
    elif kinds - {str}:
        texts = list(map(cell_text, values))
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeError:
        # A lone surrogate. The URL cleaner refuses the replacement character that it becomes.
        whole = [_whole(text) if isinstance(text, str) else None for text in texts]
        return pl.Series(whole, dtype=pl.String)


def _whole(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _column_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Date | pl.Datetime):
        return _time_text(column)
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _time_text(times: pl.Series) -> pl.Series:
    """A database's `infinity` arrives as the greatest number, which Polars cannot spell."""
    form, days = "%Y-%m-%d", times.to_physical().cast(pl.Int64)
    if isinstance(times.dtype, pl.Datetime):
        form += "T%H:%M:%S" + ("%:z" if times.dtype.time_zone else "")
        days //= _TICKS_A_DAY[times.dtype.time_unit]
    is_endless = days.abs() > _MOST_DAYS
    if not is_endless.any():
        return times.dt.to_string(form)
    rows = is_endless.arg_true()
    return times.clone().scatter(rows, None).dt.to_string(form).scatter(rows, "infinity")


def owners(sizes: Iterable[int]) -> pl.Series:
    """Return, for each member of some lists of these sizes, the number of its list."""
    ends = pl.Series(list(sizes), dtype=pl.UInt32).cum_sum()
    members = pl.int_range(ends[-1] if len(ends) else 0, dtype=pl.UInt32, eager=True)
    return ends.search_sorted(members, "right")


def rows_where(batch: Batch, is_kept: pl.Series) -> Batch:
    if is_kept.all():
        return batch
    columns: dict[str, Column] = {}
    for name in batch.columns:
        values: Sequence[object] | pl.Series = batch.values(name)
        if isinstance(values, pl.Series):
            columns[name] = values.filter(is_kept)
        else:
            columns[name] = list(compress(values, is_kept.to_list()))
    return replace(batch, columns=columns)
