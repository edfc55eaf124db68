"""Writing the sheet of `match` as CSV or as a workbook."""

import csv
from collections.abc import Iterator
from io import BytesIO, StringIO

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.results import Matches
from sitemapsmith.model.sheet import DOUBTFUL, EVIDENCE, MEMORY, SHEET_COLUMNS
from sitemapsmith.reports.tables import BYTE_ORDER_MARK, EXCEL_ROWS, write_text
from sitemapsmith.text.display import not_a_formula, printable
from sitemapsmith.text.encoding import readable_url
from sitemapsmith.text.messages import Message

Cell = str | float

_URL_WIDTH, _EVIDENCE_WIDTH, _OTHER_WIDTH = 55, 80, 14


def sheet_text(found: Matches) -> str:
    text = StringIO()
    rows = ([not_a_formula(c) if isinstance(c, str) else c for c in row] for row in _cells(found))
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _as_csv(found: Matches) -> bytes:
    return (BYTE_ORDER_MARK + sheet_text(found)).encode()


def _as_workbook(found: Matches) -> bytes:
    from xlsxwriter import Workbook

    if len(found.rows) >= EXCEL_ROWS:
        raise UsageError(
            Message("A workbook holds under {limit} rows. End --output in .csv.", limit=EXCEL_ROWS)
        )
    data = BytesIO()
    with Workbook(data, {"constant_memory": True}) as book:
        sheet, rows = book.add_worksheet("Translations"), _cells(found)
        names, bold = next(rows), book.add_format({"bold": True})
        for number, name in enumerate(names):
            is_wide = name in found.languages or name == DOUBTFUL
            width = _EVIDENCE_WIDTH if name == EVIDENCE else _URL_WIDTH if is_wide else _OTHER_WIDTH
            sheet.set_column(number, number, width, options={"hidden": name == MEMORY})
            write_text(sheet, 0, number, str(name), bold)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write_number(number, column, cell)
                elif cell:
                    write_text(sheet, number, column, cell)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(found.rows), len(names) - 1)
        # An empty cell would show the URL beside it, so the missing translations are coloured.
        missing = {"type": "blanks", "format": book.add_format({"bg_color": "#FFF2CC"})}
        sheet.conditional_format(1, 0, len(found.rows), len(found.languages) - 1, missing)
    return data.getvalue()


SHEET_FORMATS = {".csv": _as_csv, ".xlsx": _as_workbook}


def _cells(found: Matches) -> Iterator[list[Cell]]:
    others = list(dict.fromkeys(name for row in found.rows for name in row.other_cells))
    yield [*found.languages, *SHEET_COLUMNS, *others]
    for row in found.rows:
        yield [
            *(readable_url(row.pages.get(code, "")) for code in found.languages),
            row.basis or "",
            row.confidence or "",
            printable(row.evidence),
            " ".join(row.untranslated),
            " ".join(map(readable_url, row.doubtful)),
            " ".join(row.memory),
            *(
                "\n".join(map(printable, row.other_cells.get(name, "").split("\n")))
                for name in others
            ),
        ]
