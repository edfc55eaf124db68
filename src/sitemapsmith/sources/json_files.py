"""JSON Lines, and JSON documents that hold a list of pages."""

import io
import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import orjson

from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.working_data import writing_working_data
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.header import SAMPLE_ROWS
from sitemapsmith.sources.json_pages import Steps, is_page, pages_in, records_of
from sitemapsmith.sources.records import Unreadable, chunk_batches, record_batches
from sitemapsmith.sources.rows import DOUBTFUL_ROW
from sitemapsmith.sources.text import BLOCK_BYTES, Block
from sitemapsmith.text.json_stream import JsonStream, NotJsonError

MAX_DOCUMENT_CHARACTERS = 256 << 20
_OUTLINED_MEMBERS = 1000
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])')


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
        found = pages_in(_outline_of(copy, file), file, choice)
        copy.seek(0)
        stream = JsonStream(copy)
        parts = [[stream.value()]] if found is None else _parts_at(stream, found.steps)
        records = (record for part in parts for record in records_of(part, choice))
        yield from record_batches(records, file, choice)


def _is_document(text: str, has_lines: bool, choice: Choice) -> bool:
    line, _, rest = text.lstrip().partition("\n")
    if not line.startswith(("[", "{")):
        return False
    record = _loose_json(line)
    if isinstance(record, Unreadable):
        return line.strip() in ("[", "{") or not has_lines
    return not rest.strip() and not (has_lines and is_page(record, choice))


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
    """The next value, with only the first items of each list and object."""
    if stream.peek() == "{":
        members = ((name, _outline(stream)) for name in stream.names())
        outline = dict(islice(members, _OUTLINED_MEMBERS))
        deque(members, maxlen=0)  # the rest has to be read past
        return outline
    if stream.peek() != "[":
        return stream.value()
    firsts: list[object] = []
    for items in stream.items():
        firsts += items[: SAMPLE_ROWS - len(firsts)]
    return firsts


def _parts_at(stream: JsonStream, steps: Steps) -> Iterator[list[Any] | dict[str, Any]]:
    """The list or the object at the end of these steps, a part at a time."""
    opening = stream.peek()
    if not steps and opening in "[{":
        yield from stream.items() if opening == "[" else stream.members()
    elif steps and steps[0] == 0 and opening == "[":
        for _ in stream.turns():
            yield from _parts_at(stream, steps[1:])
    elif steps and opening == "{":
        for name in stream.names():
            if name == steps[0]:
                yield from _parts_at(stream, steps[1:])
            else:
                _outline(stream)
    else:
        _outline(stream)


def _line_batches(blocks: Iterator[Block], file: str, choice: Choice) -> Iterator[Batch]:
    for first_line, text, _ in blocks:
        rows = text.split("\n")[:-1]
        lines: Sequence[int] = range(first_line, first_line + len(rows))
        try:
            records = list(map(orjson.loads, rows))
        except orjson.JSONDecodeError:
            lines = list(compress(lines, map(str.strip, rows)))
            texts = list(filter(str.strip, rows))
            records = list(map(_loose_json, texts))
            yield _with_mended(records, texts, lines, file, choice)
        yield from chunk_batches(records, lines, file, choice)


def _with_mended(
    records: list[object], texts: list[str], lines: Sequence[int], file: str, choice: Choice
) -> Batch:
    """Puts what can be read of a damaged line in its place, if its URL is whole, and says so."""
    issues = []
    for number, text in enumerate(texts):
        if isinstance(records[number], Unreadable) and is_page(start := _members_in(text), choice):
            records[number] = start
            message = "not JSON, but its URL is whole"
            issues.append(Issue(DOUBTFUL_ROW, message, file, lines[number], text[:300]))
    return Batch(file, issues=issues)


def _members_in(line: str) -> dict[str, object]:
    """Those of an object, up to the first damage other than a comma before a bracket."""
    text = _STRING_OR_LAST_COMMA.sub(r"\1", line)
    stream, members = JsonStream(io.BytesIO(text.encode())), dict[str, object]()
    with suppress(ValueError, TypeError, RecursionError):
        for name in stream.names():
            value = stream.value()
            if stream.peek() not in ",}":
                break  # a quote inside the value has ended it too early
            members[name] = value
    return members


def _loose_json(row: str) -> object:
    try:
        return json.loads(row.rstrip(", "))  # unlike orjson, it reads the NaN that it writes
    except (ValueError, RecursionError):
        return Unreadable()
