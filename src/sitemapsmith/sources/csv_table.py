"""This module reads the rows of a CSV or TSV file below its header.

Every line is listed, merged or reported. `CsvTable` takes the file a block at a time, in one of two
ways:

1. Polars reads a block in which each line is one well-formed row of the usual width.
2. The `csv` module reads any other block row by row. Where quotes do not pair up, or two unpaired
   ones have swallowed the rows between them, the first line is read alone and reading goes on below
   it.

`_RowShape` learns from the first rows what is usual in the file: their width, whether cells are
quoted, and how URLs start. By that it judges each row of the second way. A row whose URL is sure to
be whole is kept with an issue, and any other damaged row is left out as `BAD_ROW`.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import polars as pl

from sitemapsmith.clean import dates
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action
from sitemapsmith.sources.columns import kind_of, looks_like_url, may_be_url
from sitemapsmith.sources.header import Header
from sitemapsmith.sources.rows import BAD_ROW, DOUBTFUL_ROW
from sitemapsmith.sources.text import MAX_LINE_CHARACTERS, Block
from sitemapsmith.text.messages import Message

_UrlTest = Callable[[str], bool]


_ENDS_IN_INCHES = re.compile(r'[^\W\d] ?[0-9.]+"')  # a word and a size, as in Monitor 27"
_UNUSUAL_IN_A_URL = re.compile(r"[A-Z]|[^\x00-\x7f]")
_MAY_HIDE_ROWS = Issue(
    DOUBTFUL_ROW, Message("a quoted cell has lines that look like rows; they are not listed")
)
_KEPT_ROW = BAD_ROW.with_action(Action.KEPT)
_UNCLOSED = Issue(BAD_ROW, Message("a quote is never closed"))
_LONE_QUOTE = Issue(
    DOUBTFUL_ROW, Message("a quote is not closed on its line, so it was taken as text")
)
_CUT_OFF = Issue(BAD_ROW, Message("the file is cut off in this row; export it again"))
_CUT_AFTER_URL = Issue(DOUBTFUL_ROW, Message("the file is cut off in this row, after its URL"))
_MAY_BE_CUT = Issue(
    _KEPT_ROW, Message("the file has no final line end, so this URL may be cut off")
)
_SHORT = Issue(_KEPT_ROW, Message("fewer cells than the other rows"))
_LONG = Issue(
    DOUBTFUL_ROW, Message("more cells than the other rows, so its URL may have been split")
)
_SHIFTED = Issue(BAD_ROW, Message("not as many cells as the other rows, and no URL in its place"))
_SECOND_HALF = Issue(BAD_ROW, Message("the rest of the row above, which a line end breaks"))


def lines_of(text: str) -> pl.Series:
    return pl.Series([text[:-1]]).str.split("\n").explode()


class CsvTable:
    def __init__(self, file: str, header: Header, separator: str, sample: Sequence[str]) -> None:
        """`sample` is the first rows, which show what is usual in this file."""
        self._file, self._header, self._separator = file, header, separator
        self._width, self._shape = len(header.names), _RowShape(file, header, separator, sample)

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
            if not held:
                line = first_line
            held = held + text.split("\n")[:-1]
            if not ends_abruptly:
                done = yield from self._read_carefully(line, held)
                line, held = line + done, held[done:]
        yield from self._read_carefully(line, held, is_last=True, ends_abruptly=ends_abruptly)

    def _read_quickly(self, first_line: int, text: str) -> pl.DataFrame | None:
        """Return the block's cells, if each line is blank or a sound row of the usual width."""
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
        usual, separator = self._shape.usual_width, re.escape(self._separator).replace("\\\t", "\t")
        cell = f'(?:"(?:[^"]|"")*"|[^"{separator}]*)'
        counts = f"{usual - 1}" if usual else f"0,{self._width - 1}"
        return lines_of(text).str.contains(f"^(?:{cell}(?:{separator}{cell}){{{counts}}})?$").all()

    def _quick_batches(self, cells: pl.DataFrame, first_line: int) -> Iterator[Batch]:
        @cache
        def filled() -> pl.Series:
            has_text = pl.exclude("line").str.contains(r"\S").fill_null(False)
            return cells.select(pl.any_horizontal(has_text)).to_series()

        return self._header.batches(self._file, cells, lambda line: filled()[line - first_line])

    def _read_carefully(
        self, first_line: int, lines: list[str], is_last: bool = False, ends_abruptly: bool = False
    ) -> Generator[Batch, None, int]:
        """Read row by row, so that an unpaired quote costs one row at most.

        Return how many lines were used. The rest are a row that goes on in the next block.
        """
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
                row = _CsvRow(next(reader))
                own_lines = lines[start:position]
                if len(own_lines) > 1 and self._shape.has_swallowed_rows(row, own_lines):
                    raise csv.Error
                if len(own_lines) > 1 and self._shape.may_hide_rows(row, own_lines):
                    row = row._replace(issue=_MAY_HIDE_ROWS)
            except csv.Error as error:
                if "field limit" in str(error):
                    cause = Message(
                        "a quoted cell is over {limit} MB", limit=MAX_LINE_CHARACTERS >> 20
                    )
                    where = f"{self._file}:{first_line + start}"
                    raise UsageError(
                        Message(
                            "{where}: {cause}. Close its quote, or shorten it.",
                            where=where,
                            cause=cause,
                        )
                    ) from None
                if position == len(lines) and not is_last:
                    break
                position, reader = start + 1, new_reader()
                row = self._shape.alone(lines[start])
            if not any(map(str.strip, row.cells)) and not row.issue:
                continue
            text = "\n".join(lines[start:position])
            is_cut = ends_abruptly and position == len(lines)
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


class _CsvRow(NamedTuple):
    cells: list[str]
    issue: Issue | None = None


def cells_of(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


class _RowShape:
    """This knows what a table's rows usually look like, and judges one that differs."""

    def __init__(self, file: str, header: Header, separator: str, sample: Sequence[str]) -> None:
        """`sample` is the first rows below the header, as they were written."""
        self._file, self._header, self._separator = file, header, separator
        self._width, self._url_columns = len(header.names), header.url_columns
        self._one_line_columns = header.one_line_columns
        rows: list[list[str]] = []
        quoted_rows, opening_quote = 0, re.compile(f'(?:^|[{separator}]) *"')
        for text in sample:
            with suppress(csv.Error):  # it may hold an unpaired quote
                reader = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
                rows += filter(any, reader)
                if opening_quote.search(text):
                    quoted_rows += 1
        # Two unpaired quotes can look like one quoted cell, but hardly like several.
        self._quotes_cells = quoted_rows > 1
        widths = Counter(map(len, rows)).most_common(1)
        self.usual_width = widths[0][0] if widths and widths[0][1] * 2 > len(rows) else None
        # Where every URL starts plainly, a text such as S/M is none.
        urls = [row[i] for row in rows for i in self._url_columns if i < len(row)]
        starts = set(map(looks_like_url, filter(may_be_url, urls)))
        self._is_url = looks_like_url if starts == {True} else may_be_url
        self._mostly_has_urls = sum(map(self._has_url, rows)) * 2 > len(rows)
        self._refuse_shifted_header(rows)

    def has_swallowed_rows(self, row: _CsvRow, lines: list[str]) -> bool:
        """Tell whether two unpaired quotes, and not one cell's, hold these lines together."""
        values = (row.cells[index] for index in self._one_line_columns if index < len(row.cells))
        if any("\n" in value.strip() for value in values):
            return True
        if self._quotes_cells:
            return False
        return _ENDS_IN_INCHES.search(lines[-1]) is not None and all(self._are_rows(row, lines))

    def may_hide_rows(self, row: _CsvRow, lines: list[str]) -> bool:
        """Tell whether the lines of a row that is taken as one also look like rows themselves."""
        first, *inner, last = self._are_rows(row, lines)
        return first and last and (not inner or any(inner))

    def _are_rows(self, row: _CsvRow, lines: list[str]) -> list[bool]:
        """Tell whether each line would be a row, if the quotes that hold them were text."""
        if sum(line.count('"') for line in lines) > 2:
            return [False, False]  # a program has quoted this row
        # A bare name such as `about` looks like any word.
        is_url = None if self._has_url(row.cells) else _is_name
        readings = (self._readings(line) for line in lines if line.strip())
        return [any(self._is_like_a_row(cells, is_url) for cells in ways) for ways in readings]

    def _is_like_a_row(self, cells: list[str], is_url: _UrlTest | None = None) -> bool:
        return len(cells) in (self.usual_width, self._width) and self._has_url(cells, is_url)

    def _readings(self, line: str) -> list[list[str]]:
        """Split a line twice: by all its quotes, and by only those that enclose a cell."""
        plain = (re.sub('^ *"(.*)"$', r"\1", cell) for cell in line.split(self._separator))
        return [cells_of(line, self._separator), list(plain)]

    def alone(self, line: str) -> _CsvRow:
        """A line whose quotes do not pair up is a row if its URL is clear all the same."""
        readings = self._readings(line)
        for cells in readings if line.count('"') % 2 == 0 else reversed(readings):
            urls = (cells[index] for index in self._url_columns if index < len(cells))
            is_url = None if self._mostly_has_urls else _is_name
            if self._is_like_a_row(cells, is_url) and not any('"' in url for url in urls):
                return _CsvRow(cells, _LONE_QUOTE if line.count('"') % 2 else None)
        if len(readings[0]) == self._width and line.count('"') % 2 == 0:
            return _CsvRow(readings[0])
        return _CsvRow(readings[0], _UNCLOSED)

    def judged(self, row: _CsvRow, text: str, ends_abruptly: bool, above: Issue | None) -> _CsvRow:
        """Return the row with its issue, if it has one, and without any cells that are in doubt.

        `text` is the row as it was written, and `above` is the issue on the row before it.
        """
        cells, usual = row.cells, self.usual_width
        if row.issue:
            return row
        lacks_url = self._mostly_has_urls and not self._has_url(cells)
        if above in (_SHORT, _UNCLOSED) and lacks_url:
            return _CsvRow(cells, _SECOND_HALF)
        if any(cell.strip() for cell in cells[self._width :]):
            message = Message(
                "more cells than the header; put quotes round a value with '{separator}'",
                separator=self._separator,
            )
            whole = self._with_prose_joined(text) or self._with_only_its_url(cells)
            return _CsvRow(whole or cells, Issue(DOUBTFUL_ROW if whole else BAD_ROW, message))
        ends_in_url = len(cells) - 1 in self._url_columns
        if ends_abruptly and len(cells) < self._width:
            is_url_cut = ends_in_url or len(cells) <= self._url_columns[0]
            if is_url_cut and not self._has_url(cells[:-1]):
                return _CsvRow(cells, _CUT_OFF)
            return _CsvRow(cells[:-1], _CUT_AFTER_URL)
        if ends_abruptly and ends_in_url and cells[-1]:
            return _CsvRow(cells, _MAY_BE_CUT)
        if len(cells) == (usual or min(len(cells), self._width)):
            return row
        if lacks_url:
            return _CsvRow(cells, _SHIFTED)
        if usual and len(cells) < usual:
            return _CsvRow(cells, _SHORT)
        # A piece of the URL in a column that is used would be reported as a faulty value.
        after = self._url_columns[-1] + 1
        may_be_split = after not in self._header.used and any(cells[after : after + 1])
        return _CsvRow(cells, _LONG if may_be_split and len(cells) > self._width else None)

    def _with_prose_joined(self, text: str) -> list[str] | None:
        """A separator with a space after it is part of a sentence, if that makes the row fit."""
        spaced = f"{self._separator} "
        cells = cells_of(text.replace("\n", " ").replace(spaced, "\0"), self._separator)
        if len(cells) != self._width or any("\0" in cells[i] for i in self._url_columns):
            return None
        return [cell.replace("\0", spaced) for cell in cells] if self._has_url(cells) else None

    def _with_only_its_url(self, cells: list[str]) -> list[str] | None:
        """Return the row without the cells that may have shifted, if its URL is surely whole."""
        at, surplus = self._url_columns[0], len(cells) - self._width
        if len(self._url_columns) > 1:
            return None
        if looks_like_url(cells[at + surplus]) and not any(
            map(may_be_url, cells[at : at + surplus])
        ):
            unsure, cells = range(at), [""] * at + cells[at + surplus :]
        elif self._is_url(cells[at]) and not _may_go_on(cells[at], cells[at + 1]):
            unsure, cells = range(at + 1, self._width), cells[: at + 1]
        else:
            return None
        # Such a column may be the one that rules the page out.
        deciding = (index for key, index in self._header.fields.items() if kind_of(key))
        return None if any(index in unsure for index in deciding) else cells

    def _refuse_shifted_header(self, rows: list[list[str]]) -> None:
        holds_urls = sum(any(map(looks_like_url, row)) for row in rows) * 2 > len(rows)
        if holds_urls and not self._mostly_has_urls and self.usual_width not in (None, self._width):
            raise UsageError(
                Message(
                    "{file}: the header has {width} cells and the rows have {usual_width}, so the "
                    "URLs are not under their name. Correct the header.",
                    file=self._file,
                    width=self._width,
                    usual_width=self.usual_width,
                )
            )

    def _has_url(self, cells: Sequence[str], is_url: _UrlTest | None = None) -> bool:
        urls = (cells[index] for index in self._url_columns if index < len(cells))
        return any(map(is_url or self._is_url, urls))


def _is_name(cell: str) -> bool:
    return len(cell.split()) == 1


def _may_go_on(url: str, cell: str) -> bool:
    """Tell whether the cell could be the rest of the URL, which a separator has split."""
    if not cell or " " in cell.strip() or (dates.readings(cell) and not cell.isdigit()):
        return False
    return bool(_UNUSUAL_IN_A_URL.search(url)) or not _UNUSUAL_IN_A_URL.search(cell)
