"""Pages that were read, as text, JSON Lines or CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

import orjson

from sitemapsmith.core.text import printable
from sitemapsmith.reader.events import Entries
from sitemapsmith.reader.pages import priority_number

_NESTED = ("alternates", "images", "videos", "news")
_COLUMNS = ("loc", "lastmod", "changefreq", "priority", *_NESTED, "section", "file", "line")


def _as_text(runs: Iterable[Entries]) -> Iterator[bytes]:
    for entries in runs:
        is_safe = "".join(entries.locs).isprintable()
        yield ("\n".join(entries.locs if is_safe else map(printable, entries.locs)) + "\n").encode()


def _as_json_lines(runs: Iterable[Entries]) -> Iterator[bytes]:
    for entries in runs:
        yield b"\n".join(map(orjson.dumps, _records(entries))) + b"\n"


def _as_csv(runs: Iterable[Entries]) -> Iterator[bytes]:
    yield f"{','.join(_COLUMNS)}\r\n".encode()
    for entries in runs:
        text = io.StringIO()
        rows = (
            [_cell(record[n]) if n in record else "" for n in _COLUMNS]
            for record in _records(entries)
        )
        csv.writer(text).writerows(rows)
        yield text.getvalue().encode()


PAGE_FORMATS: dict[str, Callable[[Iterable[Entries]], Iterator[bytes]]] = {
    "text": _as_text,
    "jsonl": _as_json_lines,
    "csv": _as_csv,
}


def _records(entries: Entries) -> Iterator[dict[str, Any]]:
    document = entries.document
    columns = (entries.lastmods, entries.changefreqs, entries.priorities, entries.extensions)
    for loc, lastmod, changefreq, priority, more, line in zip(
        entries.locs, *columns, entries.lines, strict=True
    ):
        record: dict[str, Any] = {"loc": loc}
        if lastmod:
            record["lastmod"] = lastmod
        if changefreq:
            record["changefreq"] = changefreq
        if priority:
            record["priority"] = priority_number(priority)
        if more.links:
            record["alternates"] = dict(more.links)
        if more.images:
            record["images"] = more.images
        if more.videos:
            record["videos"] = [
                {k: v for k, v in asdict(video).items() if v} for video in more.videos
            ]
        if more.news:
            record["news"] = more.news
        if document.section:
            record["section"] = document.section
        record["file"], record["line"] = document.name, line
        yield record


def _cell(value: Any) -> object:
    if isinstance(value, int | float):
        return value
    text = printable(value if isinstance(value, str) else orjson.dumps(value).decode())
    # A spreadsheet would run these as a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
