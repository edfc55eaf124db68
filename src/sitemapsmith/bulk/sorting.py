"""The rows of a pile in order, a part at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import polars as pl

from sitemapsmith.bulk.pile import Pile, detached, part_bytes
from sitemapsmith.bulk.spool import Spool

_NUMBER = "row in pile"
_SAMPLES_A_RANGE = 32


def sorted_frames(pile: Pile, *by: str, count: int | None = None) -> Iterator[pl.DataFrame]:
    """All the rows, or the first `count`. Equal ones keep their order. No frame is empty."""
    left = len(pile) if count is None else min(count, len(pile))
    ranges = _ranges(pile, by, left)
    while left:
        rows = _sorted(next(ranges), by).head(left)
        left -= rows.height
        yield rows


def sorted_pile(pile: Pile, *by: str) -> Pile:
    return Pile.of(sorted_frames(pile, *by)) if pile else pile


def _sorted(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    first = rows[by[0]]
    if by[1:] and first.n_unique() == rows.height:  # sorting by text takes long
        by = by[:1]
    if not by[1:] and not first.has_nulls() and first.is_sorted():
        return rows
    return rows[rows.select(pl.arg_sort_by(by, maintain_order=True)).to_series()]


def _ranges(pile: Pile, by: Sequence[str], count: int) -> Iterator[pl.DataFrame]:
    """Frames that have only to be sorted each by itself, and that hold the first `count` rows."""
    if pile.is_small:
        yield pile.whole()
    elif _are_parts_in_order(pile, by[0]):
        yield from pile.frames()
    else:
        yield from _shuffled(pile, by, count)


def _are_parts_in_order(pile: Pile, name: str) -> bool:
    extremes = (rows[name].sort().gather([0, -1]) for rows in pile.frames(name))
    return all((before[1:] < after[:1]).item() for before, after in pairwise(extremes))


def _shuffled(pile: Pile, by: Sequence[str], count: int) -> Iterator[pl.DataFrame]:
    pile = pile.with_columns(**{_NUMBER: pl.int_range(len(pile), dtype=pl.UInt32, eager=True)})
    bounds = _bounds(pile, by[:1])
    if bounds.is_duplicated().any():  # one value fills more than a range
        bounds = _bounds(pile, [*by, _NUMBER])
    buckets = pl.concat(pile.map(lambda keys: _buckets(keys, bounds), *bounds.columns))
    if count < len(pile):
        is_wanted = buckets <= buckets.bottom_k(count).max()
        pile, buckets = pile.where(is_wanted), buckets.filter(is_wanted)
    spool, start = Spool(part_bytes()), 0
    for rows in pile.frames():
        spool.add(detached(rows).with_columns(bucket=buckets.slice(start, rows.height)))
        start += rows.height
    for load in spool.parts([[bucket] for bucket in sorted(spool.sizes)]):
        yield load().sort(_NUMBER).drop(_NUMBER, "bucket")


def _bounds(pile: Pile, by: Sequence[str]) -> pl.DataFrame:
    """Keys that cut the rows into ranges about as large as a part."""
    step = max(len(pile) * part_bytes() // pile.size // _SAMPLES_A_RANGE, 1)
    samples = pl.concat(pile.map(lambda keys: detached(keys.gather_every(step)), *by))
    return samples.sort(by).gather_every(_SAMPLES_A_RANGE)


def _buckets(keys: pl.DataFrame, bounds: pl.DataFrame) -> pl.Series:
    """For each key, how many of the bounds are no greater."""
    both = pl.concat([bounds, keys])
    order = both.select(pl.arg_sort_by(both.columns, maintain_order=True)).to_series()
    return order.clone().scatter(order, (order < bounds.height).cum_sum())[bounds.height :]
