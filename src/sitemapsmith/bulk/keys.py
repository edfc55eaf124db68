"""Comparing more values than fit in memory, by a 64-bit digest of each.

A *key* is a value by which rows are matched, such as a URL. Its *digest* takes eight bytes, however
long the key is. Digests are kept in sorted columns and found by binary search, which takes a
fraction of the memory of a hash table. They hold within one run only, so none is ever saved.

A null is no key: it matches nothing, not even another null.
"""

from collections.abc import Iterable, Iterator

import polars as pl

_DIGESTS_A_RUN = 500_000


def digests(first: pl.Series, *others: pl.Series) -> pl.Series:
    """Return a digest of each row's values, or null where one of them is null.

    An unsigned 64-bit number is its own digest, so a digest can be given wherever a key can.
    """
    found = first if first.dtype == pl.UInt64 else _hashed(first)
    for column in others:
        found = _hashed(found) ^ digests(column)
    return found


def _hashed(values: pl.Series) -> pl.Series:
    hashes = values.hash()
    return hashes.zip_with(values.is_not_null(), hashes.clear(1)) if values.has_nulls() else hashes


class KeySet:
    """The distinct values of some columns, which are read one at a time."""

    def __init__(self, columns: Iterable[pl.Series]) -> None:
        self._digests = hash_set(map(digests, columns))

    def __len__(self) -> int:
        return len(self._digests)

    def has(self, keys: pl.Series) -> pl.Series:
        """Return whether each of the keys is in the set."""
        return _are_among(digests(keys), self._digests)


def count_among(keys: pl.Series, columns: Iterable[pl.Series]) -> pl.Series:
    """Return how often each of the keys occurs in the columns."""
    wanted = digests(keys)
    # Searching for them in order is several times as fast.
    order = wanted.arg_sort()
    wanted, counts = wanted.gather(order), pl.zeros(len(keys), pl.UInt32, eager=True)
    for run in _in_runs(map(digests, columns)):
        counts += _occurrences(wanted, run.sort())
    return counts.clone().scatter(order, counts)


def paired(left: pl.Series, right: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Pair equal keys one to one, and return which rows of each side have found a partner."""
    left, right = _numbered(digests(left)), _numbered(digests(right))
    return _are_among(left, hash_set([right])), _are_among(right, hash_set([left]))


def _numbered(hashes: pl.Series) -> pl.Series:
    """Change each digest by the number of times that it has come before."""
    if len(hash_set([hashes])) == hashes.count():
        return hashes
    repeats = pl.int_range(pl.len(), dtype=pl.UInt64).over(pl.first())
    return hashes.to_frame().select(pl.first() ^ repeats).to_series()


# What follows works on bare digests, and is for this package only.


def hash_set(columns: Iterable[pl.Series]) -> pl.Series:
    """Return the distinct digests, sorted."""
    found = pl.Series(dtype=pl.UInt64)
    for hashes in _in_runs(columns):
        found = found.append(hashes).sort()
        found = found.filter(found.ne_missing(found.shift()))
    return found


def _in_runs(columns: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """Yield the digests without the nulls. Short columns are joined, to be sorted together."""
    run = pl.Series(dtype=pl.UInt64)
    for hashes in columns:
        if len(run.append(hashes)) >= _DIGESTS_A_RUN:
            yield run.drop_nulls()
            run = run.clear()
    if len(run):
        yield run.drop_nulls()


def positions(hashes: pl.Series, among: pl.Series) -> pl.Series:
    """Return where each digest first comes in the sorted column `among`, or null."""
    if among.is_empty():
        return pl.repeat(None, len(hashes), dtype=pl.UInt32, eager=True)
    nearest = _nearest(hashes, among)
    return nearest.zip_with(among.gather(nearest) == hashes, nearest.clear(1))


def _are_among(hashes: pl.Series, among: pl.Series) -> pl.Series:
    """Return whether each digest is in the sorted column `among`."""
    if among.is_empty():
        return pl.repeat(False, len(hashes), eager=True)
    return among.gather(_nearest(hashes, among)).eq_missing(hashes)


def _occurrences(hashes: pl.Series, among: pl.Series) -> pl.Series:
    """Return how often each digest comes in the sorted column `among`."""
    return among.search_sorted(hashes, "right") - among.search_sorted(hashes, "left")


def _nearest(hashes: pl.Series, among: pl.Series) -> pl.Series:
    # Whatever is past all the others can only be the last.
    return among.slice(0, len(among) - 1).search_sorted(hashes, "left")


def are_first(hashes: pl.Series) -> pl.Series:
    """Return which of the digests repeat no earlier one."""
    flags = pl.repeat(True, len(hashes), eager=True)
    if len(hash_set([hashes])) == hashes.count():
        return flags
    rows = hashes.to_frame("hash").with_row_index().sort("hash", maintain_order=True)
    return flags.scatter(rows.filter(pl.col("hash") == pl.col("hash").shift())["index"], False)
