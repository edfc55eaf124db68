"""Putting hreflang links into a page's file, and into the compressed copies that lie beside it."""

from pathlib import Path

from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.records import LinkList, PageRecord, Wanted
from sitemapsmith.pages.head import with_head_links
from sitemapsmith.pages.html import read_page
from sitemapsmith.publish.folder import replace_file
from sitemapsmith.web.codings import CODINGS_BY_ENDING, CodingError, decoded, encoded

_MOST_BYTES = 256 << 20


def update_files(record: PageRecord, wanted: LinkList | None, write: bool) -> list[str]:
    """Returns those that were outdated. With `wanted` None, the page itself is right already."""
    path = Path(str(record.file))
    copies = {Path(f"{path}{ending}"): coding for ending, coding in CODINGS_BY_ENDING.items()}
    copies = {copy: coding for copy, coding in copies.items() if copy.is_file()}
    if wanted is None and not copies:
        return []
    try:
        before = path.read_bytes()
        after = before if wanted is None else with_head_links(before, wanted)
        links = _links_in(after, record)
        if write and after != before and len(links) != len(wanted or ()):
            raise IncompleteError(f"{path}: its head cannot hold the links. Mend its markup.")
        # A server sends a copy in the page's place, so one with other links is made again.
        stale = (c for c in copies if _links_in(_content_of(c, copies[c]), record) != links)
        outdated = [*copies, path] if after != before else list(stale)
        for file in outdated if write else ():
            replace_file(file, encoded(after, copies[file]) if file in copies else after)
    except OSError as error:
        remedy = "Run this again once it can be."
        raise IncompleteError(f"Cannot update {path}: {error.strerror}. {remedy}") from error
    return sorted(map(str, outdated))


def _content_of(copy: Path, coding: str) -> bytes:
    try:
        return decoded(copy.read_bytes(), coding, _MOST_BYTES)
    except CodingError:
        return b""


def _links_in(data: bytes, record: PageRecord) -> LinkList:
    return read_page(data, record.url, Wanted(), record.engine).head_links
