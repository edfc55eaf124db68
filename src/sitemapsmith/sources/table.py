"""The rows of a CSV or TSV file below its header. Every line is listed, merged or reported."""

import csv
import re
from collections.abc import Generator, Iterator, Sequence
from functools import cache

import polars as pl

from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.sources.header import Header
from sitemapsmith.sources.row_shape import MAY_HIDE_ROWS, Row, RowShape
from sitemapsmith.sources.rows import BAD_ROW
from sitemapsmith.sources.text import MAX_LINE_CHARACTERS, Block


def lines_of(text: str) -> pl.Series:
    return pl.Series([text[:-1]]).str.split("\n").explode()


class CsvTable:
    def __init__(self, file: str, header: Header, separator: str, sample: Sequence[str]) -> None:
        """`sample` is the first rows, which show what is usual in this file."""
        self._file, self._header, self._separator = file, header, separator
        self._width, self._shape = len(header.names), RowShape(file, header, separator, sample)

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

    def _read_quickly(self, first_line: int, text: str) -> pl.DataFrame | None:
        """The block's cells, if each line is one well-formed row of the usual width, or blank."""
        has_quotes = '"' in text
        if not text or (has_quotes and not self._is_regular(text)):
            return None
        schema = {str(index): pl.String for index in range(self._width)}
        try:
            data = text.encode()
            cells = pl.read_csv(data, has_header=False, separator=self._separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        if cells.height != text.count("\n"):
            return None
        if has_quotes or self._has_full_rows(text, cells) or self._is_regular(text):
            return cells.with_row_index("line", first_line)
        return None

    def _has_full_rows(self, text: str, cells: pl.DataFrame) -> bool:
        """Polars refuses a long row, so if the total is right then no row is short."""
        return self._shape.usual_width == self._width and (
            not cells.to_series(-1).has_nulls()
            or text.count(self._separator) == cells.height * (self._width - 1)
        )

    def _is_regular(self, text: str) -> bool:
        usual, mark = self._shape.usual_width, re.escape(self._separator).replace("\\\t", "\t")
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        counts = f"{usual - 1}" if usual else f"0,{self._width - 1}"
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
        used, rows, issues = self._header.used, [], []
        start = position = 0
        issue = None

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
                row = Row(next(reader))
                own_lines = lines[start:position]
                if len(own_lines) > 1 and self._shape.has_swallowed_rows(row, own_lines):
                    raise csv.Error
                if len(own_lines) > 1 and self._shape.may_hide_rows(row, own_lines):
                    row = row._replace(issue=MAY_HIDE_ROWS)
            except csv.Error as error:
                if "field limit" in str(error):
                    cause = f"a quoted cell is over {MAX_LINE_CHARACTERS >> 20} MB"
                    where = f"{self._file}:{first_line + start}"
                    raise UsageError(f"{where}: {cause}. Close its quote, or shorten it.") from None
                if position == len(lines) and not is_last:
                    break
                position, reader = start + 1, new_reader()
                row = self._shape.alone(lines[start])
            if not any(map(str.strip, row.cells)) and not row.issue:
                continue
            text, is_cut = (
                "\n".join(lines[start:position]),
                ends_abruptly and position == len(lines),
            )
            cells, issue = self._shape.judged(row, text, is_cut, issue)
            if issue:
                issues.append(issue.at(self._file, first_line + start, lines[start][:300]))
            if not issue or issue.rule != BAD_ROW:
                cells += [""] * (self._width - len(cells))
                rows.append((first_line + start, *(cells[index] for index in used)))
        left_out = sum(issue.rule == BAD_ROW for issue in issues)
        yield Batch(self._file, issues=issues, rows_left_out=left_out)
        schema = {"line": pl.UInt32} | {str(index): pl.String for index in used}
        frame = pl.DataFrame(rows, schema, orient="row")
        yield from self._header.batches(self._file, frame, lambda line: True)
        return start
