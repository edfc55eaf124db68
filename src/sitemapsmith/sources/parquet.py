"""This module reads a Parquet file, a slice of the used columns at a time.

Left to itself, Polars decodes a whole row group at once. For a slice it decodes only those rows,
but it still reads all that the group stores of their columns.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from tempfile import TemporaryFile
from threading import Lock

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.frames import header_of, named_header, used_column_batches
from sitemapsmith.sources.header import SAMPLE_ROWS, Header
from sitemapsmith.sources.parquet_footer import RowGroup, row_groups
from sitemapsmith.text.messages import Message
from sitemapsmith.web.copies import LocalFile

SLICE_BYTES = 32 << 20
# Each slice reads its row group again, so without a limit time would grow with the size squared.
_MOST_SLICES_A_GROUP = 32
_STDERR = 2
_ONE_AT_A_TIME = Lock()


def parquet_batches(path: LocalFile, choice: Choice) -> Iterator[Batch]:
    try:
        yield from _ParquetFile(path).batches(choice)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(
            Message(
                "{path} cannot be read as Parquet ({cause}). Export it again.",
                path=path,
                cause=cause,
            )
        ) from None


class _ParquetFile:
    def __init__(self, path: LocalFile) -> None:
        self._file = str(path)
        with _without_panic_lines():
            self._scan = pl.scan_parquet(os.fspath(path), glob=False)
            self._schema = self._scan.collect_schema()
        self._names = self._schema.names()
        with path.open("rb") as file:
            self._groups = [group for group in row_groups(file) if group.rows]

    def batches(self, choice: Choice) -> Iterator[Batch]:
        if not self._groups:
            return
        header = self._header(choice)
        yield header.opening(self._file)
        used = [self._names[index] for index in header.used]
        for rows in _slices(self._groups, used):
            is_filled, first_row = self._test_of_filling(rows), rows.start + 1
            for chunk in _collected(self._read(rows, used)).iter_slices(BATCH_ROWS):
                columns = chunk.get_columns()
                yield from used_column_batches(header, columns, self._file, first_row, is_filled)
                first_row += chunk.height

    def _header(self, choice: Choice) -> Header:
        """A column too large for the budget is looked into only if the header depends on it."""
        rows = range(min(SAMPLE_ROWS, self._groups[-1].rows.stop))
        stored = self._stored(rows)
        large = [name for name in self._names if stored[name] > memory.budget() // 2]
        sample = {name: pl.Series([None] * len(rows)) for name in self._names}
        sample |= self._sample(rows, [name for name in self._names if name not in large])
        header = header_of(self._names, list(sample.values()), choice)
        if header is None or any(self._names[index] in large for index in header.used):
            sample |= self._sample(rows, large)
        return named_header(self._names, list(sample.values()), self._file, choice)

    def _sample(self, rows: range, names: Sequence[str]) -> dict[str, pl.Series]:
        stored, sample = self._stored(rows), dict[str, pl.Series]()
        for run in _runs([stored[name] for name in names]):
            sample |= _collected(self._read(rows, names[run])).to_dict()
        return sample

    def _test_of_filling(self, rows: range) -> Callable[[int], bool]:
        """Return a test of whether any cell of a row holds something, for rows with no URL."""
        names = sorted(self._names, key=self._stored(rows).__getitem__)  # most may stay unread

        @cache
        def filled(name: str) -> pl.Series:
            is_text = self._schema[name] in (pl.String, pl.Categorical, pl.Enum)
            cell = pl.first()
            test = cell.cast(pl.String).str.contains(r"\S") if is_text else cell.is_not_null()
            parts = (_shared(part, rows) for part in _slices(self._groups_of(rows), [name]))
            tests = (self._read(part, [name]).select(test) for part in parts if part)
            return pl.concat(_collected(part).to_series() for part in tests)

        return lambda row: any(filled(name)[row - 1 - rows.start] for name in names)

    def _read(self, rows: range, names: Sequence[str]) -> pl.LazyFrame:
        # By index, as Polars would take some names for patterns.
        columns = pl.nth([self._names.index(name) for name in names])
        return self._scan.slice(rows.start, len(rows)).select(columns)

    def _groups_of(self, rows: range) -> list[RowGroup]:
        return [group for group in self._groups if _shared(group.rows, rows)]

    def _stored(self, rows: range) -> dict[str, int]:
        groups = self._groups_of(rows)
        return {name: sum(group.stored[name] for group in groups) for name in self._names}


def _collected(query: pl.LazyFrame) -> pl.DataFrame:
    with _without_panic_lines():
        return query.collect()


def _slices(groups: Sequence[RowGroup], names: Sequence[str]) -> Iterator[range]:
    """Yield the rows to read at a time: small groups together, and a large one in even parts."""
    sizes = [sum(group.decoded[name] for name in names) for group in groups]
    for run in _runs(sizes):
        rows = range(groups[run][0].rows.start, groups[run][-1].rows.stop)
        count = math.ceil(sum(sizes[run]) / memory.scaled(SLICE_BYTES))
        step = math.ceil(len(rows) / min(max(count, 1), _MOST_SLICES_A_GROUP))
        yield from (rows[at : at + step] for at in range(0, len(rows), step))


def _runs(sizes: Sequence[int]) -> Iterator[slice]:
    """Yield the runs of neighbours that fit a slice together. One that is too large is alone."""
    start = total = 0
    for at, size in enumerate(sizes):
        if at > start and total + size > memory.scaled(SLICE_BYTES):
            yield slice(start, at)
            start, total = at, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))


def _shared(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


@contextmanager
def _without_panic_lines() -> Iterator[None]:
    """What the process writes to standard error is held back, and shown unless the block fails."""
    with _ONE_AT_A_TIME, ExitStack() as stack:
        try:
            held = stack.enter_context(TemporaryFile())
            terminal = stack.enter_context(os.fdopen(os.dup(_STDERR), "wb", buffering=0))
        except OSError:  # there is no disk to write to, or no standard error
            yield
            return
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), _STDERR)
        held.seek(0)
        with suppress(OSError):
            terminal.writelines(held)
