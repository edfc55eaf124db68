"""This module turns a sitemap's entries into `Page` objects."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import cast

from sitemapsmith.clean.fields import FIELDS, Field, Type
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.page import REPEAT_SEPARATOR, Links, Page


def pages_of(batch: Batch) -> Iterator[Page]:
    """A value that is valid gets its type; any other stays as it was written."""
    columns = (_column(batch, field) for field in FIELDS)
    return map(Page, *columns, repeat(batch.file), batch.lines)


def links_by_code(links: Links | None) -> dict[str, str]:
    """A code that an entry gives twice keeps both its URLs, so that a build sees the conflict."""
    by_code = dict(links or ())
    if links and len(by_code) < len(links):
        by_code, uses = {}, Counter[str]()
        for code, url in dict.fromkeys(links):
            uses[code] += 1
            by_code[code if uses[code] == 1 else f"{code}{REPEAT_SEPARATOR}{uses[code]}"] = url
    return by_code


def _column(batch: Batch, field: Field) -> Iterable[object]:
    values = batch.values(field.name)
    if field.name == "section":
        return repeat(batch.documents[0].section)
    if field.type == Type.LINKS:
        return [links_by_code(links) if links else {} for links in batch.link_sets]
    if field.type in (Type.URLS, Type.VIDEOS):
        return [[*items] if items else [] for items in cast(Iterable[tuple[object]], values)]
    if field.read and field.name in batch.columns:
        texts = cast(Iterable[str], values)
        return map({text: field.read(text) for text in set(texts) if text}.get, texts)
    return values
