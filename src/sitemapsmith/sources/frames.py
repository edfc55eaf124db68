"""This module reads tables with named, typed columns.

These are pandas, Polars and Arrow frames, SQLAlchemy's results, and the columns that Parquet files
and Spark hand over. It imports none of those libraries but Polars, since a program that has such a
table has done so already.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from importlib.util import find_spec
from types import NoneType
from typing import Any

import polars as pl

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.fields import NESTED_NAMES
from sitemapsmith.model.batch import BATCH_ROWS, ROW_BYTES, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, no_header
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.text.messages import Message

Cells = Sequence[object] | pl.Series


def is_table(source: object) -> bool:
    has_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    kinds = ("pandas.DataFrame", "pandas.Series", "polars.LazyFrame", "sqlalchemy.Result")
    return has_arrow or _is_spark(source) or any(_is(source, kind) for kind in kinds)


def table_batches(table: Any, file: str, choice: Choice) -> Iterator[Batch]:
    if _is_spark(table):
        raise UsageError(Message("For a Spark DataFrame, use sitemapsmith.contrib.spark.build."))
    if _is(table, "sqlalchemy.Result"):
        return result_batches(table, file, choice)
    if _is(table, "pandas.DataFrame") or _is(table, "pandas.Series"):
        names, columns = _pandas_columns(table)
        return column_batches(names, _slices(columns), file, choice)
    if isinstance(table, pl.LazyFrame):
        chunks = (frame.get_columns() for frame in table.collect_batches(chunk_size=BATCH_ROWS))
        return column_batches(table.collect_schema().names(), chunks, file, choice)
    frame = table if isinstance(table, pl.DataFrame) else _from_arrow(table)
    return column_batches(frame.columns, _slices(frame.get_columns()), file, choice)


def repeatable(items: Iterable[Any]) -> Iterator[object]:
    """Yield the same pages, with results and streams read out, as they can be read only once."""
    for item in items:
        if _is(item, "sqlalchemy.Result"):
            yield from item
        else:
            yield _from_arrow(item) if _is(item, "pyarrow.RecordBatchReader") else item


def result_batches(result: Any, file: str, choice: Choice) -> Iterator[Batch]:
    chunks = (list(zip(*rows, strict=True)) for rows in result.partitions(BATCH_ROWS // 2))
    return column_batches(list(result.keys()), chunks, file, choice)


def _is(source: object, kind: str) -> bool:
    module, _, name = kind.rpartition(".")
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def _is_spark(source: object) -> bool:
    return _is(source, "pyspark.sql.DataFrame")


def _from_arrow(table: Any) -> pl.DataFrame:
    """Arrow hands a table over as one column of structs. Any other lone column is of URLs."""
    column = table if isinstance(table, pl.Series) else pl.Series(table)
    return column.struct.unnest() if column.dtype == pl.Struct else column.to_frame("loc")


def _pandas_columns(table: Any) -> tuple[list[str], list[Cells]]:
    frame = table if hasattr(table, "columns") else table.to_frame("loc")
    # An index with a name holds data, such as the URLs themselves.
    indexes = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(indexes) if indexes and frame is table else frame
    return list(map(str, frame.columns)), [_pandas_column(column) for _, column in frame.items()]


def _pandas_column(column: Any) -> Cells:
    """Python objects stay as they are, since Arrow would merge the keys of their dicts."""
    if column.dtype != object and find_spec("pyarrow"):
        return pl.Series("column", column)
    values: list[object] = column.astype(object).where(column.notna(), None).to_list()
    is_plain = all(issubclass(kind, str | date | NoneType) for kind in set(map(type, values)))
    return values if is_plain else list(map(_without_arrays, values))


def _without_arrays(value: Any) -> object:
    """pandas holds a list that came from Arrow as an array of NumPy's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _without_arrays(item) for key, item in value.items()}
    return list(map(_without_arrays, value)) if isinstance(value, list) else value


def _slices(columns: Sequence[Cells]) -> Iterable[list[Cells]]:
    starts = range(0, len(columns[0]) if columns else 0, BATCH_ROWS)
    return ([column[start : start + BATCH_ROWS] for column in columns] for start in starts)


def column_batches(
    names: Sequence[str], chunks: Iterable[Sequence[Cells]], file: str, choice: Choice
) -> Iterator[Batch]:
    """Each chunk is some rows, a column for each name. Rows are numbered from 1."""
    header, first_row = None, 1
    for columns in chunks:
        if header is None:
            header = named_header(names, columns, file, choice)
            yield header.opening(file)
        used = [columns[index] for index in header.used]
        is_filled = partial(_is_filled, columns, first_row)
        yield from used_column_batches(header, used, file, first_row, is_filled)
        first_row += len(columns[0])


def used_column_batches(
    header: Header,
    used: Sequence[Cells],
    file: str,
    first_row: int,
    is_filled: Callable[[int], bool],
) -> Iterator[Batch]:
    """Yield batches of some rows, given only the columns that the header uses."""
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


def _in_handy_parts(columns: Sequence[Cells], slack: int = 1) -> Iterator[Sequence[Cells]]:
    """Cut the rows into parts of about a batch's bytes, as a row may have hundreds of images."""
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
    names: Sequence[str], columns: Sequence[Cells], file: str, choice: Choice
) -> Header:
    header = header_of(names, columns, choice)
    if header is None:
        raise no_header(file, [names])
    header.verify(file, choice)
    return header


def header_of(names: Sequence[str], columns: Sequence[Cells], choice: Choice) -> Header | None:
    firsts = (_glimpse(column[:SAMPLE_ROWS]) for column in columns)
    return Header.read(names, list(zip(*firsts, strict=True)), choice, can_nest=True)


def _is_filled(columns: Sequence[Cells], first_row: int, row: int) -> bool:
    at = row - first_row
    return any(_glimpse(column[at : at + 1])[0].strip() for column in columns)


def _glimpse(column: Cells) -> list[str]:
    """Return enough of some cells to tell what their column is, whatever its type."""
    if isinstance(column, pl.Series) and column.dtype.is_nested():
        return ["" if is_null else "[…]" for is_null in column.is_null()]
    return ["" if value is None else str(value) for value in _values(column)]


def _values(column: Cells) -> Sequence[object]:
    if not isinstance(column, pl.Series):
        return column
    is_time = isinstance(column.dtype, pl.Date | pl.Datetime)  # Python's end in the year 9999
    return (text_series(column) if is_time else column).to_list()
