"""Whether a text file is a table or a plain list of URLs, and the rows of a list."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import polars as pl

from sitemapsmith.clean.dates import readings
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.issues import Issue
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import looks_like_url
from sitemapsmith.sources.header import SAMPLE_ROWS, NoHeaderError, find_header, no_header
from sitemapsmith.sources.row_shape import cells_of
from sitemapsmith.sources.rows import TITLE
from sitemapsmith.sources.table import CsvTable, lines_of
from sitemapsmith.sources.text import MAX_LINE_CHARACTERS, Block

_SEPARATORS = "\t,;|"
_COMMENT = r"^\s*#(?:\s|#|-|$)"
_DECIMAL = r"-?[0-9]+\.[0-9]+"


def delimited_batches(
    blocks: Iterator[Block], file: str, is_table: bool, choice: Choice
) -> Iterator[Batch]:
    """`is_table` says that the file's name promises columns."""
    first = next(blocks)
    # Analytics saves a report as several tables, each under comment lines of its own.
    parts = re.split(r"(?<=\n\n)(?=#)", first.text) if first.text.startswith("# -----") else []
    if len(parts) < 2:
        yield from _table_batches(first, blocks, file, is_table, choice)
        return
    line, errors = first.line, []
    for number, text in enumerate(parts, 1):
        is_last = number == len(parts)
        part, line = Block(line, text, is_last and first.ends_abruptly), line + text.count("\n")
        try:
            yield from _table_batches(part, blocks if is_last else iter(()), file, True, choice)
        except NoHeaderError as error:
            errors.append(error)
    if len(errors) == len(parts):
        raise errors[0]


def _table_batches(
    first: Block, blocks: Iterator[Block], file: str, is_table: bool, choice: Choice
) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = first.text.split("\n", SAMPLE_ROWS)[:-1]
    samples = {mark: [cells_of(line, mark) for line in lines] for mark in _SEPARATORS}
    headers = {mark: find_header(rows, choice) for mark, rows in samples.items()}
    found = [(h[1].weight, len(h[1].names), mark, *h) for mark, h in headers.items() if h]
    if found:
        _, width, separator, index, header = max(found, key=lambda option: option[:2])
        header.verify(f"{file}:{first.line + index}", choice)
        yield header.opening(file, samples[separator][:index])
        first = first._replace(
            line=first.line + index + 1, text=first.text.split("\n", index + 1)[-1]
        )
        if width > 1:
            table = CsvTable(file, header, separator, lines[index + 1 :])
            yield from table.batches(chain([first], blocks))
            return
        _refuse_columns(file, (rows[index + 1 :] for rows in samples.values()), _has_values)
    else:
        _refuse_columns(file, samples.values(), lambda cells: not _is_one_url(cells))
        if title := re.match(r"(?i)\s*([^\n/.#]+)\n\s*\"?(?:/|https?:)", first.text):
            line = first.text.count("\n", 0, title.start(1)) + 1
            yield Batch(file, issues=[Issue(TITLE, "a title", file, line, title[1])])
            first = first._replace(text=first.text.replace(title[1], "", 1))
    for block in chain([first], blocks):
        yield Batch(file, {**_list_rows(block, is_table).to_dict()})


def _refuse_columns(
    file: str, samples: Iterable[list[list[str]]], is_row: Callable[[list[str]], bool]
) -> None:
    """A URL may hold a comma, so a few lines with one prove nothing."""
    for sample in samples:
        rows = [row for row in sample if any(row) and not re.match(_COMMENT, row[0])]
        if sum(sum(map(bool, row)) > 1 and is_row(row) for row in rows) * 2 > len(rows):
            raise no_header(file, rows)


def _has_values(cells: list[str]) -> bool:
    """Whether what follows a separator is words, a date or a URL, and so no part of the first."""
    return any(" " in cell or looks_like_url(cell) or _is_date(cell) for cell in cells[1:])


def _is_date(cell: str) -> bool:
    return not cell.isdigit() and bool(readings(cell))


def _is_one_url(cells: list[str]) -> bool:
    """Whether the URL goes on after a separator, with a coordinate, a path or a parameter."""
    is_coordinate = re.search(f"{_DECIMAL}$", cells[0]) and re.match(_DECIMAL, cells[1])
    goes_on = is_coordinate or re.search(r"[/=]|\.(?:html?|php|aspx?|jsp)$", cells[-1])
    return "/" in cells[0] and bool(goes_on) and not _has_values(cells)


def _list_rows(block: Block, is_table: bool) -> pl.DataFrame:
    rows = pl.DataFrame({"loc": lines_of(block.text)}).with_row_index("line", block.line)
    if is_table:  # a spreadsheet saves the empty cells beside the URLs too
        rows = rows.with_columns(pl.col("loc").str.strip_chars_end(",;"))
    if '"' in block.text:
        quoted = pl.col("loc").str.extract(r'^\s*"(.*)"[\s,;]*$').str.replace_all('""', '"')
        rows = rows.with_columns(pl.coalesce(quoted, "loc"))
    return rows.filter(~pl.col("loc").str.contains(rf'^[\s,;"]*$|{_COMMENT}'))
