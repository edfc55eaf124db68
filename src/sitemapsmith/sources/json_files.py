"""This module reads JSON Lines, and JSON documents that hold their pages in a list or an object.

A document may be too large to hold, so it is read twice. The first reading keeps only an *outline*,
with the first items of each list and object. `_pages_in` finds the container of the pages in that,
and the second reading streams it.
"""

import io
import json
import re
import shlex
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import orjson

from sitemapsmith.clean.fields import field_named
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import TableOptions
from sitemapsmith.model.working_data import writing_working_data
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import looks_like_url, may_be_url
from sitemapsmith.sources.header import SAMPLE_ROWS
from sitemapsmith.sources.records import Unreadable, chunk_batches, mapping_columns, record_batches
from sitemapsmith.sources.rows import DOUBTFUL_ROW
from sitemapsmith.sources.text import BLOCK_BYTES, Block
from sitemapsmith.text.json_stream import JsonStream, NotJsonError
from sitemapsmith.text.messages import Message, sentences

MAX_DOCUMENT_CHARACTERS = 256 << 20
_OUTLINED_MEMBERS = 1000
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])')

_Steps = tuple[str | int, ...]  # a key of an object, or 0 for the only item of a list
_OWN_KEY = "#key"  # how --column names the key under which an object has a record

_MAX_DEPTH = 5
_MAKES_A_URL = re.compile("(?i).*(?:slug|handle|url|path|link).*")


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
    """Copy the document aside, find where its pages are, and then read them."""
    with SpooledTemporaryFile(2 * BLOCK_BYTES) as copy:
        _copy(blocks, copy, file)
        found = _pages_in(_outline_of(copy, file), file, choice)
        copy.seek(0)
        stream = JsonStream(copy)
        parts = [[stream.value()]] if found is None else _parts_at(stream, found.steps)
        records = (record for part in parts for record in _records_of(part, choice))
        yield from record_batches(records, file, choice)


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
            remedy = Message(
                "Write JSON Lines instead, one page a line: jq -c '.[]' {file}", file=file
            )
            raise UsageError(
                Message(
                    "{file} is one JSON document of over 256 MB. {remedy}", file=file, remedy=remedy
                )
            )
        with writing_working_data():
            copy.write(block.text.encode())


def _outline_of(copy: IO[bytes], file: str) -> object:
    copy.seek(0)
    try:
        outline = _outline(stream := JsonStream(copy))
        stream.end()
    except NotJsonError as error:
        cause = Message(
            "{file}:{line}: this is not JSON ({cause}, at column {column}).",
            file=file,
            line=str(error.line),
            cause=error.cause,
            column=str(error.column),
        )
    except (RecursionError, ValueError):
        cause = Message(
            "{file}: this JSON is nested too deeply, or holds too long a number.", file=file
        )
    else:
        return outline
    raise UsageError(Message("{cause} Correct it, or export it again.", cause=cause))


def _outline(stream: JsonStream) -> object:
    """Read the next value, and keep only the first items of each list and object."""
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


def _parts_at(stream: JsonStream, steps: _Steps) -> Iterator[list[Any] | dict[str, Any]]:
    """Yield the list or the object at the end of these steps, a part at a time."""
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
            yield _mend(records, texts, lines, file, choice)
        yield from chunk_batches(records, lines, file, choice)


def _mend(
    records: list[object], texts: list[str], lines: Sequence[int], file: str, choice: Choice
) -> Batch:
    """Replace each damaged record by what can be read of its line, if its URL is whole.

    The batch that is returned has only the issues that say so.
    """
    issues = []
    for number, text in enumerate(texts):
        if isinstance(records[number], Unreadable) and _is_page(start := _members_in(text), choice):
            records[number] = start
            message = Message("not JSON, but its URL is whole")
            issues.append(Issue(DOUBTFUL_ROW, message, file, lines[number], text[:300]))
    return Batch(file, issues=issues)


def _members_in(line: str) -> dict[str, object]:
    """Return an object's members, up to the first damage other than a comma before a bracket."""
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


class _Container(NamedTuple):
    """A container is a list or an object in the document, with the steps that lead to it."""

    steps: _Steps
    value: list[Any] | dict[str, Any]

    def __str__(self) -> str:
        """Write the steps as jq does."""
        return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in self.steps) or "."

    @property
    def is_named_for_pages(self) -> bool:
        """Beside `pages` or `posts`, a list of `tags` or of `errors` is no rival."""
        name = str(self.steps[-1]) if self.steps else "pages"
        return field_named(name) == "loc" or name == "posts"

    def first_records(self, choice: Choice) -> list[Any]:
        return list(_records_of(self.value, choice))[:SAMPLE_ROWS]

    def has_pages(self, choice: Choice) -> bool:
        records, is_list = self.first_records(choice), isinstance(self.value, list)
        if is_list and self.is_named_for_pages and all(isinstance(r, str) for r in records):
            return True  # they may be bare names
        return sum(_is_page(record, choice) for record in records) * 2 > len(records)


def _pages_in(document: object, file: str, choice: Choice) -> _Container | None:
    """Return the container of the pages, or None if the document is itself one page."""
    found = _candidates(document, choice)
    if len(found) > 1:
        raise UsageError(
            Message(
                "{file} has several lists of URLs: {lists}. Take out the one to list, as with: jq "
                "'{found}' {file}",
                file=file,
                lists=", ".join(map(str, found[:8])),
                found=str(found[0]),
            )
        )
    if not found and not _is_page(document, choice):
        raise UsageError(
            sentences(
                Message("{file} has no list of URLs, or of pages with a URL.", file=file),
                _advice(document, file),
            )
        )
    return found[0] if found else None


def _records_of(part: list[Any] | dict[str, Any], choice: Choice) -> Iterable[object]:
    if isinstance(part, list):
        return part
    return (_record(key, value, choice) for key, value in part.items())


def _is_page(value: object, choice: Choice) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, str) and may_be_url(value)
    has_list = any(field_named(key) == "loc" and isinstance(value[key], list) for key in value)
    (loc,) = Batch("", mapping_columns([value], choice)).values("loc")
    return not has_list and (isinstance(loc, str) or (loc is not None and bool(choice.templates)))


def _record(key: str, value: object, choice: Choice) -> object:
    fields = value if isinstance(value, dict) else {}
    if _OWN_KEY in choice.cells:
        return {_OWN_KEY: key, **fields}
    if not looks_like_url(key):
        return value
    if isinstance(value, str) and looks_like_url(value):
        return None  # as in a map of redirects, either could be the page
    return {**fields, "loc": key}


def _candidates(document: object, choice: Choice) -> list[_Container]:
    """Return the outermost containers of pages, of the likeliest kind that the document has."""
    every = list(_containers(document, ()))
    lists = [found for found in every if isinstance(found.value, list)]
    named = [found for found in lists if found.is_named_for_pages]
    # If the posts have no URL, it is not the authors' home pages that are meant.
    lacks_urls = any(found.value and not found.has_pages(choice) for found in named if found.steps)
    keyed = [] if _is_page(document, choice) else [c for c in every if isinstance(c.value, dict)]
    for choices in [named] if lacks_urls else [named, lists, keyed]:
        if found := [one for one in choices if one.has_pages(choice)]:
            return [one for one in found if not any(_is_inside(one, other) for other in found)]
    return []


def _is_inside(one: _Container, other: _Container) -> bool:
    return one.steps != other.steps and one.steps[: len(other.steps)] == other.steps


def _containers(value: object, steps: _Steps) -> Iterator[_Container]:
    if not isinstance(value, list | dict) or len(steps) > _MAX_DEPTH:
        return
    yield _Container(steps, value)
    if isinstance(value, list):
        if len(value) == 1:  # Ghost wraps its whole export in such a list
            yield from _containers(value[0], (*steps, 0))
        return
    for key, inner in value.items():
        # `images` and `alternates` hold URLs too, and so may any part of a page.
        if field_named(key) in (None, "loc") and not looks_like_url(key):
            yield from _containers(inner, (*steps, key))


def _advice(document: object, file: str) -> Message | None:
    """Suggest an option that makes URLs from the records, after trying it on the document."""
    plain, every = Choice(TableOptions()), list(_containers(document, ()))
    every.sort(key=lambda c: (not (c.steps and c.is_named_for_pages), -len(c.value)))
    for container in every:
        records = container.first_records(plain)
        if not records or not all(isinstance(record, dict) for record in records):
            continue
        keys = [key for key, value in records[0].items() if isinstance(value, str | int)]
        others = [_OWN_KEY] if isinstance(container.value, dict) else keys
        if not (likely := [*filter(_MAKES_A_URL.fullmatch, keys), *others]):
            continue
        template = f"/{{{likely[0]}}}"
        option = "--column " + shlex.quote(f"loc={template}")
        advice = Message(
            "Make each URL from a key, as in {option}. The keys: {keys}.",
            option=option,
            keys=", ".join(keys[:20]),
        )
        found = _candidates(document, Choice(TableOptions(columns={"loc": template})))
        if [one.steps for one in found] == [container.steps]:
            return advice
        return Message(
            "Take out the records to list, as with: jq '{container}' {file}. {advice}",
            container=str(container),
            file=file,
            advice=advice,
        )
    return None
