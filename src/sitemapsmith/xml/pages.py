"""Entries as `Page` objects."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import repeat

from sitemapsmith.clean.dates import parse_w3c
from sitemapsmith.model.page import Page
from sitemapsmith.xml.events import Entries


def pages_of(entries: Entries) -> Iterator[Page]:
    """A value that is valid gets its type; any other stays as it was written."""
    extensions, nothing = entries.extensions, repeat(None)
    return map(
        Page,
        entries.locs,
        map(_lastmod, entries.lastmods),
        nothing,
        nothing,
        repeat(entries.document.section),
        entries.changefreqs,
        map(priority_number, entries.priorities),
        [dict(found.links) for found in extensions],
        [list(found.images) for found in extensions],
        [list(found.videos) for found in extensions],
        [found.news for found in extensions],
        repeat(entries.document.name),
        entries.lines,
    )


@lru_cache(maxsize=1 << 14)
def _lastmod(text: str | None) -> date | str | None:
    return (parse_w3c(text) or text) if text else None


@lru_cache(maxsize=256)
def priority_number(text: str | None) -> float | str | None:
    return float(text) if text and re.fullmatch(r"[0-9]{0,3}\.?[0-9]+", text) else text or None
