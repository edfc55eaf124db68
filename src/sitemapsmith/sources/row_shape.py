"""What a table's rows usually look like, and what follows for one that does not."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sitemapsmith.clean import dates
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action
from sitemapsmith.sources.columns import kind_of, looks_like_url, may_be_url
from sitemapsmith.sources.header import Header
from sitemapsmith.sources.rows import BAD_ROW, DOUBTFUL_ROW

UrlTest = Callable[[str], bool]


_ENDS_IN_INCHES = re.compile(r'[^\W\d] ?[0-9.]+"')  # a word and a size, as in Monitor 27"
_UNUSUAL_IN_A_URL = re.compile(r"[A-Z]|[^\x00-\x7f]")
MAY_HIDE_ROWS = Issue(
    DOUBTFUL_ROW, "a quoted cell has lines that look like rows; they are not listed"
)
_KEPT_ROW = BAD_ROW.with_action(Action.KEPT)
_UNCLOSED = Issue(BAD_ROW, "a quote is never closed")
_STRAY_QUOTE = Issue(DOUBTFUL_ROW, "a quote is not closed on its line, so it was taken as text")
_CUT_OFF = Issue(BAD_ROW, "the file is cut off in this row; export it again")
_CUT_AFTER_URL = Issue(DOUBTFUL_ROW, "the file is cut off in this row, after its URL")
_MAY_BE_CUT = Issue(_KEPT_ROW, "the file has no final line end, so this URL may be cut off")
_SHORT = Issue(_KEPT_ROW, "fewer cells than the other rows")
_LONG = Issue(DOUBTFUL_ROW, "more cells than the other rows, so its URL may have been split")
_SHIFTED = Issue(BAD_ROW, "not as many cells as the other rows, and no URL in its place")
_SECOND_HALF = Issue(BAD_ROW, "the rest of the row above, which a line end breaks")


class Row(NamedTuple):
    cells: list[str]
    issue: Issue | None = None


def cells_of(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


class RowShape:
    def __init__(self, file: str, header: Header, separator: str, sample: Sequence[str]) -> None:
        """`sample` is the first rows below the header, as they were written."""
        self._file, self._header, self._separator = file, header, separator
        self._width, self._url_columns = len(header.names), header.url_columns
        self._one_line_columns = header.one_line_columns
        rows: list[list[str]] = []
        quoted_rows, opening_quote = 0, re.compile(f'(?:^|[{separator}]) *"')
        for text in sample:
            with suppress(csv.Error):  # it may hold a stray quote
                reader = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
                rows += filter(any, reader)
                if opening_quote.search(text):
                    quoted_rows += 1
        # Two stray quotes can look like one quoted cell, but hardly like several.
        self._quotes_cells = quoted_rows > 1
        widths = Counter(map(len, rows)).most_common(1)
        self.usual_width = widths[0][0] if widths and widths[0][1] * 2 > len(rows) else None
        # Where every URL starts plainly, a text such as S/M is none.
        urls = [row[i] for row in rows for i in self._url_columns if i < len(row)]
        starts = set(map(looks_like_url, filter(may_be_url, urls)))
        self._is_url = looks_like_url if starts == {True} else may_be_url
        self._mostly_has_urls = sum(map(self._has_url, rows)) * 2 > len(rows)
        self._refuse_shifted_header(rows)

    def has_swallowed_rows(self, row: Row, lines: list[str]) -> bool:
        """Whether two stray quotes, and not those of one cell, hold these lines together."""
        values = (row.cells[index] for index in self._one_line_columns if index < len(row.cells))
        if any("\n" in value.strip() for value in values):
            return True
        if self._quotes_cells:
            return False
        return _ENDS_IN_INCHES.search(lines[-1]) is not None and all(self._are_rows(row, lines))

    def may_hide_rows(self, row: Row, lines: list[str]) -> bool:
        """For a row of several lines that is taken as one."""
        first, *inner, last = self._are_rows(row, lines)
        return first and last and (not inner or any(inner))

    def _are_rows(self, row: Row, lines: list[str]) -> list[bool]:
        """Whether each line would be a row, if the two quotes that hold them were text."""
        if sum(line.count('"') for line in lines) > 2:
            return [False, False]  # a program has quoted this row
        # A bare name such as `about` looks like any word.
        is_url = None if self._has_url(row.cells) else _is_name
        readings = (self._readings(line) for line in lines if line.strip())
        return [any(self._is_like_a_row(cells, is_url) for cells in ways) for ways in readings]

    def _is_like_a_row(self, cells: list[str], is_url: UrlTest | None = None) -> bool:
        return len(cells) in (self.usual_width, self._width) and self._has_url(cells, is_url)

    def _readings(self, line: str) -> list[list[str]]:
        """The line by itself: with its quotes, and with only those that enclose a cell."""
        plain = (re.sub('^ *"(.*)"$', r"\1", cell) for cell in line.split(self._separator))
        return [cells_of(line, self._separator), list(plain)]

    def alone(self, line: str) -> Row:
        """A line whose quotes do not pair up is a row if its URL is clear all the same."""
        readings = self._readings(line)
        for cells in readings if line.count('"') % 2 == 0 else reversed(readings):
            urls = (cells[index] for index in self._url_columns if index < len(cells))
            is_url = None if self._mostly_has_urls else _is_name
            if self._is_like_a_row(cells, is_url) and not any('"' in url for url in urls):
                return Row(cells, _STRAY_QUOTE if line.count('"') % 2 else None)
        if len(readings[0]) == self._width and line.count('"') % 2 == 0:
            return Row(readings[0])
        return Row(readings[0], _UNCLOSED)

    def judged(self, row: Row, text: str, ends_abruptly: bool, above: Issue | None) -> Row:
        """`text` is the row as it was written, and `above` the issue on the row before it."""
        cells, usual = row.cells, self.usual_width
        if row.issue:
            return row
        lacks_url = self._mostly_has_urls and not self._has_url(cells)
        if above in (_SHORT, _UNCLOSED) and lacks_url:
            return Row(cells, _SECOND_HALF)
        if any(cell.strip() for cell in cells[self._width :]):
            message = (
                f"more cells than the header; put quotes round a value with '{self._separator}'"
            )
            whole = self._with_prose_joined(text) or self._with_only_its_url(cells)
            return Row(whole or cells, Issue(DOUBTFUL_ROW if whole else BAD_ROW, message))
        ends_in_url = len(cells) - 1 in self._url_columns
        if ends_abruptly and len(cells) < self._width:
            is_url_cut = ends_in_url or len(cells) <= self._url_columns[0]
            if is_url_cut and not self._has_url(cells[:-1]):
                return Row(cells, _CUT_OFF)
            return Row(cells[:-1], _CUT_AFTER_URL)
        if ends_abruptly and ends_in_url and cells[-1]:
            return Row(cells, _MAY_BE_CUT)
        if len(cells) == (usual or min(len(cells), self._width)):
            return row
        if lacks_url:
            return Row(cells, _SHIFTED)
        if usual and len(cells) < usual:
            return Row(cells, _SHORT)
        # A piece of the URL in a column that is used would be reported as a faulty value.
        after = self._url_columns[-1] + 1
        may_be_split = after not in self._header.used and any(cells[after : after + 1])
        return Row(cells, _LONG if may_be_split and len(cells) > self._width else None)

    def _with_prose_joined(self, text: str) -> list[str] | None:
        """A separator with a space after it is part of a sentence, if that makes the row fit."""
        spaced = f"{self._separator} "
        cells = cells_of(text.replace("\n", " ").replace(spaced, "\0"), self._separator)
        if len(cells) != self._width or any("\0" in cells[i] for i in self._url_columns):
            return None
        return [cell.replace("\0", spaced) for cell in cells] if self._has_url(cells) else None

    def _with_only_its_url(self, cells: list[str]) -> list[str] | None:
        """The row without the cells that may have shifted, if its URL is sure to be whole."""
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
                f"{self._file}: the header has {self._width} cells and the rows have "
                f"{self.usual_width}, so the URLs are not under their name. Correct the header."
            )

    def _has_url(self, cells: Sequence[str], is_url: UrlTest | None = None) -> bool:
        urls = (cells[index] for index in self._url_columns if index < len(cells))
        return any(map(is_url or self._is_url, urls))


def _is_name(cell: str) -> bool:
    return len(cell.split()) == 1


def _may_go_on(url: str, cell: str) -> bool:
    """Whether the cell could be the rest of the URL, which a separator has split."""
    if not cell or " " in cell.strip() or (dates.readings(cell) and not cell.isdigit()):
        return False
    return bool(_UNUSUAL_IN_A_URL.search(url)) or not _UNUSUAL_IN_A_URL.search(cell)
