"""Tables with named, typed columns: Parquet files, query results and Spark partitions."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import polars as pl

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.fields import NESTED_NAMES
from sitemapsmith.model.batch import BATCH_ROWS, ROW_BYTES, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, no_header
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.web.copies import LocalFile

Column = Sequence[object] | pl.Series


def column_batches(
    names: Sequence[str], chunks: Iterable[Sequence[Column]], file: str, choice: Choice
) -> Iterator[Batch]:
    """Each chunk is some rows, a column for each name. Rows are numbered from 1."""
    header, first_row = None, 1
    for columns in chain.from_iterable(map(_in_handy_parts, chunks)):
        if header is None:
            header = named_header(names, columns, file, choice)
            yield header.opening(file)
        if header.fields.keys() & set(NESTED_NAMES):
            values = {name: _values(columns[index]) for name, index in header.fields.items()}
            lines = range(first_row, first_row + len(columns[0]))
            yield nested_batch(file, {**values, "line": lines})
        else:
            cells = pl.DataFrame({str(index): text_series(columns[index]) for index in header.used})
            is_filled = partial(_is_filled, columns, first_row)
            yield from header.batches(file, cells.with_row_index("line", first_row), is_filled)
        first_row += len(columns[0])


def _in_handy_parts(columns: Sequence[Column]) -> Iterator[Sequence[Column]]:
    """Rows may be large, with long URLs or hundreds of images each."""
    rows = len(columns[0]) if columns else 0
    size = sum(column.estimated_size() for column in columns if isinstance(column, pl.Series))
    step = math.ceil(rows / max(size / (BATCH_ROWS * ROW_BYTES), 1))
    if step == rows:
        yield columns
    else:
        yield from ([column[at : at + step] for column in columns] for at in range(0, rows, step))


def named_header(
    names: Sequence[str], columns: Sequence[Column], file: str, choice: Choice
) -> Header:
    firsts = ([str(value or "") for value in _values(column[:SAMPLE_ROWS])] for column in columns)
    header = Header.read(names, list(zip(*firsts, strict=True)), choice, can_nest=True)
    if header is None:
        raise no_header(file, [names])
    header.verify(file, choice)
    return header


def parquet_batches(path: LocalFile, choice: Choice) -> Iterator[Batch]:
    try:
        table = pl.scan_parquet(os.fspath(path), glob=False)
        chunks = (frame.get_columns() for frame in table.collect_batches(chunk_size=BATCH_ROWS))
        yield from column_batches(table.collect_schema().names(), chunks, str(path), choice)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{path} cannot be read as Parquet ({cause}). Export it again.") from None


def _is_filled(columns: Sequence[Column], first_row: int, row: int) -> bool:
    values = (column[row - first_row] for column in columns)
    return any(value is not None and str(value).strip() for value in values)


def _values(column: Column) -> Sequence[object]:
    return column.to_list() if isinstance(column, pl.Series) else column
