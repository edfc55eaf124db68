"""JSON Lines, and JSON documents that hold a list of pages."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import Any

import orjson

from sitemapsmith.clean.fields import field_named
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import may_be_url
from sitemapsmith.sources.header import SAMPLE_ROWS
from sitemapsmith.sources.records import Unreadable, chunk_batches, mapping_columns, record_batches
from sitemapsmith.sources.text import Block

MAX_DOCUMENT_CHARACTERS = 256 << 20
_MAX_DEPTH = 5


def json_batches(
    blocks: Iterator[Block], file: str, has_lines: bool, choice: Choice
) -> Iterator[Batch]:
    """`has_lines` says that the file's name promises a record on each line."""
    first = next(blocks)
    blocks = chain([first], blocks)
    if not _is_document(first.text, has_lines, choice):
        return _line_batches(blocks, file, choice)
    document = _parsed(blocks, file)
    lists = dict(_page_lists(document, choice))
    # Beside `pages`, a list of `images` or of `errors` is no rival.
    named = {
        path: pages
        for path, pages in lists.items()
        if field_named(path.rpartition(".")[2]) == "loc"
    }
    if len(named or lists) > 1:
        paths = list(named or lists)
        raise UsageError(
            f"{file} has several lists of URLs: {', '.join(paths[:8])}. "
            f"Take out the one to list, as with: jq '{paths[0]}' {file}"
        )
    if not lists and not _is_page(document, choice):
        raise UsageError(
            f"{file} has no list of URLs, or of pages with a URL. "
            "If its records have one, name that key with --column loc=KEY."
        )
    return record_batches(next(iter((named or lists).values()), [document]), file, choice)


def _is_document(text: str, has_lines: bool, choice: Choice) -> bool:
    line, _, rest = text.lstrip().partition("\n")
    if not line.startswith(("[", "{")):
        return False
    record = _loose_json(line)
    if isinstance(record, Unreadable):
        return line.strip() in ("[", "{") or not has_lines
    return not rest.strip() and not (has_lines and _is_page(record, choice))


def _parsed(blocks: Iterator[Block], file: str) -> object:
    texts, size = [], 0
    for block in blocks:
        texts.append(block.text)
        if (size := size + len(block.text)) > MAX_DOCUMENT_CHARACTERS:
            remedy = f"Write JSON Lines instead, one page a line: jq -c '.[]' {file}"
            raise UsageError(f"{file} is one JSON document of over 256 MB. {remedy}")
    try:
        return json.loads("".join(texts))
    except json.JSONDecodeError as error:
        cause = f"{file}:{error.lineno}: this is not JSON ({error.msg}, at column {error.colno})."
    except (RecursionError, ValueError):
        cause = f"{file}: this JSON is nested too deeply, or holds too long a number."
    raise UsageError(f"{cause} Correct it, or export it again.")


def _page_lists(value: Any, choice: Choice, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list):
        items = value[:SAMPLE_ROWS]
        is_own = not path or field_named(path.rpartition(".")[2]) == "loc"
        pages = sum((is_own and isinstance(item, str)) or _is_page(item, choice) for item in items)
        if pages * 2 > len(items) or (is_own and not items):
            yield path, value
    elif isinstance(value, dict) and path.count(".") < _MAX_DEPTH:
        for key, inner in value.items():
            if field_named(key) in (None, "loc"):  # `images` and `alternates` hold URLs too
                yield from _page_lists(inner, choice, f"{path}.{key}")


def _is_page(value: object, choice: Choice) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, str) and may_be_url(value)
    has_list = any(field_named(key) == "loc" and isinstance(value[key], list) for key in value)
    (loc,) = Batch("", mapping_columns([value], choice)).values("loc")
    return not has_list and (isinstance(loc, str) or (loc is not None and bool(choice.templates)))


def _line_batches(blocks: Iterator[Block], file: str, choice: Choice) -> Iterator[Batch]:
    for first_line, text, _ in blocks:
        rows = text.split("\n")[:-1]
        lines: Sequence[int] = range(first_line, first_line + len(rows))
        try:
            records = list(map(orjson.loads, rows))
        except orjson.JSONDecodeError:
            lines = list(compress(lines, map(str.strip, rows)))
            records = list(map(_loose_json, filter(str.strip, rows)))
        yield from chunk_batches(records, lines, file, choice)


def _loose_json(row: str) -> object:
    try:
        return json.loads(row.rstrip(", "))  # unlike orjson, it reads the NaN that it writes
    except (ValueError, RecursionError):
        return Unreadable()
