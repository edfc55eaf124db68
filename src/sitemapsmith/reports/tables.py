"""Writing tables as CSV and as workbooks, in which no cell runs as a formula."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import chain, count, islice
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from sitemapsmith.reports.cells import mapped, printable_texts
from sitemapsmith.text.display import FORMULA_STARTS, not_a_formula

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

EXCEL_ROWS = 1_048_576
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel garbles the Hangul of a CSV file
_POINTS_A_LINE = 16
_MAY_BE_A_FORMULA = f"^(?:{'|'.join(map(re.escape, FORMULA_STARTS))})"


class Column(NamedTuple):
    heading: str
    width: int = 12
    wraps: bool = False


class Sheet(NamedTuple):
    name: str
    columns: Mapping[str, Column]  # by their names in the frames
    frames: Iterable[pl.DataFrame]
    lead: Sequence[str] = ()  # lines above the table; the first is a title


def csv_text(names: Sequence[str], frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + ",".join(names) + "\r\n"
    yield from (csv_rows(frame[list(names)]) for frame in frames)


def csv_rows(rows: pl.DataFrame) -> str:
    texts = map(printable_texts, rows.select(pl.col(pl.String)))
    rows = rows.with_columns(mapped(text, not_a_formula, _MAY_BE_A_FORMULA) for text in texts)
    return rows.write_csv(include_header=False, line_terminator="\r\n", quote_style="non_numeric")


def workbook(sheets: Iterable[Sheet]) -> bytes:
    """A table with more rows than Excel allows goes on in further sheets."""
    from xlsxwriter import Workbook

    data = BytesIO()
    with Workbook(data, {"constant_memory": True}) as book:
        for sheet in sheets:
            rows = chain.from_iterable(_rows(frame[list(sheet.columns)]) for frame in sheet.frames)
            for number in count(1):
                _fill(book, sheet, sheet.name if number == 1 else f"{sheet.name} {number}", rows)
                if (following := next(rows, None)) is None:
                    break
                rows = chain([following], rows)
    return data.getvalue()


def write_text(sheet: "Worksheet", row: int, column: int, text: str, style: object = None) -> None:
    # XlsxWriter copies a text of this form into the file as markup.
    is_taken_for_markup = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, f"{text} " if is_taken_for_markup else text, style)


def _rows(frame: pl.DataFrame) -> Iterator[tuple[str | int | None, ...]]:
    return frame.with_columns(map(printable_texts, frame.select(pl.col(pl.String)))).iter_rows()


def _width(text: str) -> int:
    return sum(1 if letter.isascii() else 2 for letter in text)


def _fill(
    book: "Workbook", table: Sheet, name: str, rows: Iterator[tuple[str | int | None, ...]]
) -> None:
    sheet, columns = book.add_worksheet(name), list(table.columns.values())
    heading = book.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
    on_top = {"valign": "top", "align": "left"}
    wrapped, plain = book.add_format(on_top | {"text_wrap": True}), book.add_format(on_top)
    title = book.add_format({"bold": True, "font_size": 14})
    for number, line in enumerate(table.lead):
        write_text(sheet, number, 0, line, None if number else title)
    top = last = len(table.lead) + 1 if table.lead else 0
    for number, column in enumerate(columns):
        sheet.set_column(number, number, column.width, wrapped if column.wraps else plain)
        write_text(sheet, top, number, column.heading, heading)
    wrapping = [number for number, column in enumerate(columns) if column.wraps]
    for last, row in enumerate(islice(rows, EXCEL_ROWS - top - 1), top + 1):
        if wrapping:  # LibreOffice does not fit a row to its text
            lines = max(_width(str(row[n] or "")) // (columns[n].width - 4) + 1 for n in wrapping)
            sheet.set_row(last, _POINTS_A_LINE * lines)
        for number, cell in enumerate(row):
            if isinstance(cell, str):
                write_text(sheet, last, number, cell)
            elif cell is not None:
                sheet.write_number(last, number, cell)
    sheet.autofilter(top, 0, last, len(columns) - 1)
    if not table.lead:
        sheet.freeze_panes(1, 0)
    sheet.repeat_rows(top)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
