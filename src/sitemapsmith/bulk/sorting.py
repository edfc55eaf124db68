"""The rows of a pile in order, a part at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import polars as pl

from sitemapsmith.bulk.pile import Pile, detached, stored_part_bytes
from sitemapsmith.bulk.spool import Spool
from sitemapsmith.bulk.workers import map_in_threads

_NUMBER = "row in pile"
_SAMPLES_A_RANGE = 32


def sorted_frames(pile: Pile, *by: str, count: int | None = None) -> Iterator[pl.DataFrame]:
    """All the rows, or the first `count`. Equal ones keep their order. No frame is empty."""
    left = len(pile) if count is None else min(count, len(pile))
    if pile.is_small:
        frames: Iterable[pl.DataFrame] = [_sorted(pile.whole(), by)]
    elif _are_parts_in_order(pile, by[0]):
        frames = (_sorted(rows, by) for rows in pile.frames())
    else:
        frames = _shuffled(pile, by, left)
    for rows in frames if left else ():
        yield rows.head(left)
        if (left := left - rows.height) <= 0:
            return


def sorted_pile(pile: Pile, *by: str) -> Pile:
    return Pile.of(sorted_frames(pile, *by)) if pile else pile


def _sorted(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    first = rows[by[0]]
    # Sorting by several columns takes long.
    if by[1:] and first.n_unique() == rows.height:
        by = by[:1]
    if not by[1:] and not first.has_nulls() and first.is_sorted():
        return rows
    return rows[rows.select(pl.arg_sort_by(by, maintain_order=True)).to_series()]


def _are_parts_in_order(pile: Pile, name: str) -> bool:
    extremes = (rows[name].sort().gather([0, -1]) for rows in pile.frames(name))
    return all((before[1:] < after[:1]).item() for before, after in pairwise(extremes))


def _shuffled(pile: Pile, by: Sequence[str], count: int) -> Iterator[pl.DataFrame]:
    """The rows go into ranges of keys, which are then sorted each by itself."""
    pile = pile.with_columns(**{_NUMBER: pl.int_range(len(pile), dtype=pl.UInt32, eager=True)})
    bounds = _bounds(pile, by[:1])
    if bounds.is_duplicated().any():  # one value fills more than a range
        bounds = _bounds(pile, [*by, _NUMBER])
    buckets = pl.concat(pile.map(lambda keys: _buckets(keys, bounds), *bounds.columns))
    if count < len(pile):
        is_wanted = buckets <= buckets.bottom_k(count).max()
        pile, buckets = pile.where(is_wanted), buckets.filter(is_wanted)
    spool, start = Spool(is_large=True), 0
    for rows in pile.frames():
        spool.add(detached(rows).with_columns(bucket=buckets.slice(start, rows.height)))
        start += rows.height
    loaders = spool.parts([[bucket] for bucket in sorted(spool.sizes)])
    for rows in map_in_threads(lambda load: _sorted(load(), [*by, _NUMBER]), loaders):
        yield rows.drop(_NUMBER, "bucket")


def _bounds(pile: Pile, by: Sequence[str]) -> pl.DataFrame:
    """Keys that cut the rows into ranges about as large as a part."""
    step = max(len(pile) * stored_part_bytes() // pile.size // _SAMPLES_A_RANGE, 1)
    samples = pl.concat(pile.map(lambda keys: detached(keys.gather_every(step)), *by))
    return samples.sort(by).gather_every(_SAMPLES_A_RANGE)


def _buckets(keys: pl.DataFrame, bounds: pl.DataFrame) -> pl.Series:
    """For each key, how many of the bounds are no greater."""
    if keys.width == 1 and not (keys.to_series().has_nulls() or bounds.to_series().has_nulls()):
        return bounds.to_series().search_sorted(keys.to_series(), "right")
    both = pl.concat([bounds, keys])
    order = both.select(pl.arg_sort_by(both.columns, maintain_order=True)).to_series()
    return order.clone().scatter(order, (order < bounds.height).cum_sum())[bounds.height :]
