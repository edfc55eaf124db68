"""Where the rows of a pile lie: in parts that are held in memory, or stored in a temporary file."""

import io
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.slices import copied
from sitemapsmith.bulk.spool import frame_bytes
from sitemapsmith.model.working_data import writing_working_data

StoredColumn = Callable[[], pl.Series]


def stored_part_bytes() -> int:
    """Return the size of a pile's part. It is small, as piles fill while the stages run."""
    return max(memory.budget() // 64, 1)


def size_of(rows: pl.DataFrame) -> int:
    return frame_bytes(pl.DataFrame([column for column in rows if column.count()]))


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """Return a copy, since a few texts picked from a column would keep all of it in memory."""
    return pl.DataFrame([copied(c) if c.dtype == pl.String and c.count() else c for c in rows])


class ScratchFile:
    """A temporary file of columns, which goes with the last of them. Threads may share it."""

    def __init__(self) -> None:
        self._lock, self._size = threading.Lock(), 0
        with writing_working_data():
            # It has no name, so nothing is left behind even after kill -9.
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def store(self, column: pl.Series) -> StoredColumn:
        """Return a function that loads the column. A column of one value takes no space."""
        if _is_constant(column):
            first = pl.Series(column.name, column.head(1).to_list(), column.dtype)
            return partial(first.new_from_index, 0, len(column))
        stream = io.BytesIO()
        column.rechunk().to_frame().write_ipc_stream(stream, compat_level=pl.CompatLevel.oldest())
        data = stream.getbuffer()
        with self._lock, writing_working_data():
            start = self._file.seek(self._size)
            while data:  # a disk that is nearly full takes only a part
                data = data[self._file.write(data) :]
            self._size = self._file.tell()
            return partial(self._load, start, self._size - start)

    def _load(self, start: int, size: int) -> pl.Series:
        with self._lock:
            self._file.seek(start)
            data = self._file.read(size)
        return pl.read_ipc_stream(data).to_series()


def _is_constant(column: pl.Series) -> bool:
    if column.is_empty() or column[0] != column[-1]:
        return False
    return column.eq_missing(column.head(1)).all()


@dataclass(frozen=True)
class HeldPart:
    """Some rows that are in memory."""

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

    def with_columns(self, columns: Iterable[pl.Series | pl.Expr]) -> "HeldPart":
        given = list(columns)
        return HeldPart(self.rows.with_columns(given)) if given else self

    def filter(self, is_kept: pl.Series) -> "HeldPart":
        return HeldPart(self.rows.filter(is_kept))


@dataclass(frozen=True)
class StoredPart:
    """Some rows that are on disk. Each column is loaded by itself, whenever it is wanted."""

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

    def filter(self, is_kept: pl.Series) -> "StoredPart":
        """Filter the rows as they are loaded. That writes nothing, and costs a bit a row."""
        height = int(is_kept.sum())
        columns = {name: partial(_filtered, load, is_kept) for name, load in self.columns.items()}
        return StoredPart(self.file, height, self.size * height // self.height, columns)


def _filtered(load: StoredColumn, is_kept: pl.Series) -> pl.Series:
    return load().filter(is_kept)


PilePart = HeldPart | StoredPart
