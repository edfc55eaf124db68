"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sitemapsmith.bulk.batch import BATCH_ROWS, Batch
from sitemapsmith.core.errors import UsageError, did_you_mean
from sitemapsmith.core.options import Options
from sitemapsmith.sources.cells import cell_text, text_series
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, find_header, looks_like_url, no_header

MAX_INFLATED_BYTES = 4 << 30
# Loading links takes a second pass over a sheet, so it waits for a sign that there are any.
_LINK_TARGETS = re.compile(r"/worksheets/_rels/.*\.xml\.rels$")


def workbook_batches(path: Path, options: Options) -> Iterator[Batch]:
    try:
        has_links = is_zipfile(path) and any(map(_LINK_TARGETS.search, _member_names(path)))
        with CalamineWorkbook.from_path(path) as book:
            yield from _sheets(book, path, has_links, options)
    except (BadZipFile, CalamineError) as error:
        raise UsageError(
            f"{path} cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None


def _member_names(path: Path) -> list[str]:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_INFLATED_BYTES:
            raise UsageError(f"{path} inflates to over 4 GiB. Save it as CSV instead.")
        return archive.namelist()


def _sheets(
    book: CalamineWorkbook, path: Path, has_links: bool, options: Options
) -> Iterator[Batch]:
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if options.sheet:
        if options.sheet not in book.sheet_names:
            raise UsageError(
                f"{path} has no sheet '{options.sheet}'.{did_you_mean(options.sheet, names)} "
                f"The sheets: {', '.join(names)}."
            )
        names = [options.sheet]
    unread: dict[str, list[list[str]]] = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=has_links)
        rows: Iterator[list[Any]] = sheet.iter_rows() if sheet.height else iter(())
        first_rows = list(islice(rows, SAMPLE_ROWS))
        sample = [[cell_text(value) or "" for value in row] for row in first_rows]
        file = f"{path}[{name}]" if len(book.sheet_names) > 1 else str(path)
        found = find_header(sample, options.columns) or _plain_list(sample)
        if found is None:
            unread[file] = sample
            continue
        index, header = found
        header.verify(f"{file}:{index + 1}", options.columns)
        yield Batch(file, hints=header.hints(file))
        rows, line = chain(first_rows[index + 1 :], rows), index + 2
        if has_links:
            rows = _with_link_targets(rows, line - 1, sheet, header)
        while chunk := list(islice(rows, BATCH_ROWS)):
            cells = pl.DataFrame(
                {str(i): text_series([row[i] for row in chunk]) for i in header.used}
            )
            yield from header.batches(file, cells.with_row_index("line", line))
            line += len(chunk)
    for file, sample in unread.items():
        # A sheet of URLs with no header would be lost; a sheet of notes is no loss.
        has_urls = sum(any(map(looks_like_url, row)) for row in sample) * 2 > len(sample)
        if sample and (has_urls or len(unread) == len(names)):
            raise no_header(file, sample)
        if sample:
            yield Batch(file, hints=[f"{file}: not read, as it has no column of URLs."])


def _with_link_targets(
    rows: Iterator[list[Any]], first: int, sheet: CalamineSheet, header: Header
) -> Iterator[list[Any]]:
    """In a column of URLs, a link's label, such as the page's title, stands for its target."""
    targets = {link.range[0]: link.target for link in sheet.hyperlinks if link.target}
    columns = [i for i in header.used if i in header.languages or i == header.fields.get("loc")]
    margin = sheet.start[1] if sheet.start else 0  # rows come without the empty columns before
    for number, row in enumerate(rows, first):
        for index in columns:
            target = targets.get((number, margin + index))
            if target and row[index] and not looks_like_url(str(row[index])):
                row[index] = target
        yield row


def _plain_list(sample: list[list[str]]) -> tuple[int, Header] | None:
    """One column of URLs needs no header."""
    filled = {index for row in sample for index, cell in enumerate(row) if cell.strip()}
    urls = [number for number, row in enumerate(sample) if any(map(looks_like_url, row))]
    if len(filled) != 1 or not urls:
        return None
    first = next(
        number
        for number, row in enumerate(sample)
        if any("/" in cell for cell in row) or number == urls[0]
    )
    return first - 1, Header([""] * len(sample[0]), {"loc": filled.pop()}, {})
