"""Writing the pages of `read` as text, JSON Lines or CSV."""

from collections.abc import Iterable, Iterator

import orjson

from sitemapsmith.clean.fields import FIELDS, Type
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.page import Video
from sitemapsmith.model.plain import Json
from sitemapsmith.text.display import not_a_formula, printable
from sitemapsmith.xml.pages import links_by_code

_READ = [field for field in FIELDS if field.is_tag or field.is_nested]
_COLUMNS = ("loc", *(field.name for field in _READ), "section", "file", "line")


def _as_text(batches: Iterable[Batch]) -> Iterator[bytes]:
    for batch in batches:
        locs = batch.locs
        text = locs.str.join("\n").item() if hasattr(locs, "str") else "\n".join(locs)
        is_safe = (batch.is_plain and text.isascii()) or "".join(locs).isprintable()
        yield (text if is_safe else "\n".join(map(printable, locs))).encode()
        yield b"\n"


def _as_json_lines(batches: Iterable[Batch]) -> Iterator[bytes]:
    for batch in batches:
        yield b"\n".join(map(orjson.dumps, _records(batch))) + b"\n"


def _as_csv(batches: Iterable[Batch]) -> Iterator[bytes]:
    yield f"{','.join(_COLUMNS)}\r\n".encode()
    for batch in batches:
        rows = (",".join(map(_cell, map(record.get, _COLUMNS))) for record in _records(batch))
        yield ("\r\n".join(rows) + "\r\n").encode()


PAGE_FORMATS = {"text": _as_text, "jsonl": _as_json_lines, "csv": _as_csv}


def _records(batch: Batch) -> list[dict[str, object]]:
    """Return a record for each page, with only the fields that have a value."""
    records: list[dict[str, object]] = [{"loc": loc} for loc in batch.locs]
    for field in (field for field in _READ if field.name in batch.columns):
        name, convert = field.name, _CONVERTERS.get(field.type, field.read)
        for record, value in zip(records, batch.values(name), strict=True):
            if value:
                record[name] = convert(value) if convert else value  # type: ignore[arg-type]
    section = batch.documents[0].section
    place = {"section": section, "file": batch.file} if section else {"file": batch.file}
    for record, line in zip(records, batch.lines, strict=True):
        record.update(place, line=line)
    return records


def _video_records(videos: Iterable[Video]) -> list[dict[str, Json]]:
    return [{name: value for name, value in video.to_dict().items() if value} for video in videos]


# Dates stay as they were written.
_CONVERTERS = {Type.DATE: None, Type.LINKS: links_by_code, Type.VIDEOS: _video_records}


def _cell(value: object) -> str:
    """Quote a cell by RFC 4180. The csv module takes three times as long."""
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = not_a_formula(
        printable(value if isinstance(value, str) else orjson.dumps(value).decode())
    )
    needs_quotes = '"' in text or "," in text or ";" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
