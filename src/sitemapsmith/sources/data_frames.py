"""A program's tables: pandas, Polars and Arrow frames, and SQLAlchemy's results.

None of these libraries is imported here: a program that has such a table has done so already.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from importlib.util import find_spec
from types import NoneType
from typing import Any

import polars as pl

from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.frames import Column, column_batches


def is_table(source: object) -> bool:
    has_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    kinds = ("pandas.DataFrame", "pandas.Series", "polars.LazyFrame", "sqlalchemy.Result")
    return has_arrow or _is_spark(source) or any(_is(source, kind) for kind in kinds)


def table_batches(table: Any, file: str, choice: Choice) -> Iterator[Batch]:
    if _is_spark(table):
        raise UsageError("For a Spark DataFrame, use sitemapsmith.contrib.spark.build.")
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
    """The same pages, with no query's result or stream, which can be read only once."""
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


def _pandas_columns(table: Any) -> tuple[list[str], list[Column]]:
    frame = table if hasattr(table, "columns") else table.to_frame("loc")
    # An index with a name holds data, such as the URLs themselves.
    indexes = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(indexes) if indexes and frame is table else frame
    return list(map(str, frame.columns)), [_pandas_column(column) for _, column in frame.items()]


def _pandas_column(column: Any) -> Column:
    """Python objects stay as they are, since Arrow would merge the keys of their dicts."""
    if column.dtype != object and _has_arrow():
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


def _has_arrow() -> bool:
    return find_spec("pyarrow") is not None


def _slices(columns: Sequence[Column]) -> Iterable[list[Column]]:
    starts = range(0, len(columns[0]) if columns else 0, BATCH_ROWS)
    return ([column[start : start + BATCH_ROWS] for column in columns] for start in starts)
