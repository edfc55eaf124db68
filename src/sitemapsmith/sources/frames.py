"""Tables with named, typed columns: Parquet files, query results and Spark partitions."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import polars as pl

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.fields import NESTED_NAMES
from sitemapsmith.model.batch import BATCH_ROWS, ROW_BYTES, Batch
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, no_header
from sitemapsmith.sources.nested import nested_batch

Column = Sequence[object] | pl.Series


def column_batches(
    names: Sequence[str], chunks: Iterable[Sequence[Column]], file: str, choice: Choice
) -> Iterator[Batch]:
    """Each chunk is some rows, a column for each name. Rows are numbered from 1."""
    header, first_row = None, 1
    for columns in chunks:
        if header is None:
            header = named_header(names, columns, file, choice)
            yield header.opening(file)
        used = [columns[index] for index in header.used]
        is_filled = partial(_is_filled, columns, first_row)
        yield from chunk_batches(header, used, file, first_row, is_filled)
        first_row += len(columns[0])


def chunk_batches(
    header: Header,
    used: Sequence[Column],
    file: str,
    first_row: int,
    is_filled: Callable[[int], bool],
) -> Iterator[Batch]:
    """Some rows of the columns that the header uses."""
    for part in _in_handy_parts(used):
        columns = dict(zip(header.used, part, strict=True))
        if header.fields.keys() & set(NESTED_NAMES):
            values = {name: _values(columns[index]) for name, index in header.fields.items()}
            lines = range(first_row, first_row + len(part[0]))
            yield nested_batch(file, {**values, "line": lines})
        else:
            cells = pl.DataFrame({str(index): text_series(columns[index]) for index in columns})
            yield from header.batches(file, cells.with_row_index("line", first_row), is_filled)
        first_row += len(part[0])


def _in_handy_parts(columns: Sequence[Column], slack: int = 1) -> Iterator[Sequence[Column]]:
    """Rows may be large, with long URLs or hundreds of images each."""
    rows = len(columns[0])
    size = sum(column.estimated_size() for column in columns if isinstance(column, pl.Series))
    parts = size / (BATCH_ROWS * ROW_BYTES)
    if parts <= slack or (step := math.ceil(rows / parts)) == rows:
        yield columns
        return
    for at in range(0, rows, step):
        # The large rows may all lie in one part.
        yield from _in_handy_parts([column[at : at + step] for column in columns], slack=2)


def named_header(
    names: Sequence[str], columns: Sequence[Column], file: str, choice: Choice
) -> Header:
    header = header_of(names, columns, choice)
    if header is None:
        raise no_header(file, [names])
    header.verify(file, choice)
    return header


def header_of(names: Sequence[str], columns: Sequence[Column], choice: Choice) -> Header | None:
    firsts = (_glimpse(column[:SAMPLE_ROWS]) for column in columns)
    return Header.read(names, list(zip(*firsts, strict=True)), choice, can_nest=True)


def _is_filled(columns: Sequence[Column], first_row: int, row: int) -> bool:
    at = row - first_row
    return any(_glimpse(column[at : at + 1])[0].strip() for column in columns)


def _glimpse(column: Column) -> list[str]:
    """Enough of some cells to tell what their column is. It may be of any type, and go unused."""
    if isinstance(column, pl.Series) and column.dtype.is_nested():
        return ["" if is_null else "[…]" for is_null in column.is_null()]
    return ["" if value is None else str(value) for value in _values(column)]


def _values(column: Column) -> Sequence[object]:
    if not isinstance(column, pl.Series):
        return column
    is_time = isinstance(column.dtype, pl.Date | pl.Datetime)  # Python's end in the year 9999
    return (text_series(column) if is_time else column).to_list()
