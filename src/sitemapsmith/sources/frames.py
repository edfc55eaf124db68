"""Tables with named, typed columns: Parquet files, query results and Spark partitions."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import polars as pl

from sitemapsmith.bulk.batch import BATCH_ROWS, NESTED_FIELDS, Batch
from sitemapsmith.core.errors import UsageError
from sitemapsmith.sources.cells import column_text
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, no_header
from sitemapsmith.sources.records import record_batches


def frame_batches(
    frames: Iterable[pl.DataFrame], file: str, chosen: Mapping[str, str]
) -> Iterator[Batch]:
    """Rows are numbered from 1, across the frames."""
    header, first_row = None, 1
    for frame in frames:
        if header is None:
            header = _header(frame, file, chosen)
            yield Batch(file, hints=header.hints(file))
        if header.fields.keys() & set(NESTED_FIELDS):
            records = frame.select(frame.columns[index] for index in header.used).to_dicts()
            yield from record_batches(enumerate(records, first_row), file, chosen)
        else:
            cells = pl.DataFrame({str(i): column_text(frame.to_series(i)) for i in header.used})
            yield from header.batches(file, cells.with_row_index("line", first_row))
        first_row += frame.height


def parquet_frames(path: Path) -> Iterator[pl.DataFrame]:
    try:
        yield from pl.scan_parquet(path, glob=False).collect_batches(chunk_size=BATCH_ROWS)
    except pl.exceptions.PolarsError as error:
        raise UsageError(
            f"{path} is not a whole Parquet file ({error}). Export it again."
        ) from None


def _header(frame: pl.DataFrame, file: str, chosen: Mapping[str, str]) -> Header:
    sample = [[str(value or "") for value in row] for row in frame.head(SAMPLE_ROWS).rows()]
    header = Header.read(frame.columns, sample, chosen, can_nest=True)
    if header is None:
        raise no_header(file, [frame.columns])
    header.verify(file, chosen)
    return header
