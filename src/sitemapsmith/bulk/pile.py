"""A table of any length, with the relational operations that results need.

A *pile* holds rows that may outgrow memory, such as a check's findings or the sides of a diff. It
is a list of *parts*, each small enough to load, which lie on disk once there are several. Only the
columns that an operation names are read, so an expression has to name its own, and to work row by
row.

Rows are matched by a *key*: a column's name, an expression, or a tuple of those. Only the keys'
digests (see `bulk.keys`) are all in memory at once. A null key matches nothing.

Two operations have to move rows between parts, and do so through a spool on disk. `join` sends each
matched row to the part that asks for it, and a sort sends each row to its range of values.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import Literal, TypeVar

import polars as pl

from sitemapsmith.bulk.keys import KeySet, are_first, count_among, digests, positions
from sitemapsmith.bulk.spool import Spool
from sitemapsmith.bulk.storage import (
    HeldPart,
    PilePart,
    ScratchFile,
    StoredPart,
    detached,
    size_of,
    stored_part_bytes,
)
from sitemapsmith.bulk.workers import map_in_threads

Result = TypeVar("Result")
Key = str | pl.Expr | tuple[str | pl.Expr, ...]

_ROW_NUMBER = "row in pile"
_SAMPLES_A_RANGE = 32  # of a sort. More would make the ranges more even, and take more memory


class Pile:
    """A table that never changes, and keeps its rows in order. It has at least one part."""

    def __init__(
        self, parts: Sequence[PilePart], names: Sequence[str], indexed: Collection[str] = ()
    ) -> None:
        self._parts = [part for part in parts if part.height] or parts[:1]
        self.names = names
        self._indexed = frozenset(indexed)

    @staticmethod
    def of(frames: Iterable[pl.DataFrame]) -> "Pile":
        """Gather the frames, of which there has to be at least one."""
        writer = PileWriter()
        for frame in frames:
            writer.add(frame)
        return writer.pile()

    @staticmethod
    def end_to_end(piles: Sequence["Pile"]) -> "Pile":
        """Return the rows of all the piles, with the first one's columns. Nothing is copied."""
        indexed = frozenset.intersection(*(pile._indexed for pile in piles))
        return Pile([part for pile in piles for part in pile._parts], piles[0].names, indexed)

    def __len__(self) -> int:
        return sum(part.height for part in self._parts)

    def __reduce__(self) -> tuple[object, ...]:
        return Pile.of, (list(self.frames()),)

    # Reading

    def __getitem__(self, name: str) -> pl.Series:
        """Load a whole column."""
        return pl.concat(part.load([name]).to_series() for part in self._parts)

    def frames(self, *names: str) -> Iterator[pl.DataFrame]:
        """Yield each part, with these columns or with all."""
        return (part.load(names or self.names) for part in self._parts)

    def whole(self) -> pl.DataFrame:
        """Load all the rows."""
        return pl.concat(map(detached, self.frames())) if self._parts[1:] else next(self.frames())

    def map(self, work: Callable[[pl.DataFrame], Result], *names: str) -> Iterator[Result]:
        """Apply `work` to each of `frames`, in threads."""
        return self._each(lambda part: work(part.load(names or self.names)))

    def values(self, expression: pl.Expr) -> pl.Series:
        """Return what the expression gives for each part, end to end and in memory."""
        return pl.concat(self._each(lambda part: part.values(expression)))

    def unique(self, expression: pl.Expr) -> pl.Series:
        """Return the distinct values of the expression, less null. They have to be few."""
        return self.values(expression.drop_nulls().unique()).unique()

    # Choosing rows and columns

    def select(self, *names: str) -> "Pile":
        return Pile(self._parts, names, self._indexed)

    def where(self, test: pl.Expr | pl.Series) -> "Pile":
        """Keep the rows that pass, by a test or a flag each. If all do, return this very pile."""
        flags = test if isinstance(test, pl.Series) else self.values(test)
        flags = flags.fill_null(False) if flags.has_nulls() else flags
        if flags.all():
            return self
        pairs = zip(self._parts, self._by_part(flags), strict=True)
        return self._with_parts(part if own.all() else part.filter(own) for part, own in pairs)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> "Pile":
        given = (
            self._by_part(new.alias(name))
            if isinstance(new, pl.Series)
            else repeat(new.alias(name))
            for name, new in columns.items()
        )
        by_part = zip(self._parts, *given, strict=False)
        return self._with_parts((part.with_columns(own) for part, *own in by_part), columns)

    def with_row_numbers(self, name: str) -> "Pile":
        return self.with_columns(**{name: pl.int_range(len(self), dtype=pl.UInt32, eager=True)})

    def updated(self, work: Callable[[pl.DataFrame], pl.DataFrame], *names: str) -> "Pile":
        """Add or replace the columns that `work` makes of the named ones."""
        made: dict[str, None] = {}

        def changed(part: PilePart) -> PilePart:
            new = work(old := part.load(names))
            made.update(dict.fromkeys(new.columns))
            return part.with_columns(
                c for c in new if not (c.name in old and c.equals(old[c.name]))
            )

        return self._with_parts(list(self._each(changed)), made)

    # Matching rows by a key

    def indexed(self, name: str) -> "Pile":
        """Make a column quick to use as a key many times, until that column is replaced."""

        def with_index(part: PilePart) -> PilePart:
            return part.with_columns([self._digests_in(part, name).alias(_index_of(name))])

        return Pile(list(self._each(with_index)), self.names, {*self._indexed, name})

    def keys(self, by: Key) -> KeySet:
        return KeySet(self._digests(by))

    def count_distinct(self, by: Key) -> int:
        return len(self.keys(by))

    def distinct(self, by: Key, keep: Literal["first", "last"] = "first") -> "Pile":
        """Keep one row for each key."""
        found = pl.concat(self._digests(by))
        if keep == "last":
            return self.where(are_first(found.reverse()).reverse())
        return self.where(are_first(found))

    def are_repeated(self, by: Key) -> pl.Series:
        """Return whether each row shares its key with another."""
        found = pl.concat(self._digests(by))
        return KeySet([found.filter(~are_first(found))]).has(found)

    def sample(self, by: Key, one_in: int) -> "Pile":
        """Keep the rows of about one key in so many, whatever their order."""
        return self.where(pl.concat(found % one_in == 0 for found in self._digests(by)))

    def semi_join(self, other: "Pile | KeySet", on: Key) -> "Pile":
        """Keep the rows whose key the other has too."""
        return self.where(self._are_in(other, on))

    def anti_join(self, other: "Pile | KeySet", on: Key) -> "Pile":
        """Keep the rows whose key the other lacks."""
        return self.where(~self._are_in(other, on))

    def count_matches(self, others: Iterable["Pile"], on: Key) -> pl.Series:
        """Return, for each row, how many rows of the others have its key."""
        theirs = (found for other in others for found in other._digests(on))
        return count_among(pl.concat(self._digests(on)), theirs)

    def first_matches(self, other: "Pile", on: Key, other_on: Key | None = None) -> pl.Series:
        """Return, for each row, the number of the other's first row with its key, or null."""
        theirs = pl.concat(other._digests(on if other_on is None else other_on))
        index = theirs.to_frame("key").with_row_index("row").drop_nulls()
        keys, rows = index.sort("key", maintain_order=True)["key", "row"].rechunk()
        return pl.concat(rows.gather(positions(own, keys)) for own in self._digests(on))

    def join(
        self, other: "Pile", names: Sequence[str], on: Key, other_on: Key | None = None
    ) -> "Pile":
        """Give each row the named columns of the other's first row with its key, or nulls.

        In a column that this pile has already, only the nulls are replaced.
        """

        def joined(part: PilePart, found: pl.DataFrame) -> PilePart:
            added = [column for column in found if column.name not in self.names]
            fillers = [column for column in found if column.name in self.names and column.count()]
            filled = [part.load([c.name]).to_series().fill_null(c) for c in fillers]
            return part.with_columns(added + filled)

        numbers = self._by_part(self.first_matches(other, on, other_on))
        found = other.select(*names)._gathered(numbers)
        return self._with_parts(map(joined, self._parts, found), names)

    def _digests(self, key: Key) -> Iterator[pl.Series]:
        if isinstance(key, str) and key in self._indexed:
            return (self._digests_in(part, key) for part in self._parts)  # too quick for threads
        return self._each(lambda part: self._digests_in(part, key))

    def _digests_in(self, part: PilePart, key: Key) -> pl.Series:
        if isinstance(key, str) and key in self._indexed:
            return part.load([_index_of(key)]).to_series()
        members = key if isinstance(key, tuple) else (key,)
        return digests(*(part.values(pl.col(m) if isinstance(m, str) else m) for m in members))

    def _are_in(self, other: "Pile | KeySet", on: Key) -> pl.Series:
        keys = other.keys(on) if isinstance(other, Pile) else other
        return pl.concat(map(keys.has, self._digests(on)))

    def _gathered(self, numbers: list[pl.Series]) -> Iterator[pl.DataFrame]:
        """Yield a frame for each column of row numbers: those rows, with nulls for a null."""
        if self._is_small:
            rows = self.whole()
            yield from (rows.select(pl.all().gather(own)) for own in numbers)
            return
        # Each part is read once, and sends its rows to the buckets of the frames that want them.
        wanted = pl.concat(
            own.to_frame("source").with_row_index("row").drop_nulls().with_columns(bucket=bucket)
            for bucket, own in enumerate(numbers)
        ).sort("source")
        spool, start = Spool(is_large=True), 0
        for rows in self.frames():
            first, last = (wanted["source"].search_sorted(start + n) for n in (0, rows.height))
            for some in wanted[first:last].iter_slices(rows.height):
                spool.add(rows[some["source"] - start].hstack(some["row", "bucket"]))
            start, nothing = start + rows.height, rows.clear()
        loaders = spool.parts([[bucket] for bucket in sorted(spool.sizes)])
        for bucket, own in enumerate(numbers):
            if bucket in spool.sizes:
                found = next(loaders)()
                places = pl.int_range(found.height, eager=True)
                order = own.clear(len(own)).scatter(found["row"], places)
                yield found.select(pl.col(self.names).gather(order))
            else:
                yield nothing.clear(len(own))

    # Sorting

    def sort(self, *by: str) -> "Pile":
        """Order the rows by these columns. Equal rows keep their order."""
        return Pile.of(self.sorted_frames(*by)) if self else self

    def sorted_frames(self, *by: str, count: int | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows of `sort`, or only the first `count`, in frames that are not empty."""
        left = len(self) if count is None else min(count, len(self))
        if not left:
            return
        if self._is_small:
            frames: Iterable[pl.DataFrame] = [_sorted(self.whole(), by)]
        elif self._are_parts_in_order(by[0]):
            frames = (_sorted(rows, by) for rows in self.frames())
        else:
            frames = self._sorted_by_ranges(by, left)
        for rows in frames:
            yield rows.head(left)
            if (left := left - rows.height) <= 0:
                return

    def _are_parts_in_order(self, name: str) -> bool:
        extremes = (rows[name].sort().gather([0, -1]) for rows in self.frames(name))
        return all((before[1:] < after[:1]).item() for before, after in pairwise(extremes))

    def _sorted_by_ranges(self, by: Sequence[str], count: int) -> Iterator[pl.DataFrame]:
        """Send each row to the bucket of its range of values, then sort each bucket by itself."""
        pile = self.with_row_numbers(_ROW_NUMBER)
        bounds = pile._range_bounds(by[:1])
        if bounds.is_duplicated().any():  # one value fills more than a range
            bounds = pile._range_bounds([*by, _ROW_NUMBER])
        buckets = pl.concat(pile.map(lambda rows: _range_numbers(rows, bounds), *bounds.columns))
        if count < len(pile):
            is_wanted = buckets <= buckets.bottom_k(count).max()
            pile, buckets = pile.where(is_wanted), buckets.filter(is_wanted)
        spool = Spool(is_large=True)
        for rows, own in zip(pile.frames(), pile._by_part(buckets), strict=True):
            spool.add(detached(rows).with_columns(bucket=own))
        loaders = spool.parts([[bucket] for bucket in sorted(spool.sizes)])
        for rows in map_in_threads(lambda load: _sorted(load(), [*by, _ROW_NUMBER]), loaders):
            yield rows.drop(_ROW_NUMBER, "bucket")

    def _range_bounds(self, by: Sequence[str]) -> pl.DataFrame:
        """Return values that cut the rows into ranges about as large as a part."""
        step = max(len(self) * stored_part_bytes() // self._size // _SAMPLES_A_RANGE, 1)
        samples = pl.concat(self.map(lambda rows: detached(rows.gather_every(step)), *by))
        return samples.sort(by).gather_every(_SAMPLES_A_RANGE)

    # Parts

    @property
    def _size(self) -> int:
        """Roughly the bytes that the pile would take in memory."""
        return sum(part.size for part in self._parts)

    @property
    def _is_small(self) -> bool:
        return len(self._parts) == 1 or self._size <= stored_part_bytes()

    def _with_parts(self, parts: Iterable[PilePart], changed: Collection[str] = ()) -> "Pile":
        names = list(dict.fromkeys([*self.names, *changed]))
        return Pile(list(parts), names, self._indexed.difference(changed))

    def _each(self, work: Callable[[PilePart], Result]) -> Iterator[Result]:
        return map_in_threads(work, self._parts) if self._parts[1:] else map(work, self._parts)

    def _by_part(self, column: pl.Series) -> list[pl.Series]:
        pieces, start = [], 0
        for part in self._parts:
            pieces.append(column.slice(start, part.height))
            start += part.height
        return pieces


def _index_of(name: str) -> str:
    """Return the name of the hidden column that holds the digests of an indexed one."""
    return f"digest of {name}"


def _sorted(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    first = rows[by[0]]
    # Sorting by several columns takes long.
    if by[1:] and first.n_unique() == rows.height:
        by = by[:1]
    if not by[1:] and not first.has_nulls() and first.is_sorted():
        return rows
    return rows[rows.select(pl.arg_sort_by(by, maintain_order=True)).to_series()]


def _range_numbers(rows: pl.DataFrame, bounds: pl.DataFrame) -> pl.Series:
    """Return, for each row, how many of the bounds are no greater than it."""
    if rows.width == 1 and not (rows.to_series().has_nulls() or bounds.to_series().has_nulls()):
        return bounds.to_series().search_sorted(rows.to_series(), "right")
    both = pl.concat([bounds, rows])
    order = both.select(pl.arg_sort_by(both.columns, maintain_order=True)).to_series()
    return order.clone().scatter(order, (order < bounds.height).cum_sum())[bounds.height :]


class PileWriter:
    """Gathers frames into a pile. It moves them to disk whenever they fill a part."""

    def __init__(self) -> None:
        self.held_bytes = 0
        self._held: list[pl.DataFrame] = []
        self._stored: list[StoredPart] = []
        self._schema = pl.Schema()

    @property
    def is_blank(self) -> bool:
        return not self._schema

    def add(self, rows: pl.DataFrame) -> None:
        self._schema, self.held_bytes = rows.schema, self.held_bytes + size_of(rows)
        is_full = self.held_bytes > stored_part_bytes()
        self._held.append(rows if is_full else detached(rows))
        if is_full:
            self.flush()

    def flush(self) -> None:
        """Move the rows that are held in memory to disk."""
        if self.held_bytes and (rows := pl.concat(self._held)).height:
            file = self._stored[0].file if self._stored else ScratchFile()
            count = max(round(self.held_bytes / stored_part_bytes()), 1)
            for piece in rows.iter_slices(-(-rows.height // count)):
                columns = {column.name: file.store(column) for column in piece}
                self._stored.append(StoredPart(file, piece.height, size_of(piece), columns))
            self._held, self.held_bytes = [], 0

    def pile(self) -> Pile:
        if not self._stored:
            return Pile([HeldPart(pl.concat(self._held))], self._schema.names())
        self.flush()
        return Pile(self._stored, self._schema.names())
