"""This module tells a text file that is a table from a plain list of URLs, and reads the list.

It looks for a header in the first rows under each separator, and the best one wins. `csv_table`
then reads the rows below it. A file with no header is a list, unless its lines plainly have
columns, which is an error.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import polars as pl

from sitemapsmith.clean.dates import readings
from sitemapsmith.clean.fields import field_named
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.issues import Issue
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import looks_like_url, may_be_url
from sitemapsmith.sources.csv_table import CsvTable, cells_of, lines_of
from sitemapsmith.sources.header import SAMPLE_ROWS, NoHeaderError, find_header, no_header
from sitemapsmith.sources.rows import TITLE
from sitemapsmith.sources.text import MAX_LINE_CHARACTERS, Block
from sitemapsmith.text.display import place
from sitemapsmith.text.messages import Message

_SEPARATORS = "\t,;|"
_QUOTED = rf' *+"(?:[^"]++|"")*+" *+(?![^{_SEPARATORS}\n])'
_QUOTED_CELL = re.compile(f"(?<![^{_SEPARATORS}]){_QUOTED}")
_CELL = rf"(?>{_QUOTED}|[^{_SEPARATORS}\n]*+)"
# This matches a row under any of the separators. With a quoted cell, it may have many lines.
_RECORD = re.compile(rf"(?:{_CELL}[{_SEPARATORS}])*+{_CELL}\n")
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
        part = Block(line, text, ends_abruptly=is_last and first.ends_abruptly)
        line += text.count("\n")
        try:
            rest = blocks if is_last else iter(())
            yield from _table_batches(part, rest, file, is_table=True, choice=choice)
        except NoHeaderError as error:
            errors.append(error)
    if len(errors) == len(parts):
        raise errors[0]


def _table_batches(
    first: Block, blocks: Iterator[Block], file: str, is_table: bool, choice: Choice
) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    first = _with_quotes_closed(first, blocks)
    records = [found[0][:-1] for found in islice(_RECORD.finditer(first.text), SAMPLE_ROWS)]
    samples = {
        separator: [_cells_in(record, separator) for record in records] for separator in _SEPARATORS
    }
    headers = {
        separator: find_header(samples[separator], choice)
        for separator in _likely_separators(samples)
    }
    if found := [(separator, *header) for separator, header in headers.items() if header]:
        separator, index, header = max(found, key=lambda option: option[2].rank(choice))
        above = "".join(f"{record}\n" for record in records[: index + 1])
        first = first._replace(line=first.line + above.count("\n"), text=first.text[len(above) :])
        header.verify(place(file, first.line - 1), choice)
        yield header.opening(file, samples[separator][: max(index, 0)])
        if len(header.names) > 1 or choice.cells:
            table = CsvTable(file, header, separator, records[index + 1 :])
            yield from table.batches(chain([first], blocks))
            return
        _refuse_columns(file, (rows[index + 1 :] for rows in samples.values()), _has_values)
    else:
        _refuse_columns(file, samples.values(), lambda cells: not _is_one_url(cells))
        _refuse_unknown_header(file, samples.values())
        if title := re.match(r"(?i)\s*([^\n/.#]+)\n\s*\"?(?:/|https?:)", first.text):
            line = first.text.count("\n", 0, title.start(1)) + 1
            yield Batch(file, issues=[Issue(TITLE, Message("a title"), file, line, title[1])])
            first = first._replace(text=first.text.replace(title[1], "", 1))
    for block in chain([first], blocks):
        yield Batch(file, {**_list_rows(block, is_table).to_dict()})


def _with_quotes_closed(first: Block, blocks: Iterator[Block]) -> Block:
    """Extend the first block until its quotes pair up, or a cell's lines would pass for rows."""
    texts, quotes, size = [first.text], first.text.count('"'), len(first.text)
    while quotes % 2 and size <= MAX_LINE_CHARACTERS and (block := next(blocks, None)):
        texts.append(block.text)
        quotes, size = quotes + block.text.count('"'), size + len(block.text)
        first = first._replace(ends_abruptly=block.ends_abruptly)
    return first._replace(text="".join(texts))


def _cells_in(record: str, separator: str) -> list[str]:
    """Split a record into cells, but not inside what is quoted under another separator."""
    hidden = _QUOTED_CELL.sub(lambda cell: cell[0].replace(separator, "\0"), record)
    cells = cells_of(hidden.replace("\n", "\1"), separator)
    return [cell.replace("\0", separator).replace("\1", "\n") for cell in cells]


def _likely_separators(samples: dict[str, list[list[str]]]) -> list[str]:
    """Return the separators that split every row alike, or all of them if none does."""

    def splits_all(rows: list[list[str]]) -> bool:
        widths = {len(row) for row in rows if row}
        return len(widths) == 1 and widths != {1}

    return [separator for separator in samples if splits_all(samples[separator])] or list(samples)


def _refuse_unknown_header(file: str, samples: Iterable[list[list[str]]]) -> None:
    """A row of names above rows as wide is a header, whatever those hold."""
    for sample in samples:
        rows = [row for row in sample if any(row) and not re.match(_COMMENT, row[0])]
        if len(rows) < 2 or any(map(may_be_url, rows[0])):
            continue
        has_names = sum(map(bool, rows[0])) > 1 or field_named(rows[0][0]) == "loc"
        if has_names and sum(len(row) == len(rows[0]) for row in rows[1:]) * 2 >= len(rows):
            raise no_header(file, rows)


def _refuse_columns(
    file: str, samples: Iterable[list[list[str]]], is_row: Callable[[list[str]], bool]
) -> None:
    """A URL may hold a comma, so a few lines with one prove nothing."""
    for sample in samples:
        rows = [row for row in sample if any(row) and not re.match(_COMMENT, row[0])]
        if sum(sum(map(bool, row)) > 1 and is_row(row) for row in rows) * 2 > len(rows):
            raise no_header(file, rows)


def _has_values(cells: list[str]) -> bool:
    """Tell whether the later cells are words, a date or a URL, and so no part of the first."""
    return any(" " in cell or looks_like_url(cell) or _is_date(cell) for cell in cells[1:])


def _is_date(cell: str) -> bool:
    return not cell.isdigit() and bool(readings(cell))


def _is_one_url(cells: list[str]) -> bool:
    """Tell whether the URL goes on after a separator, with a coordinate, a path or a parameter."""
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
