"""Columns in a temporary file."""

import io
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial

import polars as pl

from sitemapsmith.model.working_data import writing_working_data

StoredColumn = Callable[[], pl.Series]


class ScratchFile:
    """Several threads may store and load at once. The file goes with the last of its columns."""

    def __init__(self) -> None:
        self._lock, self._size = threading.Lock(), 0
        with writing_working_data():
            # It has no name, so nothing is left behind even after kill -9.
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def store(self, column: pl.Series) -> StoredColumn:
        """A function that gives the column back. One with a single value takes no space."""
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
