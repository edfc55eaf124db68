"""Strings, dicts and `Page` objects: from Python, JSON Lines or nested columns."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

import orjson
import polars as pl

from sitemapsmith.bulk.batch import BATCH_ROWS, FLAT_FIELDS, Batch
from sitemapsmith.core.errors import UsageError
from sitemapsmith.core.notes import Action, Note
from sitemapsmith.core.page import News, Page, Video
from sitemapsmith.sources.cells import text_series
from sitemapsmith.sources.header import field_columns

Medium = TypeVar("Medium", Video, News)
_PAGE_FIELDS = {field.name for field in fields(Page)}


class Unreadable(str):
    """Stands for a record that could not be parsed."""

    __slots__ = ()


def record_batches(
    records: Iterable[tuple[int, object]], file: str, chosen: Mapping[str, str]
) -> Iterator[Batch]:
    """`records` are numbered by line, or by their place in an iterable."""

    @lru_cache(maxsize=256)
    def keys_by_field(keys: tuple[Any, ...]) -> list[tuple[str, Any]]:
        columns = field_columns(list(map(str, keys)), chosen)
        return [(name, keys[index]) for name, index in columns.items() if name in _PAGE_FIELDS]

    remaining = iter(records)
    while chunk := list(islice(remaining, BATCH_ROWS // 4)):
        lines, pages, notes = [], [], []
        for line, record in chunk:
            if type(record) is str:
                record = Page(record)
            elif isinstance(record, Mapping):
                values = {name: record[key] for name, key in keys_by_field(tuple(record))}
                record = Page(**values) if "loc" in values else Unreadable(f"has no loc: {record}")
            elif isinstance(record, str) and not isinstance(record, Unreadable):
                record = Page(str(record))
            if isinstance(record, Page):
                lines.append(line)
                pages.append(record)
            else:
                problem = "not a URL, nor an object with a loc"
                notes.append(
                    Note("bad-row", Action.LEFT_OUT, problem, file, line, str(record)[:300])
                )
        batch = page_batch(file, pages, lines)
        batch.notes += notes
        yield batch


def page_batch(file: str, pages: list[Page], lines: list[int] | list[None]) -> Batch:
    columns = {"line": pl.Series(lines, dtype=pl.UInt32)}
    for name in FLAT_FIELDS:
        values = list(map(attrgetter(name), pages))
        if name == "loc" or values.count(None) < len(values):
            columns[name] = text_series(values)
    batch = Batch(file, pl.DataFrame(columns))
    links: tuple[list[int], list[object], list[object]] = ([], [], [])
    images: tuple[list[int], list[object]] = ([], [])
    for row, page in enumerate(pages):
        if not (page.alternates or page.images or page.videos or page.news):
            continue
        try:
            if page.alternates:
                codes, hrefs = _codes_and_hrefs(page.alternates)
                links[0].extend([row] * len(codes))
                links[1].extend(codes)
                links[2].extend(hrefs)
            if page.images:
                locs = [_image_loc(image) for image in _listed(page.images)]
                images[0].extend([row] * len(locs))
                images[1].extend(locs)
            if page.videos or page.news:
                videos = [_medium(Video, video) for video in _listed(page.videos or ())]
                batch.media.append((row, videos, _medium(News, page.news) if page.news else None))
        except (TypeError, ValueError, AttributeError):
            problem = "its alternates, images, videos or news are not in the documented form"
            batch.notes.append(
                Note("bad-row", Action.WARNING, problem, file, lines[row], str(page.loc))
            )
    if links[0]:
        batch.alternates = _by_row(links[0], code=links[1], href=links[2]).drop_nulls("href")
    if images[0]:
        batch.images = _by_row(images[0], href=images[1])
    return batch


def json_lines(blocks: Iterable[tuple[int, str]], file: str) -> Iterator[tuple[int, object]]:
    for first_line, text in blocks:
        if first_line == 1 and text.lstrip().startswith(("[", "{\n")):
            raise UsageError(
                f"{file} is one JSON document. Write JSON Lines instead, one page a line: "
                f"jq -c '.[]' {file}"
            )
        for line, row in enumerate(text.split("\n"), first_line):
            try:
                # Python writes NaN for a missing number, which only its own parser reads.
                yield line, (json if "NaN" in row else orjson).loads(row.rstrip(", "))
            except (ValueError, RecursionError):
                if row.strip():
                    yield line, Unreadable(row)


def _by_row(rows: list[int], **columns: list[object]) -> pl.DataFrame:
    texts = {name: text_series(values) for name, values in columns.items()}
    return pl.DataFrame({"row": pl.Series(rows, dtype=pl.UInt32), **texts})


def _parsed(value: Any) -> Any:
    """SQLite and some exports hold JSON as text."""
    return orjson.loads(value) if isinstance(value, str) and value.startswith(("[", "{")) else value


def _listed(value: Any) -> Iterable[Any]:
    value = _parsed(value)
    return [value] if isinstance(value, str | Mapping | Video) else value


def _first(record: Mapping[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if key in record), None)


def _codes_and_hrefs(alternates: Any) -> tuple[list[object], list[object]]:
    alternates = _parsed(alternates)
    if isinstance(alternates, dict | Mapping):
        return list(alternates), list(alternates.values())
    pairs = [
        (_first(link, "hreflang", "lang", "key"), _first(link, "href", "url", "loc", "value"))
        if isinstance(link, Mapping)
        else link
        for link in alternates
    ]
    return [code for code, _ in pairs], [href for _, href in pairs]


def _image_loc(image: Any) -> object:
    return image if isinstance(image, str) else _first(image, "loc", "url", "src")


def _medium(kind: type[Medium], value: Any) -> Medium:
    if isinstance(value, kind):
        return value
    value = _parsed(value)
    # The XML nests a news article's name and language, and names each tag singly.
    flat = {**value, **(value.get("publication") or {}), "tags": _first(value, "tags", "tag") or ()}
    return kind(**{field.name: flat[field.name] for field in fields(kind) if field.name in flat})
