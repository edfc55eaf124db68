"""This module opens a file of rows, and chooses its reader by its name and its first bytes."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO
from zipfile import BadZipFile, ZipFile

from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.delimited import delimited_batches
from sitemapsmith.sources.header import NoHeaderError
from sitemapsmith.sources.json_files import MAX_DOCUMENT_CHARACTERS, json_batches
from sitemapsmith.sources.parquet import parquet_batches
from sitemapsmith.sources.text import MAX_LINE_CHARACTERS, Block, text_blocks
from sitemapsmith.text.messages import Message, cause_of
from sitemapsmith.web.bucket_paths import AnyPath
from sitemapsmith.web.copies import LocalFile
from sitemapsmith.xml.disk import head_of
from sitemapsmith.xml.packing import is_packed

STDIN = "-"
MAX_INFLATED_BYTES = 4 << 30  # of a ZIP archive, which most workbooks are too
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
ROW_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    *WORKBOOK_SUFFIXES,
)
_ENCRYPTED = 1  # a flag of an archive's member


def is_sitemap_file(path: AnyPath) -> bool:
    if path.name.lower().endswith((".xml", ".xml.gz", ".rss", ".atom")):
        return True
    start = head_of(path) if path.is_file() else b""  # a pipe can be read only once
    return start.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"<")


def file_batches(path: LocalFile, options: TableOptions) -> Iterator[Batch]:
    name = path.name.lower()
    with _reading(str(path)):
        if name == STDIN:
            yield from _text_batches(sys.stdin.buffer, "<stdin>", "", options)
        elif name.endswith(WORKBOOK_SUFFIXES):
            from sitemapsmith.sources.workbook import workbook_batches

            _refuse_huge_archive(path)
            yield from workbook_batches(path, options)
        elif name.endswith(".parquet"):
            yield from parquet_batches(path, Choice(options))
        elif name.endswith(".zip"):
            _refuse_huge_archive(path)
            yield from _archive_batches(path, options)
        else:
            with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
                yield from _text_batches(file, str(path), name.removesuffix(".gz"), options)  # type: ignore[arg-type]


def download_batches(body: IO[bytes], address: str, options: TableOptions) -> Iterator[Batch]:
    is_compressed = is_packed(body.read(2))
    body.seek(0)
    name = address.partition("?")[0].lower().removesuffix(".gz")
    with _reading(address), gzip.open(body) if is_compressed else body as file:
        yield from _text_batches(file, address, name, options)  # type: ignore[arg-type]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, BadZipFile, NotImplementedError) as error:
        raise UsageError(
            Message("Cannot read {name}: {cause}.", name=name, cause=cause_of(error))
        ) from None


def _refuse_huge_archive(path: LocalFile) -> None:
    # If it is no archive, its reader says so.
    with suppress(BadZipFile, OSError), ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_INFLATED_BYTES:
            raise UsageError(
                Message("{path} inflates to over 4 GiB. Save it as CSV instead.", path=path)
            )


def _archive_batches(path: LocalFile, options: TableOptions) -> Iterator[Batch]:
    """Search Console saves a report as several tables, of which one has the pages."""
    has_pages = False
    with ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename
            if not name.lower().endswith((".csv", ".tsv")) or name.startswith("__MACOSX"):
                continue
            if member.flag_bits & _ENCRYPTED:
                raise UsageError(
                    Message("{path} has a password. Unpack it, and name its table.", path=path)
                )
            with archive.open(member) as file, suppress(NoHeaderError):
                for batch in _text_batches(file, f"{path}[{name}]", name.lower(), options):
                    has_pages = True
                    yield batch
    if not has_pages:
        raise UsageError(
            Message("{path} holds no CSV file with a column of URLs. Unpack it to see.", path=path)
        )


def _text_batches(file: IO[bytes], shown: str, name: str, options: TableOptions) -> Iterator[Batch]:
    """Read JSON or delimited text. Messages call the file `shown`, and `name` has its suffix."""
    longest = MAX_DOCUMENT_CHARACTERS if name.endswith(".json") else MAX_LINE_CHARACTERS
    blocks = text_blocks(file, shown, options.encoding, longest)
    first = next(blocks, Block(1, "\n"))
    blocks = chain([first], blocks)
    start, has_lines = first.text[:1000].lstrip(), name.endswith((".jsonl", ".ndjson"))
    if start.startswith("<"):
        raise UsageError(
            Message("{shown} holds markup. Give a sitemap as an .xml file.", shown=shown)
        )
    if has_lines or name.endswith(".json") or re.match(r'\{|\[\s*["{\]]', start):
        return json_batches(blocks, shown, has_lines, Choice(options))
    return delimited_batches(blocks, shown, name.endswith((".csv", ".tsv")), Choice(options))
