"""The links that the workbook reader does not give: formulas, and OpenDocument's own."""

import re
from collections.abc import Iterator
from functools import partial
from posixpath import join, normpath
from zipfile import ZipFile

from lxml import etree

from sitemapsmith.web.copies import LocalFile

# By row and column, from 0. None is a link whose target a formula works out.
CellLinks = dict[tuple[int, int], str | None]

_SIGNS = (b"HYPERLINK(", b"<text:a ")
_FORMULA = re.compile(r'HYPERLINK\(\s*(?:"((?:[^"]|"")*)"\s*[,;)])?')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_MOST_REPEATS = 1000  # the same link in more cells than this adds no page


def links_in(path: LocalFile, sheet: str) -> CellLinks:
    with ZipFile(path) as archive:
        is_ods = "content.xml" in archive.namelist()
        member = "content.xml" if is_ods else _xlsx_member(archive, sheet)
        if member is None or not _has_signs(archive, member):
            return {}
        return _ods_links(archive, sheet) if is_ods else _xlsx_links(archive, member)


def _has_signs(archive: ZipFile, member: str) -> bool:
    """Looking costs a tenth of parsing, and most sheets have none."""
    with archive.open(member) as file:
        end = b""
        for piece in iter(partial(file.read, 1 << 20), b""):
            if any(sign in end + piece for sign in _SIGNS):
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
