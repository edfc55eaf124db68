"""Which reader a file of rows needs."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.delimited import delimited_batches
from sitemapsmith.sources.frames import parquet_batches
from sitemapsmith.sources.records import json_batches
from sitemapsmith.sources.text import Block, text_blocks
from sitemapsmith.xml.bytestream import StopReadingError, inflated

STDIN = "-"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
ROW_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".parquet", *WORKBOOK_SUFFIXES)


def is_sitemap_file(path: Path) -> bool:
    if path.name.lower().endswith((".xml", ".xml.gz", ".rss", ".atom")):
        return True
    try:
        if not path.is_file():
            return False  # a pipe can be read only once
        with path.open("rb") as file:
            start = next(inflated(file, Document(""), lambda _: None))
    except (OSError, StopReadingError):
        return False
    return start.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"<")


def file_batches(path: Path, options: TableOptions) -> Iterator[Batch]:
    name = path.name.lower()
    try:
        if name == STDIN:
            yield from _text_batches(sys.stdin.buffer, "<stdin>", "", options)
        elif name.endswith(WORKBOOK_SUFFIXES):
            from sitemapsmith.sources.workbook import workbook_batches

            yield from workbook_batches(path, options)
        elif name.endswith(".parquet"):
            yield from parquet_batches(path, options.columns)
        else:
            with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
                yield from _text_batches(file, str(path), name.removesuffix(".gz"), options)  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read {path}: {cause}.") from None


def _text_batches(file: IO[bytes], shown: str, name: str, options: TableOptions) -> Iterator[Batch]:
    blocks = text_blocks(file, shown, options.encoding)
    first = next(blocks, Block(1, "\n"))
    blocks = chain([first], blocks)
    start = first.text[:1000].lstrip()
    if start.startswith("<"):
        raise UsageError(f"{shown} holds markup. Give a sitemap as an .xml file.")
    if name.endswith((".jsonl", ".ndjson", ".json")) or start.startswith("{"):
        return json_batches(blocks, shown, options.columns)
    return delimited_batches(blocks, shown, name.endswith((".csv", ".tsv")), options)
