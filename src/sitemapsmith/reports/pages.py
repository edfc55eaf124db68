"""Pages that were read, as text, JSON Lines or CSV."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

import orjson

from sitemapsmith.text.display import printable
from sitemapsmith.xml.events import Entries
from sitemapsmith.xml.pages import priority_number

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
        rows = (",".join(map(_cell, map(record.get, _COLUMNS))) for record in _records(entries))
        yield ("\r\n".join(rows) + "\r\n").encode()


PAGE_FORMATS: dict[str, Callable[[Iterable[Entries]], Iterator[bytes]]] = {
    "text": _as_text,
    "jsonl": _as_json_lines,
    "csv": _as_csv,
}


def _records(entries: Entries) -> Iterator[dict[str, Any]]:
    document, section = entries.document, entries.document.section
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
        if section:
            record["section"] = section
        record["file"], record["line"] = document.name, line
        yield record


def _cell(value: Any) -> str:
    """By RFC 4180. The csv module goes letter by letter, and takes three times as long."""
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = printable(value if isinstance(value, str) else orjson.dumps(value).decode())
    if text.startswith(("=", "+", "-", "@")):
        text = f"'{text}"  # a spreadsheet would run it as a formula
    return (
        '"' + text.replace('"', '""') + '"' if '"' in text or "," in text or ";" in text else text
    )
