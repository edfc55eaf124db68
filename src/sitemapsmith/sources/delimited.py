"""CSV, TSV and plain lists of URLs."""

import csv
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.core.dates import readings
from sitemapsmith.core.notes import Action, Note
from sitemapsmith.core.options import Options
from sitemapsmith.sources.header import (
    SAMPLE_ROWS,
    Header,
    find_header,
    looks_like_url,
    no_header,
)
from sitemapsmith.sources.text import MAX_LINE_CHARACTERS

Blocks = Iterator[tuple[int, str]]
_SEPARATORS = "\t,;|"


def delimited_batches(
    blocks: Blocks, file: str, is_table: bool, options: Options
) -> Iterator[Batch]:
    """`is_table` says that the file's name promises columns."""
    _, text = next(blocks, (1, ""))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = text.split("\n", SAMPLE_ROWS)[:-1]
    samples = {mark: [_cells(line, mark) for line in lines] for mark in _SEPARATORS}
    headers = {mark: find_header(rows, options.columns) for mark, rows in samples.items()}
    found = [(len(h[1].used), len(h[1].names), mark, *h) for mark, h in headers.items() if h]
    if found:
        _, width, separator, index, header = max(found, key=lambda option: option[:2])
        header.verify(f"{file}:{index + 1}", options.columns)
        yield Batch(file, hints=header.hints(file))
        blocks = chain([(index + 2, text.split("\n", index + 1)[-1])], blocks)
        if width > 1:
            yield from _Table(file, header, separator).batches(blocks)
            return
    else:
        for rows in samples.values():
            if _has_columns([row for row in rows if any(row)], is_table):
                raise no_header(file, rows)
        title = re.match(r"(?i)\s*([^\n/.]+)\n\s*\"?(?:/|https?:)", text)
        if title:
            line = text.count("\n", 0, title.start(1)) + 1
            yield Batch(
                file, notes=[Note("bad-row", Action.SKIPPED, "a title", file, line, title[1])]
            )
            text = text.replace(title[1], "", 1)
        blocks = chain([(1, text)], blocks)
    for first_line, text in blocks:
        yield Batch(file, _list_rows(first_line, text, is_table))


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _has_columns(rows: list[list[str]], is_table: bool) -> bool:
    """A URL may hold a comma, so a few lines with one prove nothing."""
    wide = [row for row in rows if sum(map(bool, row)) > 1]
    if len(wide) * 2 <= len(rows):
        return False
    is_dated = all(any(map(readings, row[1:])) for row in wide)
    return is_table or is_dated or not any(looks_like_url(row[0]) for row in wide[:1])


def _lines(text: str) -> pl.Series:
    return pl.Series([text[:-1]]).str.split("\n").explode()


def _list_rows(first_line: int, text: str, is_table: bool) -> pl.DataFrame:
    rows = pl.DataFrame({"loc": _lines(text)}).with_row_index("line", first_line)
    if is_table:  # a spreadsheet saves the empty cells beside the URLs too
        rows = rows.with_columns(pl.col("loc").str.strip_chars_end(",;"))
    if '"' in text:
        quoted = pl.col("loc").str.extract(r'^\s*"(.*)"[\s,;]*$').str.replace_all('""', '"')
        rows = rows.with_columns(pl.coalesce(quoted, "loc"))
    return rows.filter(~pl.col("loc").str.contains(r'^[\s,;"]*$|^\s*#(?:\s|#|$)'))


class _Table:
    def __init__(self, file: str, header: Header, separator: str) -> None:
        self._file, self._header, self._separator = file, header, separator
        self._schema = {str(index): pl.String for index in range(len(header.names))}
        mark = re.escape(separator).replace("\\\t", "\t")
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        self._one_line_row = f"^{cell}(?:{mark}{cell})*$"

    def batches(self, blocks: Blocks) -> Iterator[Batch]:
        held: list[str] = []  # lines of a row whose quoted cell runs on into the next block
        line = 1
        for first_line, text in blocks:
            cells = None if held else self._read_quickly(first_line, text)
            if cells is not None:
                yield from self._header.batches(self._file, cells)
                continue
            lines = held + text.split("\n")[:-1]
            line = line if held else first_line
            done = yield from self._read_carefully(line, lines, is_last=False)
            line, held = line + done, lines[done:]
        yield from self._read_carefully(line, held, is_last=True)

    def _read_quickly(self, first_line: int, text: str) -> pl.DataFrame | None:
        """The block's cells, if each line is one well-formed row."""
        if not text or ('"' in text and not _lines(text).str.contains(self._one_line_row).all()):
            return None
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(
                text.encode(), has_header=False, separator=self._separator, schema=self._schema
            )
            if cells.height == text.count("\n"):
                return cells.with_row_index("line", first_line)
        return None

    def _read_carefully(
        self, first_line: int, lines: list[str], is_last: bool
    ) -> Generator[Batch, None, int]:
        """Row by row, so that a stray quote costs one row. Returns how many lines it used."""
        used, width = self._header.used, len(self._schema)
        rows, notes = [], []
        start = position = 0

        def feed() -> Iterator[str]:
            nonlocal position
            while position < len(lines):
                position += 1
                yield lines[position - 1] + "\n"

        def new_reader() -> Iterator[list[str]]:
            return csv.reader(feed(), delimiter=self._separator, skipinitialspace=True, strict=True)

        reader = new_reader()
        while (start := position) < len(lines):
            problem = None
            try:
                cells = next(reader)
                cells += [""] * (width - len(cells))
                if position - start > 1 and any("\n" in cells[index].strip() for index in used):
                    raise csv.Error
            except csv.Error:
                if position == len(lines) and not is_last:
                    break
                position, reader = start + 1, new_reader()
                cells = _cells(lines[start], self._separator)
                if len(cells) < width or lines[start].count('"') % 2:
                    problem = "a quote is never closed"
            if any(cell.strip() for cell in cells[width:]):
                problem = (
                    f"more cells than the header; put quotes round a value with '{self._separator}'"
                )
            if problem:
                line = first_line + start
                notes.append(
                    Note("bad-row", Action.LEFT_OUT, problem, self._file, line, lines[start][:300])
                )
            else:
                rows.append((first_line + start, *(cells[index] for index in used)))
        schema = {"line": pl.UInt32} | {str(index): pl.String for index in used}
        yield Batch(self._file, notes=notes)
        yield from self._header.batches(self._file, pl.DataFrame(rows, schema, orient="row"))
        return start
