"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl
from lxml.etree import XMLSyntaxError
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sitemapsmith.bulk.cells import cell_text, text_series
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.archives import refuse_huge_archive
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import looks_like_url
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, find_header, no_header
from sitemapsmith.sources.rows import BAD_ROW
from sitemapsmith.sources.workbook_links import CellLinks, links_in
from sitemapsmith.web.copies import LocalFile

_BINARY_SUFFIXES = (".xls", ".xlsb")
# Loading links takes a second pass over a sheet, so it waits for a sign that there are any.
_LINK_TARGETS = re.compile(r"/worksheets/_rels/.*\.xml\.rels$")


def workbook_batches(path: LocalFile, options: TableOptions) -> Iterator[Batch]:
    try:
        has_links = is_zipfile(path) and any(map(_LINK_TARGETS.search, _member_names(path)))
        with CalamineWorkbook.from_path(path) as book:
            yield from _sheets(book, path, has_links, options)
    except (BadZipFile, CalamineError, XMLSyntaxError) as error:
        message = f"{path} cannot be opened as a workbook ({error})."
        raise UsageError(f"{message} Save it again, with no password.") from None


def _member_names(path: LocalFile) -> list[str]:
    with ZipFile(path) as archive:
        refuse_huge_archive(archive, path)
        return archive.namelist()


def _sheets(
    book: CalamineWorkbook, path: LocalFile, has_links: bool, options: TableOptions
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
    choice = Choice(options)
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=has_links)
        rows: Iterator[list[Any]] = sheet.iter_rows() if sheet.height else iter(())
        first_rows = list(islice(rows, SAMPLE_ROWS))
        sample = [[cell_text(value) or "" for value in row] for row in first_rows]
        file = f"{path}[{name}]" if len(book.sheet_names) > 1 else str(path)
        found = find_header(sample, choice) or _plain_list(sample)
        if found is None:
            unread[file] = sample
            continue
        index, header = found
        header.verify(f"{file}:{index + 1}", choice)
        yield header.opening(file, sample[: max(index, 0)])
        rows, line = chain(first_rows[index + 1 :], rows), index + 2
        if links := _links_of(sheet, path, has_links):
            rows = _with_link_targets(rows, line - 1, links, header, file)
        while chunk := list(islice(rows, BATCH_ROWS)):
            if path.suffix.lower() in _BINARY_SUFFIXES:
                yield _without_labels(chunk, line, header, file)
            texts = {str(i): text_series([row[i] for row in chunk]) for i in header.used}
            cells = pl.DataFrame(texts)
            is_filled = partial(_is_filled, chunk, line)
            yield from header.batches(file, cells.with_row_index("line", line), is_filled)
            line += len(chunk)
    if hidden := [name for name in book.sheet_names if name not in names and not options.sheet]:
        yield Batch("", hints=[f"{path}: hidden sheets not read: {', '.join(hidden)}."])
    for file, sample in unread.items():
        # A sheet of URLs with no header would be lost; a sheet of notes is no loss.
        has_urls = sum(any(map(looks_like_url, row)) for row in sample) * 2 > len(sample)
        if sample and (has_urls or len(unread) == len(names)):
            raise no_header(file, sample)
        if sample:
            yield Batch(file, hints=[f"{file}: not read, as it has no column of URLs."])


def _is_filled(rows: list[list[Any]], first_line: int, line: int) -> bool:
    return any(str(cell).strip() for cell in rows[line - first_line])


def _links_of(sheet: CalamineSheet, path: LocalFile, has_links: bool) -> CellLinks:
    links = links_in(path, sheet.name) if is_zipfile(path) else {}
    if has_links:
        links |= {link.range[0]: link.target for link in sheet.hyperlinks if link.target}
    margin = sheet.start[1] if sheet.start else 0  # rows come without the empty columns before
    return {(row, column - margin): target for (row, column), target in links.items()}


def _with_link_targets(
    rows: Iterator[list[Any]], first: int, links: CellLinks, header: Header, file: str
) -> Iterator[list[Any]]:
    """In a column of URLs, a link's label, such as the page's title, stands for its target."""
    columns, last = header.url_columns, max(row for row, _ in links)
    # A formula that was never worked out has no value, so the sheet seems to end before it.
    padded = zip_longest(rows, range(first, last + 1))
    for number, (cells, _) in enumerate(padded, first):
        row = cells or [""] * len(header.names)
        for index in columns:
            if (number, index) not in links or looks_like_url(str(row[index])):
                continue
            row[index] = links[number, index]
            if row[index] is None:
                raise UsageError(
                    f"{file}:{number + 1}: a HYPERLINK formula works out this row's URL, and only "
                    "its label is saved. Put the URL itself in a column, and name it with --column."
                )
        yield row


def _without_labels(rows: list[list[Any]], first_line: int, header: Header, file: str) -> Batch:
    """Empties the rows whose URL may be a link's label, as these formats' links cannot be read."""
    message = "may be a link's label; start it with /, or save the workbook as .xlsx"
    issues = []
    for line, row in enumerate(rows, first_line):
        texts = (str(row[index]).strip() for index in header.url_columns)
        if labels := [text for text in texts if text not in NO_VALUE and not looks_like_url(text)]:
            issues.append(Issue(BAD_ROW, message, file, line, labels[0]))
            row[:] = [""] * len(row)
    return Batch(file, issues=issues, rows_left_out=len(issues))


def _plain_list(sample: list[list[str]]) -> tuple[int, Header] | None:
    """One column of URLs needs no header."""
    filled = {index for row in sample for index, cell in enumerate(row) if cell.strip()}
    urls = [number for number, row in enumerate(sample) if any(map(looks_like_url, row))]
    if len(filled) != 1 or not urls:
        return None
    paths = [number for number, row in enumerate(sample) if any("/" in cell for cell in row)]
    first = min(urls + paths)
    return first - 1, Header([""] * len(sample[0]), {"loc": filled.pop()})
