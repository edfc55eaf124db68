"""Strings, dicts and `Page` objects: from Python, JSON Lines or nested columns."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from operator import attrgetter, methodcaller
from typing import Any

import orjson

from sitemapsmith.clean.fields import FIELDS, FLAT_NAMES, NESTED_NAMES
from sitemapsmith.model.batch import BATCH_ROWS, Batch, Column
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Page
from sitemapsmith.sources.header import chosen_among, field_columns
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.sources.rows import BAD_ROW
from sitemapsmith.sources.text import Block

Columns = dict[str, Column]


class Unreadable:
    """Stands for a line that is not JSON."""


def record_batches(
    records: Iterable[object], file: str, chosen: Mapping[str, str]
) -> Iterator[Batch]:
    """A record's line is its place in the iterable."""
    remaining, line = iter(records), 1
    while chunk := list(islice(remaining, BATCH_ROWS // 2)):
        yield from _chunk_batches(chunk, range(line, line + len(chunk)), file, chosen)
        line += len(chunk)


def json_batches(blocks: Iterable[Block], file: str, chosen: Mapping[str, str]) -> Iterator[Batch]:
    for first_line, text, _ in blocks:
        if first_line == 1 and text[:1000].lstrip().startswith(("[", "{\n")):
            remedy = f"Write JSON Lines instead, one page a line: jq -c '.[]' {file}"
            raise UsageError(f"{file} is one JSON document. {remedy}")
        rows = text.split("\n")[:-1]
        lines: Sequence[int] = range(first_line, first_line + len(rows))
        try:
            records = list(map(orjson.loads, rows))
        except orjson.JSONDecodeError:
            lines = list(compress(lines, map(str.strip, rows)))
            records = list(map(_loose_json, filter(str.strip, rows)))
        yield from _chunk_batches(records, lines, file, chosen)


def page_columns(pages: Sequence[Page]) -> Columns:
    columns = {field.name: list(map(attrgetter(field.name), pages)) for field in FIELDS}
    filled = (name for name, values in columns.items() if values.count(None) < len(pages))
    return {name: columns[name] for name in ("loc", *filled)}


def _loose_json(row: str) -> object:
    try:
        return json.loads(row.rstrip(", "))  # unlike orjson, it reads the NaN that it writes
    except (ValueError, RecursionError):
        return Unreadable()


def _chunk_batches(
    records: list[Any], lines: Sequence[int], file: str, chosen: Mapping[str, str]
) -> Iterator[Batch]:
    """A batch for each kind of record, since records of one kind can be read a column at a time."""
    kinds = set(map(type, records))
    for kind in sorted(kinds, key=str):
        alike, at = records, lines
        if len(kinds) > 1:
            is_kind = [type(record) is kind for record in records]
            alike, at = list(compress(records, is_kind)), list(compress(lines, is_kind))
        if issubclass(kind, str):
            yield Batch(file, {"loc": list(map(str, alike)), "line": at})
        elif issubclass(kind, Page):
            yield nested_batch(file, page_columns(alike) | {"line": at})
        elif issubclass(kind, Mapping):
            shapes = list(map(tuple, alike))
            batch = nested_batch(file, _mapping_columns(alike, shapes, chosen) | {"line": at})
            names = {str(name) for shape in set(shapes) for name in shape}
            batch.chosen_columns = chosen_among(names, chosen)
            yield batch
        else:
            kind_name = f"a {kind.__name__}, not a URL or a page"
            problem = "not JSON" if kind is Unreadable else kind_name
            issues = [Issue(BAD_ROW, problem, file, line) for line in at]
            yield Batch(file, issues=issues, rows_left_out=len(issues))


def _mapping_columns(
    records: list[Mapping[Any, Any]], shapes: list[tuple[Any, ...]], chosen: Mapping[str, str]
) -> Columns:
    """Records may name one field differently, so each is read by its own keys."""
    indexes = {shape: field_columns(list(map(str, shape)), chosen) for shape in set(shapes)}
    keys_of = {shape: {name: shape[i] for name, i in indexes[shape].items()} for shape in indexes}
    columns: Columns = {"loc": [None] * len(records)}
    for name in (*FLAT_NAMES, *NESTED_NAMES):
        keys = {found.get(name) for found in keys_of.values()}
        if len(keys) > 1:
            pairs = zip(records, shapes, strict=True)
            columns[name] = [record.get(keys_of[shape].get(name)) for record, shape in pairs]
        elif keys != {None}:
            columns[name] = list(map(methodcaller("get", keys.pop()), records))
    return columns
