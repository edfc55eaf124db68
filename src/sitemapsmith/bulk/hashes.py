"""Sets of texts at eight bytes each: their hashes, in a sorted column."""

from collections.abc import Iterable

import polars as pl


def hashed(texts: pl.Expr) -> pl.Expr:
    """Null stays null."""
    return pl.when(texts.is_not_null()).then(texts.hash())


def hash_set(columns: Iterable[pl.Series]) -> pl.Series:
    """Sorting takes a fraction of the memory that a hash table would."""
    found = pl.Series(dtype=pl.UInt64)
    for hashes in columns:
        found = pl.concat([found, hashes.drop_nulls()]).sort()
        found = found.filter(found.ne_missing(found.shift()))
    return found


def positions(hashes: pl.Series, among: pl.Series) -> pl.Series:
    """Where each first comes in the sorted column, or null."""
    if among.is_empty():
        return pl.repeat(None, len(hashes), dtype=pl.UInt32, eager=True)
    nearest = among.search_sorted(hashes, "left").clip(0, len(among) - 1)
    return pl.select(pl.when(among.gather(nearest) == hashes).then(nearest)).to_series()


def are_among(hashes: pl.Series, among: pl.Series) -> pl.Series:
    return positions(hashes, among).is_not_null()


def are_first(hashes: pl.Series) -> pl.Series:
    """Which of them repeat no earlier one."""
    flags = pl.repeat(True, len(hashes), eager=True)
    if len(hash_set([hashes])) == len(hashes):
        return flags
    rows = hashes.to_frame("hash").with_row_index().sort("hash", maintain_order=True)
    return flags.scatter(rows.filter(pl.col("hash") == pl.col("hash").shift())["index"], False)
