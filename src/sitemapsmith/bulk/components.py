"""Sorting hashes into classes, from millions of pairs that belong together."""

from collections.abc import Iterable

import polars as pl

from sitemapsmith.bulk.hashes import hash_set, positions


class Components:
    """Each pair is a row of two columns. A class goes by its least hash, which is its root."""

    def __init__(self, pairs: Iterable[pl.DataFrame]) -> None:
        frames = list(pairs)
        self._hashes = hashes = hash_set(column for frame in frames for column in frame)
        self._roots = pl.int_range(len(hashes), dtype=pl.UInt32, eager=True)
        numbered = ([positions(column, hashes) for column in frame] for frame in frames)
        apart = [pl.DataFrame(columns, ["high", "low"]) for columns in numbered]
        while apart := list(filter(len, map(self._still_apart, apart))):
            for frame in apart:
                self._join(frame)
            while not (above := self._roots.gather(self._roots)).equals(self._roots):
                self._roots = above

    def __bool__(self) -> bool:
        return not self._hashes.is_empty()

    def roots(self, hashes: pl.Series) -> pl.Series:
        """A hash that is in no pair is its own."""
        numbers = self._roots.gather(positions(hashes, self._hashes))
        return self._hashes.gather(numbers).fill_null(hashes).alias(hashes.name)

    def _still_apart(self, pairs: pl.DataFrame) -> pl.DataFrame:
        roots = [pl.lit(self._roots.gather(column)) for column in pairs]
        ordered = pl.select(high=pl.max_horizontal(roots), low=pl.min_horizontal(roots))
        return ordered.filter(pl.col("high") != pl.col("low"))

    def _join(self, pairs: pl.DataFrame) -> None:
        """A root goes under the least that it is paired with, so that few rounds are needed."""
        high, low = pairs.group_by("high").min()
        self._roots.scatter(high, low.zip_with(low < (now := self._roots.gather(high)), now))
