"""JSON Lines, and JSON documents that hold a list of pages."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import orjson

from sitemapsmith.clean.fields import field_named
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.working_data import writing_working_data
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import may_be_url
from sitemapsmith.sources.header import SAMPLE_ROWS
from sitemapsmith.sources.records import Unreadable, chunk_batches, mapping_columns, record_batches
from sitemapsmith.sources.text import BLOCK_BYTES, Block
from sitemapsmith.text.json_stream import JsonStream, NotJsonError

MAX_DOCUMENT_CHARACTERS = 256 << 20
_MAX_DEPTH = 5


def json_batches(
    blocks: Iterator[Block], file: str, has_lines: bool, choice: Choice
) -> Iterator[Batch]:
    """`has_lines` says that the file's name promises a record on each line."""
    first = next(blocks)
    blocks = chain([first], blocks)
    if _is_document(first.text, has_lines, choice):
        return _document_batches(blocks, file, choice)
    return _line_batches(blocks, file, choice)


def _document_batches(blocks: Iterator[Block], file: str, choice: Choice) -> Iterator[Batch]:
    """It is read twice: for where its pages are, and then for the pages."""
    with SpooledTemporaryFile(2 * BLOCK_BYTES) as copy:
        _copy(blocks, copy, file)
        path = _path_of_pages(_outline_of(copy, file), file, choice)
        copy.seek(0)
        stream = JsonStream(copy)
        records = [stream.value()] if path is None else chain.from_iterable(_items_at(stream, path))
        yield from record_batches(records, file, choice)


def _path_of_pages(document: object, file: str, choice: Choice) -> str | None:
    """None if the document is itself one page."""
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
    return next(iter(named or lists), None)


def _is_document(text: str, has_lines: bool, choice: Choice) -> bool:
    line, _, rest = text.lstrip().partition("\n")
    if not line.startswith(("[", "{")):
        return False
    record = _loose_json(line)
    if isinstance(record, Unreadable):
        return line.strip() in ("[", "{") or not has_lines
    return not rest.strip() and not (has_lines and _is_page(record, choice))


def _copy(blocks: Iterator[Block], copy: IO[bytes], file: str) -> None:
    size = 0
    for block in blocks:
        if (size := size + len(block.text)) > MAX_DOCUMENT_CHARACTERS:
            remedy = f"Write JSON Lines instead, one page a line: jq -c '.[]' {file}"
            raise UsageError(f"{file} is one JSON document of over 256 MB. {remedy}")
        with writing_working_data():
            copy.write(block.text.encode())


def _outline_of(copy: IO[bytes], file: str) -> object:
    copy.seek(0)
    try:
        outline = _outline(stream := JsonStream(copy))
        stream.end()
    except NotJsonError as error:
        cause = f"{file}:{error.line}: this is not JSON ({error.cause}, at column {error.column})."
    except (RecursionError, ValueError):
        cause = f"{file}: this JSON is nested too deeply, or holds too long a number."
    else:
        return outline
    raise UsageError(f"{cause} Correct it, or export it again.")


def _outline(stream: JsonStream) -> object:
    """The next value, with only the first items of each list."""
    if stream.peek() == "{":
        return {name: _outline(stream) for name in stream.names()}
    if stream.peek() != "[":
        return stream.value()
    firsts: list[object] = []
    for items in stream.items():
        firsts += items[: SAMPLE_ROWS - len(firsts)]
    return firsts


def _items_at(stream: JsonStream, wanted: str, path: str = "") -> Iterator[list[Any]]:
    if path == wanted and stream.peek() == "[":
        yield from stream.items()
    elif wanted.startswith(f"{path}.") and stream.peek() == "{":
        for name in stream.names():
            yield from _items_at(stream, wanted, f"{path}.{name}")
    else:
        _outline(stream)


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
