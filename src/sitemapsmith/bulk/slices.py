"""Cutting a column of texts at marks. A pattern with groups takes ten times as long."""

from collections.abc import Mapping

import polars as pl


def between(texts: pl.Series, marks: Mapping[str, tuple[str, int, str]]) -> pl.DataFrame:
    """A column for each pattern, length and end: what lies after the first match, up to the end.

    It is null where the pattern is not found.
    """
    text = pl.col("text").str
    rests = texts.to_frame("text").select(
        text.slice(text.find(start) + length).alias(name)
        for name, (start, length, _) in marks.items()
    )
    return rests.select(up_to(pl.col(name), end) for name, (*_, end) in marks.items())


def up_to(texts: pl.Expr, pattern: str) -> pl.Expr:
    """What comes before the pattern. A text that lacks it stays whole."""
    return texts.str.slice(0, texts.str.find(pattern))


def split(texts: pl.Series, mark: str) -> pl.Series:
    """As a pattern, the mark is found twice as fast."""
    return pl.select(pl.lit(texts).str.split(mark, literal=False)).to_series()


def pieces_after(texts: pl.Series, mark: str) -> pl.DataFrame:
    """Each `piece` that follows the mark, and the number of its text as `set`."""
    lists = split(texts, mark).list.slice(1).to_frame("piece")
    return lists.with_row_index("set").explode("piece").drop_nulls()


def copied(texts: pl.Series) -> pl.Series:
    """A slice keeps the whole of what it was cut from in memory, and a copy does not."""
    return texts + ""


def in_runs(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """One text for each run of equal ones, and each row's run. Unlike `unique`, it hashes none."""
    numbers = texts.rle_id()
    return texts.filter(numbers.ne_missing(numbers.shift())), numbers
