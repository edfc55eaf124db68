"""A table of any length, worked on a part at a time. One that is not small lies on disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Self, TypeVar

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.scratch import ScratchFile, StoredColumn
from sitemapsmith.bulk.slices import copied
from sitemapsmith.bulk.spool import frame_bytes
from sitemapsmith.bulk.workers import map_in_threads

Result = TypeVar("Result")


def stored_part_bytes() -> int:
    """Less than a stage's part, as a pile is written while the stages run."""
    return max(memory.budget() // 64, 1)


def size_of(rows: pl.DataFrame) -> int:
    return frame_bytes(pl.DataFrame([column for column in rows if column.count()]))


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy. A few texts that were picked from a column would keep all of it in memory."""
    return pl.DataFrame([copied(c) if c.dtype == pl.String and c.count() else c for c in rows])


@dataclass(frozen=True)
class _HeldPart:
    rows: pl.DataFrame

    @property
    def height(self) -> int:
        return self.rows.height

    @property
    def size(self) -> int:
        return size_of(self.rows)

    def load(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self.rows.get_column(name) for name in names])

    def values(self, expression: pl.Expr) -> pl.Series:
        return self.rows.select(expression).to_series()

    def with_columns(self, columns: Iterable[pl.Series | pl.Expr]) -> "_HeldPart":
        given = list(columns)
        return _HeldPart(self.rows.with_columns(given)) if given else self

    def filter(self, is_kept: pl.Series) -> "_HeldPart":
        return _HeldPart(self.rows.filter(is_kept))


@dataclass(frozen=True)
class _StoredPart:
    file: ScratchFile
    height: int
    size: int
    columns: Mapping[str, StoredColumn]

    def load(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self.columns[name]() for name in names])

    def values(self, expression: pl.Expr) -> pl.Series:
        if names := set(expression.meta.root_names()):
            return self.load(list(names)).select(expression).to_series()
        return pl.DataFrame(height=self.height).with_columns(expression).to_series()

    def with_columns(self, columns: Iterable[pl.Series | pl.Expr]) -> Self:
        computed = (self.values(c) if isinstance(c, pl.Expr) else c for c in columns)
        stored = {column.name: self.file.store(column) for column in computed}
        return replace(self, columns={**self.columns, **stored})

    def filter(self, is_kept: pl.Series) -> "_StoredPart":
        """Nothing is written again, so it costs a bit for each row."""
        height = int(is_kept.sum())
        columns = {name: partial(_filtered, load, is_kept) for name, load in self.columns.items()}
        return _StoredPart(self.file, height, self.size * height // self.height, columns)


def _filtered(load: StoredColumn, is_kept: pl.Series) -> pl.Series:
    return load().filter(is_kept)


_Part = _HeldPart | _StoredPart


class Pile:
    """It never changes, and keeps its rows in order. It has at least one part, maybe empty.

    Its methods read only the columns that are named, so an expression has to name its own, and
    to work row by row.
    """

    def __init__(self, parts: Sequence[_Part], names: Sequence[str]) -> None:
        self._parts, self.names = [part for part in parts if part.height] or parts[:1], names

    @staticmethod
    def of(frames: Iterable[pl.DataFrame]) -> "Pile":
        """There has to be at least one frame."""
        writer = PileWriter()
        for frame in frames:
            writer.add(frame)
        return writer.pile()

    @staticmethod
    def end_to_end(piles: Sequence["Pile"]) -> "Pile":
        return Pile([part for pile in piles for part in pile._parts], piles[0].names)

    def __len__(self) -> int:
        return sum(self.heights)

    def __getitem__(self, name: str) -> pl.Series:
        """A whole column, in memory."""
        return pl.concat(part.load([name]).to_series() for part in self._parts)

    def __reduce__(self) -> tuple[object, ...]:
        return Pile.of, (list(self.frames()),)

    @property
    def heights(self) -> list[int]:
        return [part.height for part in self._parts]

    @property
    def size(self) -> int:
        """In bytes, roughly, if it were all in memory."""
        return sum(part.size for part in self._parts)

    @property
    def is_small(self) -> bool:
        return len(self._parts) == 1 or self.size <= stored_part_bytes()

    def frames(self, *names: str) -> Iterator[pl.DataFrame]:
        """Each part, with these columns or with all."""
        return (part.load(names or self.names) for part in self._parts)

    def whole(self) -> pl.DataFrame:
        return pl.concat(map(detached, self.frames())) if self._parts[1:] else next(self.frames())

    def map(self, work: Callable[[pl.DataFrame], Result], *names: str) -> Iterator[Result]:
        """Over `frames`, in threads."""
        return self._each(lambda part: work(part.load(names or self.names)))

    def values(self, expression: pl.Expr) -> pl.Series:
        """What an expression of its columns gives for each part, end to end and in memory."""
        return pl.concat(self._each(lambda part: part.values(expression)))

    def select(self, *names: str) -> "Pile":
        return Pile(self._parts, names)

    def where(self, test: pl.Expr | pl.Series) -> "Pile":
        """`test` may be a flag for each row. If every row passes, the result is this very pile."""
        flags = test if isinstance(test, pl.Series) else self.values(test)
        flags = flags.fill_null(False) if flags.has_nulls() else flags
        if flags.all():
            return self
        pairs = zip(self._parts, self._by_part(flags), strict=True)
        return Pile([part if own.all() else part.filter(own) for part, own in pairs], self.names)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> "Pile":
        given = (
            self._by_part(new.alias(name))
            if isinstance(new, pl.Series)
            else repeat(new.alias(name))
            for name, new in columns.items()
        )
        by_part = zip(self._parts, *given, strict=False)
        return self._with_parts((part.with_columns(own) for part, *own in by_part), columns)

    def updated(self, work: Callable[[pl.DataFrame], pl.DataFrame], *names: str) -> "Pile":
        """With the columns that `work` makes of the named ones."""
        made: dict[str, None] = {}

        def changed(part: _Part) -> _Part:
            new = work(old := part.load(names))
            made.update(dict.fromkeys(new.columns))
            return part.with_columns(
                c for c in new if not (c.name in old and c.equals(old[c.name]))
            )

        return self._with_parts(list(self._each(changed)), made)

    def filled(self, frames: Iterable[pl.DataFrame]) -> "Pile":
        """With the values of the frames, one for each part, in place of its nulls."""

        def changed(part: _Part, new: pl.DataFrame) -> _Part:
            useful = [column for column in new if column.count()]
            return part.with_columns(part.load([c.name])[c.name].fill_null(c) for c in useful)

        return Pile(list(map(changed, self._parts, frames)), self.names)

    def _with_parts(self, parts: Iterable[_Part], new_names: Iterable[str]) -> "Pile":
        return Pile(list(parts), list(dict.fromkeys([*self.names, *new_names])))

    def _each(self, work: Callable[[_Part], Result]) -> Iterator[Result]:
        return map_in_threads(work, self._parts) if self._parts[1:] else map(work, self._parts)

    def _by_part(self, column: pl.Series) -> list[pl.Series]:
        pieces, start = [], 0
        for height in self.heights:
            pieces.append(column.slice(start, height))
            start += height
        return pieces


class PileWriter:
    def __init__(self) -> None:
        self.held_bytes = 0
        self._held: list[pl.DataFrame] = []
        self._stored: list[_StoredPart] = []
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
        """Moves what it holds to the disk."""
        if self.held_bytes and (rows := pl.concat(self._held)).height:
            file = self._stored[0].file if self._stored else ScratchFile()
            count = max(round(self.held_bytes / stored_part_bytes()), 1)
            for piece in rows.iter_slices(-(-rows.height // count)):
                columns = {column.name: file.store(column) for column in piece}
                self._stored.append(_StoredPart(file, piece.height, size_of(piece), columns))
            self._held, self.held_bytes = [], 0

    def pile(self) -> Pile:
        if not self._stored:
            return Pile([_HeldPart(pl.concat(self._held))], self._schema.names())
        self.flush()
        return Pile(self._stored, self._schema.names())
