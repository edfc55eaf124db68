"""The rows of a CSV or TSV file below its header. Every line is listed, merged or reported."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.batch import NESTED_FIELDS, Batch
from sitemapsmith.core.errors import UsageError
from sitemapsmith.core.notes import Action, Note, Remark
from sitemapsmith.sources.header import Header, looks_like_url, may_be_url
from sitemapsmith.sources.text import Block


def _remark(action: Action, message: str) -> Remark:
    return Remark("bad-row", action, message)


_UNCLOSED = _remark(Action.LEFT_OUT, "a quote is never closed")
_STRAY_QUOTE = _remark(Action.WARNING, "a quote is not closed on its line, so it was taken as text")
_CUT_OFF = _remark(Action.LEFT_OUT, "the file is cut off in this row; export it again")
_CUT_AFTER_URL = _remark(Action.WARNING, "the file is cut off in this row, after its URL")
_MAY_BE_CUT = _remark(Action.KEPT, "the file has no final line end, so this URL may be cut off")
_SHORT = _remark(Action.KEPT, "fewer cells than the other rows")
_LONG = _remark(Action.WARNING, "more cells than the other rows, so its URL may have been split")
_SHIFTED = _remark(Action.LEFT_OUT, "not as many cells as the other rows, and no URL in its place")
_SECOND_HALF = _remark(Action.LEFT_OUT, "the rest of the row above, which a line end breaks")


class _Row(NamedTuple):
    cells: list[str]
    remark: Remark | None = None


def cells_of(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def lines_of(text: str) -> pl.Series:
    return pl.Series([text[:-1]]).str.split("\n").explode()


class Table:
    def __init__(self, file: str, header: Header, separator: str, sample: Sequence[str]) -> None:
        """`sample` is the first lines, which show what is usual in this file."""
        self._file, self._header, self._separator = file, header, separator
        self._width, self._url_columns = len(header.names), header.url_columns
        self._one_line_columns = [
            index for index in header.used if index not in map(header.fields.get, NESTED_FIELDS)
        ]
        rows = []
        with suppress(csv.Error):  # the sample may end inside a cell, or hold a stray quote
            for row in csv.reader(sample, delimiter=separator, skipinitialspace=True, strict=True):
                rows += [row] * any(row)
        widths = Counter(map(len, rows)).most_common(1)
        self._usual_width = widths[0][0] if widths and widths[0][1] * 2 > len(rows) else None
        # Where every URL starts plainly, a text such as S/M is none.
        urls = [row[i] for row in rows for i in self._url_columns if i < len(row)]
        starts = set(map(looks_like_url, filter(may_be_url, urls)))
        self._is_url = looks_like_url if starts == {True} else may_be_url
        self._mostly_has_urls = sum(map(self._has_url, rows)) * 2 > len(rows)
        self._refuse_shifted_header(rows)

    def batches(self, blocks: Iterator[Block]) -> Iterator[Batch]:
        held: list[str] = []  # lines of a row whose quoted cell runs on into the next block
        line, ends_abruptly = 1, False
        for first_line, text, ends_abruptly in blocks:
            # The last line of a file that may be cut off needs care, but not its whole block.
            end = text.rfind("\n", 0, -1) + 1 if ends_abruptly else len(text)
            cells = None if held else self._read_quickly(first_line, text[:end])
            if cells is not None:
                yield from self._quick_batches(cells, first_line)
                line, held = first_line + cells.height, text[end:].split("\n")[:-1]
                continue
            line, held = line if held else first_line, held + text.split("\n")[:-1]
            if not ends_abruptly:
                done = yield from self._read_carefully(line, held)
                line, held = line + done, held[done:]
        yield from self._read_carefully(line, held, is_last=True, ends_abruptly=ends_abruptly)

    def _refuse_shifted_header(self, rows: list[list[str]]) -> None:
        holds_urls = sum(any(map(may_be_url, row)) for row in rows) * 2 > len(rows)
        if (
            holds_urls
            and not self._mostly_has_urls
            and self._usual_width not in (None, self._width)
        ):
            raise UsageError(
                f"{self._file}: the header has {self._width} cells and the rows have "
                f"{self._usual_width}, so the URLs are not under their name. Correct the header."
            )

    def _has_url(self, cells: Sequence[str]) -> bool:
        return any(self._is_url(cells[index]) for index in self._url_columns if index < len(cells))

    def _read_quickly(self, first_line: int, text: str) -> pl.DataFrame | None:
        """The block's cells, if each line is one well-formed row of the usual width, or blank."""
        if not text or not self._is_regular(text):
            return None
        schema = {str(index): pl.String for index in range(self._width)}
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(
                text.encode(), has_header=False, separator=self._separator, schema=schema
            )
            if cells.height == text.count("\n"):
                return cells.with_row_index("line", first_line)
        return None

    def _is_regular(self, text: str) -> bool:
        usual, mark = self._usual_width, re.escape(self._separator).replace("\\\t", "\t")
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        counts = f"{usual - 1}" if usual else f"0,{self._width - 1}"
        # Polars refuses a long row, so if the total is right then no row is short.
        is_plain = usual == self._width and '"' not in text
        if is_plain and text.count(self._separator) == text.count("\n") * (self._width - 1):
            return True
        return lines_of(text).str.contains(f"^(?:{cell}(?:{mark}{cell}){{{counts}}})?$").all()

    def _quick_batches(self, cells: pl.DataFrame, first_line: int) -> Iterator[Batch]:
        @cache
        def filled() -> pl.Series:
            has_text = pl.exclude("line").str.contains(r"\S").fill_null(False)
            return cells.select(pl.any_horizontal(has_text)).to_series()

        return self._header.batches(self._file, cells, lambda line: filled()[line - first_line])

    def _read_carefully(
        self, first_line: int, lines: list[str], is_last: bool = False, ends_abruptly: bool = False
    ) -> Generator[Batch, None, int]:
        """Row by row, so that a stray quote costs one row at most. Returns the lines it used."""
        used, rows, notes = self._header.used, [], []
        start = position = 0
        remark = None

        def feed() -> Iterator[str]:
            nonlocal position
            while position < len(lines):
                position += 1
                yield lines[position - 1] + "\n"

        def new_reader() -> Iterator[list[str]]:
            return csv.reader(feed(), delimiter=self._separator, skipinitialspace=True, strict=True)

        reader = new_reader()
        while (start := position) < len(lines):
            try:
                row = _Row(next(reader))
                if position - start > 1 and self._has_swallowed_rows(row, lines[start:position]):
                    raise csv.Error
            except csv.Error:
                if position == len(lines) and not is_last:
                    break
                position, reader = start + 1, new_reader()
                row = self._alone(lines[start])
            if not any(map(str.strip, row.cells)) and not row.remark:
                continue
            if remark == _SHORT and self._mostly_has_urls and not self._has_url(row.cells):
                row = _Row(row.cells, _SECOND_HALF)
            cells, remark = self._judged(row, ends_abruptly and position == len(lines))
            if remark:
                notes.append(Note(*remark, self._file, first_line + start, lines[start][:300]))
            if not remark or remark.action != Action.LEFT_OUT:
                cells += [""] * (self._width - len(cells))
                rows.append((first_line + start, *(cells[index] for index in used)))
        left_out = sum(note.action == Action.LEFT_OUT for note in notes)
        yield Batch(self._file, notes=notes, rows_left_out=left_out)
        schema = {"line": pl.UInt32} | {str(index): pl.String for index in used}
        frame = pl.DataFrame(rows, schema, orient="row")
        yield from self._header.batches(self._file, frame, lambda line: True)
        return start

    def _has_swallowed_rows(self, row: _Row, lines: list[str]) -> bool:
        """A true cell of several lines leaves at most one line that reads as a row."""
        values = (row.cells[index] for index in self._one_line_columns if index < len(row.cells))
        if any("\n" in value.strip() for value in values):
            return True
        like_rows = (any(map(self._is_like_a_row, self._readings(line))) for line in lines)
        return sum(like_rows) > 1

    def _is_like_a_row(self, cells: list[str]) -> bool:
        return len(cells) in (self._usual_width, self._width) and self._has_url(cells)

    def _readings(self, line: str) -> list[list[str]]:
        """The line by itself: with its quotes, and with only those that enclose a cell."""
        plain = (re.sub('^ *"(.*)"$', r"\1", cell) for cell in line.split(self._separator))
        return [cells_of(line, self._separator), list(plain)]

    def _alone(self, line: str) -> _Row:
        """A line whose quotes do not pair up is a row if its URL is clear all the same."""
        readings = self._readings(line)
        for cells in readings if line.count('"') % 2 == 0 else reversed(readings):
            urls = (cells[index] for index in self._url_columns if index < len(cells))
            if self._is_like_a_row(cells) and not any('"' in url for url in urls):
                return _Row(cells, _STRAY_QUOTE if line.count('"') % 2 else None)
        if len(readings[0]) == self._width and line.count('"') % 2 == 0:
            return _Row(readings[0])
        return _Row(readings[0], _UNCLOSED)

    def _judged(self, row: _Row, ends_abruptly: bool) -> _Row:
        cells, usual = row.cells, self._usual_width
        if row.remark:
            return row
        if any(cell.strip() for cell in cells[self._width :]):
            advice = f"put quotes round a value with '{self._separator}'"
            return _Row(cells, _remark(Action.LEFT_OUT, f"more cells than the header; {advice}"))
        ends_in_url = len(cells) - 1 in self._url_columns
        if ends_abruptly and len(cells) < self._width:
            if not self._has_url(cells[:-1]) and (
                ends_in_url or len(cells) <= self._url_columns[0]
            ):
                return _Row(cells, _CUT_OFF)
            return _Row(cells[:-1], _CUT_AFTER_URL)
        if ends_abruptly and ends_in_url and cells[-1]:
            return _Row(cells, _MAY_BE_CUT)
        if len(cells) == (usual or min(len(cells), self._width)):
            return row
        if self._mostly_has_urls and not self._has_url(cells):
            return _Row(cells, _SHIFTED)
        if usual and len(cells) < usual:
            return _Row(cells, _SHORT)
        # A piece of the URL in a column that is used would be reported as a faulty value.
        after = self._url_columns[-1] + 1
        may_be_split = after not in self._header.used and any(cells[after : after + 1])
        return _Row(cells, _LONG if may_be_split and len(cells) > self._width else None)
