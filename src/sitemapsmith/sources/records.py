"""This module reads strings, dicts and `Page` objects, from Python or from JSON."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from operator import attrgetter, itemgetter
from typing import Any

from sitemapsmith.clean.fields import FIELDS, field_named
from sitemapsmith.model.batch import BATCH_ROWS, ROW_BYTES, Batch, Column
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Page
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import columns_of, kind_of
from sitemapsmith.sources.frames import is_table, table_batches
from sitemapsmith.sources.header import SAMPLE_ROWS
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.sources.rows import BAD_ROW
from sitemapsmith.text.messages import Message

_RECORDS_A_SAMPLE = 100

Columns = dict[str, Column]
_Shape = tuple[Any, ...]  # a record's keys


class Unreadable:
    """This takes the place of a line that is not JSON."""


def record_batches(records: Iterable[object], file: str, choice: Choice) -> Iterator[Batch]:
    """A record's line is its place in the iterable."""
    remaining, line = iter(records), 1
    for first in remaining:
        # Tables may come one after another, as the chunks of a large file do.
        chunk = [first] if is_table(first) else _chunk_from(first, remaining)
        yield from chunk_batches(chunk, range(line, line + len(chunk)), file, choice)
        line += len(chunk)


def _chunk_from(first: object, remaining: Iterator[object]) -> list[object]:
    """Take the next records, and fewer of them where a sample shows that they are large."""
    chunk, size = [first], 0
    while max(len(chunk) * ROW_BYTES, size) < BATCH_ROWS * ROW_BYTES // 2:
        if not (more := list(islice(remaining, _RECORDS_A_SAMPLE))):
            break
        chunk += more
        size += len(repr(more[0])) * len(more)
    return chunk


def page_columns(pages: Sequence[Page]) -> Columns:
    columns = {field.name: list(map(attrgetter(field.name), pages)) for field in FIELDS}
    filled = (name for name, values in columns.items() if values.count(None) < len(pages))
    return {name: columns[name] for name in ("loc", *filled)}


def chunk_batches(
    records: list[Any], lines: Sequence[int], file: str, choice: Choice
) -> Iterator[Batch]:
    """Yield a batch for each kind of record, as those of one kind are read a column at a time."""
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
            yield nested_batch(file, mapping_columns(alike, choice) | {"line": at})
        elif is_table(alike[0]):
            for table in alike:
                yield from table_batches(table, file, choice)
        elif hasattr(kind, "_asdict"):  # a named tuple, or a row of SQLAlchemy's
            rows = [record._asdict() for record in alike]
            yield nested_batch(file, mapping_columns(rows, choice) | {"line": at})
        else:
            kind_name = Message("a {name}, not a URL, a dict or a page", name=kind.__name__)
            problem = Message("not JSON") if kind is Unreadable else kind_name
            issues = [Issue(BAD_ROW, problem, file, line) for line in at]
            yield Batch(file, issues=issues, rows_left_out=len(issues))


def mapping_columns(records: Sequence[Mapping[Any, Any]], choice: Choice) -> Columns:
    """Records may name one field differently, so each is read by its own keys."""
    shapes = list(map(tuple, records))
    keys_of = {
        shape: _keys_of(shape, few, choice) for shape, few in _samples(records, shapes).items()
    }
    columns: Columns = {"loc": [None] * len(records)}
    for name in sorted(set().union(*keys_of.values())):
        keys = {found.get(name) for found in keys_of.values()}
        if len(keys) > 1:
            pairs = zip(records, shapes, strict=True)
            columns[name] = [record.get(keys_of[shape].get(name)) for record, shape in pairs]
        else:
            columns[name] = list(map(itemgetter(keys.pop()), records))
    return columns


def _samples(
    records: Sequence[Mapping[Any, Any]], shapes: list[_Shape]
) -> Mapping[_Shape, Sequence[Mapping[Any, Any]]]:
    if len(set(shapes)) == 1:
        return {shapes[0]: records[:SAMPLE_ROWS]}
    samples = defaultdict(list)
    for shape, record in zip(shapes, records, strict=True):
        samples[shape].append(record)
    return {shape: alike[:SAMPLE_ROWS] for shape, alike in samples.items()}


def _keys_of(shape: _Shape, records: Sequence[Mapping[Any, Any]], choice: Choice) -> dict[str, Any]:
    sample = [[_sampled(record[key]) for record in records] for key in shape]
    found = columns_of(list(map(str, shape)), sample, choice).items()
    return {name: shape[index] for name, index in found if field_named(name) or kind_of(name)}


def _sampled(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""
