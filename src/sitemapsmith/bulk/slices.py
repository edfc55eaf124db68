"""Cutting a column of texts at separators. A pattern with groups takes ten times as long."""

from collections.abc import Mapping

import polars as pl


def between(texts: pl.Series, bounds: Mapping[str, tuple[str, int, str]]) -> pl.DataFrame:
    """Return a column for each of the bounds, which are a pattern, its length and an end.

    The column has what lies between the first match and the end, or null if nothing matches.
    """
    text = pl.col("text").str
    rests = texts.to_frame("text").select(
        text.slice(text.find(start) + length).alias(name)
        for name, (start, length, _) in bounds.items()
    )
    return rests.select(up_to(pl.col(name), end) for name, (*_, end) in bounds.items())


def up_to(texts: pl.Expr, pattern: str) -> pl.Expr:
    """Return what comes before the pattern. A text that lacks it stays whole."""
    return texts.str.slice(0, texts.str.find(pattern))


def split(texts: pl.Series, separator: str) -> pl.Series:
    """Split at the separator. It is taken as a pattern, which is found twice as fast."""
    return pl.select(pl.lit(texts).str.split(separator, literal=False)).to_series()


def pieces_after(texts: pl.Series, separator: str) -> pl.DataFrame:
    """Return each `piece` that follows the separator, and the number of its text as `set`."""
    lists = split(texts, separator).list.slice(1).to_frame("piece")
    return lists.with_row_index("set").explode("piece").drop_nulls()


def copied(texts: pl.Series) -> pl.Series:
    """A slice keeps the whole of what it was cut from in memory, and a copy does not."""
    return texts + ""


def in_runs(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return a text for each run of equal ones, and each row's run. Nothing has to be hashed."""
    numbers = texts.rle_id()
    return texts.filter(numbers.ne_missing(numbers.shift())), numbers
