"""This module reads Excel and OpenDocument workbooks.

calamine gives the cells and Excel's plain links. The links in formulas, and OpenDocument's own, are
read here from the XML inside the workbook.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from posixpath import join, normpath
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl
from lxml import etree
from lxml.etree import XMLSyntaxError
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sitemapsmith.bulk.cells import cell_text, text_series
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import looks_like_url
from sitemapsmith.sources.header import SAMPLE_ROWS, Header, find_header, no_header
from sitemapsmith.sources.rows import BAD_ROW
from sitemapsmith.text.messages import Message, cause_of, sentences
from sitemapsmith.web.copies import LocalFile

_BINARY_SUFFIXES = (".xls", ".xlsb")
# Loading links takes a second pass over a sheet, so it waits for a sign that there are any.
_LINK_TARGETS = re.compile(r"/worksheets/_rels/.*\.xml\.rels$")

# The keys are a row and a column, from 0. None is a link whose target a formula works out.
CellLinks = dict[tuple[int, int], str | None]

_SIGNS_OF_LINKS = (b"HYPERLINK(", b"<text:a ")
_FORMULA = re.compile(r'HYPERLINK\(\s*(?:"((?:[^"]|"")*)"\s*[,;)])?')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_MOST_REPEATS = 1000  # the same link in more cells than this adds no page


def workbook_batches(path: LocalFile, options: TableOptions) -> Iterator[Batch]:
    try:
        has_links = is_zipfile(path) and any(map(_LINK_TARGETS.search, _member_names(path)))
        with CalamineWorkbook.from_path(path) as book:
            yield from _sheets(book, path, has_links, options)
    except (BadZipFile, CalamineError, XMLSyntaxError) as error:
        message = Message(
            "{path} cannot be opened as a workbook ({cause}).", path=path, cause=cause_of(error)
        )
        raise UsageError(
            Message("{message} Save it again, with no password.", message=message)
        ) from None


def _member_names(path: LocalFile) -> list[str]:
    with ZipFile(path) as archive:
        return archive.namelist()


def _sheets(
    book: CalamineWorkbook, path: LocalFile, has_links: bool, options: TableOptions
) -> Iterator[Batch]:
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if options.sheet:
        if options.sheet not in book.sheet_names:
            raise UsageError(
                sentences(
                    Message("{path} has no sheet '{sheet}'.", path=path, sheet=options.sheet),
                    did_you_mean(options.sheet, names),
                    Message("The sheets: {names}.", names=", ".join(names)),
                )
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
        yield Batch(
            "",
            hints=[
                Message(
                    "{path}: hidden sheets not read: {hidden}.", path=path, hidden=", ".join(hidden)
                )
            ],
        )
    for file, sample in unread.items():
        # A sheet of URLs with no header would be lost; a sheet of notes is no loss.
        has_urls = sum(any(map(looks_like_url, row)) for row in sample) * 2 > len(sample)
        if sample and (has_urls or len(unread) == len(names)):
            raise no_header(file, sample)
        if sample:
            yield Batch(
                file, hints=[Message("{file}: not read, as it has no column of URLs.", file=file)]
            )


def _is_filled(rows: list[list[Any]], first_line: int, line: int) -> bool:
    return any(str(cell).strip() for cell in rows[line - first_line])


def _links_of(sheet: CalamineSheet, path: LocalFile, has_links: bool) -> CellLinks:
    links = _unreported_links(path, sheet.name) if is_zipfile(path) else {}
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
                    Message(
                        "{file}:{line}: a HYPERLINK formula works out this row's URL, and only "
                        "its label is saved. Put the URL itself in a column, and name it with "
                        "--column.",
                        file=file,
                        line=str(number + 1),
                    )
                )
        yield row


def _without_labels(rows: list[list[Any]], first_line: int, header: Header, file: str) -> Batch:
    """Empty the rows whose URL may be a link's label, as these formats' links cannot be read."""
    message = Message("may be a link's label; start it with /, or save the workbook as .xlsx")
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


def _unreported_links(path: LocalFile, sheet: str) -> CellLinks:
    """Return the links of a sheet that calamine does not give."""
    with ZipFile(path) as archive:
        is_ods = "content.xml" in archive.namelist()
        member = "content.xml" if is_ods else _xlsx_member(archive, sheet)
        if member is None or not _may_have_links(archive, member):
            return {}
        return _ods_links(archive, sheet) if is_ods else _xlsx_links(archive, member)


def _may_have_links(archive: ZipFile, member: str) -> bool:
    """Scan a sheet's bytes for signs of hyperlinks, which is quicker than parsing it."""
    with archive.open(member) as file:
        end = b""
        for piece in iter(partial(file.read, 1 << 20), b""):
            if any(sign in end + piece for sign in _SIGNS_OF_LINKS):
                return True
            end = piece[-16:]
    return False


def _elements(archive: ZipFile, member: str, tag: str) -> Iterator[etree._Element]:
    with archive.open(member) as file:
        for _, element in etree.iterparse(file, tag=tag, resolve_entities=False):
            yield element
            element.clear()


def _formula_links(formula: str) -> list[str | None]:
    found = _FORMULA.search(formula)
    return [found[1] and found[1].replace('""', '"')] if found else []


def _xlsx_member(archive: ZipFile, sheet: str) -> str | None:
    if "xl/workbook.xml" not in archive.namelist():
        return None
    ids = [
        value
        for element in _elements(archive, "xl/workbook.xml", "{*}sheet")
        for name, value in element.items()
        if element.get("name") == sheet and str(name).endswith("}id")
    ]
    relations = _elements(archive, "xl/_rels/workbook.xml.rels", "{*}Relationship")
    targets = [element.get("Target", "") for element in relations if element.get("Id") in ids]
    return normpath(join("xl", targets[0])).lstrip("/") if targets else None


def _xlsx_links(archive: ZipFile, member: str) -> CellLinks:
    links: CellLinks = {}
    shared: dict[str | None, str] = {}  # a formula that was filled down is written once
    row = -1
    for element in _elements(archive, member, "{*}row"):
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            column = _column_number(cell.get("r", "")) if cell.get("r") else column + 1
            for formula in cell.iterchildren("{*}f"):
                text = formula.text or shared.get(formula.get("si"), "")
                shared[formula.get("si", "")] = text
                for target in _formula_links(text):
                    links[row, column] = target
    return links


def _column_number(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _ods_links(archive: ZipFile, sheet: str) -> CellLinks:
    links: CellLinks = {}
    row = 0
    for element in _elements(archive, "content.xml", f"{_TABLE}table-row"):
        if next(element.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name") != sheet:
            continue
        height, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
        for cell in element:
            width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            targets = [link.get(_HREF) for link in cell.iter("{*}a")]
            for target in (targets + _formula_links(cell.get(f"{_TABLE}formula", "")))[:1]:
                cells = (divmod(n, width) for n in range(min(height * width, _MOST_REPEATS)))
                links |= {(row + down, column + right): target for down, right in cells}
            column += width
        row += height
    return links
