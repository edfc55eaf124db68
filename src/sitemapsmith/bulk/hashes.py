"""Sets of texts at eight bytes each: their hashes, in a sorted column."""

from collections.abc import Iterable, Iterator

import polars as pl

_HASHES_A_RUN = 500_000


def hashed(texts: pl.Expr) -> pl.Expr:
    """Null stays null."""
    return pl.when(texts.is_not_null()).then(texts.hash())


def in_runs(columns: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """The hashes without the nulls, with short columns joined."""
    run = pl.Series(dtype=pl.UInt64)
    for hashes in columns:
        if len(run.append(hashes)) >= _HASHES_A_RUN:
            yield run.drop_nulls()
            run = run.clear()
    if len(run):
        yield run.drop_nulls()


def hash_set(columns: Iterable[pl.Series]) -> pl.Series:
    """Sorting takes a fraction of the memory that a hash table would."""
    found = pl.Series(dtype=pl.UInt64)
    for hashes in in_runs(columns):
        found = found.append(hashes).sort()
        found = found.filter(found.ne_missing(found.shift()))
    return found


def positions(hashes: pl.Series, among: pl.Series) -> pl.Series:
    """Where each first comes in the sorted column, or null."""
    if among.is_empty():
        return pl.repeat(None, len(hashes), dtype=pl.UInt32, eager=True)
    nearest = _nearest(hashes, among)
    return nearest.zip_with(among.gather(nearest) == hashes, nearest.clear(1))


def are_among(hashes: pl.Series, among: pl.Series) -> pl.Series:
    if among.is_empty():
        return pl.repeat(False, len(hashes), eager=True)
    return among.gather(_nearest(hashes, among)).eq_missing(hashes)


def occurrences(hashes: pl.Series, among: pl.Series) -> pl.Series:
    """How often each comes in the sorted column."""
    return among.search_sorted(hashes, "right") - among.search_sorted(hashes, "left")


def _nearest(hashes: pl.Series, among: pl.Series) -> pl.Series:
    # Whatever is past all the others can only be the last.
    return among.slice(0, len(among) - 1).search_sorted(hashes, "left")


def are_first(hashes: pl.Series) -> pl.Series:
    """Which of them repeat no earlier one."""
    flags = pl.repeat(True, len(hashes), eager=True)
    if len(hash_set([hashes])) == len(hashes):
        return flags
    rows = hashes.to_frame("hash").with_row_index().sort("hash", maintain_order=True)
    return flags.scatter(rows.filter(pl.col("hash") == pl.col("hash").shift())["index"], False)
