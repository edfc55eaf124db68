"""The sitemaps in a built site's folder besides the one that search engines are given."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.stamp import read_stamp
from sitemapsmith.text.display import shown_name
from sitemapsmith.xml.bytestream import StopReadingError, inflated
from sitemapsmith.xml.disk import Disk

_NAME = re.compile(r"(?i)(?!\.).*sitemap.*\.xml(?:\.gz)?")


class Stray(NamedTuple):
    """A file, with those that it names. Its faults are no concern of the reader's."""

    files: list[str]
    batches: list[Batch]


def foreign_sitemaps(folder: Path) -> list[Path]:
    """Those on top, and in the folders of languages and sections. sitemap.xml comes first."""
    found = []
    with suppress(OSError):
        folders = [folder, *(Path(entry) for entry in os.scandir(folder) if entry.is_dir())]
        for inner in (inner for inner in folders if inner == folder or inner.name[0] != "."):
            found += [inner / name for name in os.listdir(inner) if _NAME.fullmatch(name)]  # noqa: PTH208
    foreign = (path for path in found if path.is_file() and not read_stamp(head_of(path)))
    return sorted(foreign, key=lambda p: (p != folder / "sitemap.xml", "index" not in p.name, p))


def head_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return next(inflated(file, Document(""), lambda _: None))[:1024]
    except (OSError, StopReadingError):
        return b""


def read_strays(
    folder: Path, paths: list[Path], site: Site, done: Collection[str] = ()
) -> Iterator[Stray]:
    """Each file once, unless it is among those that are `done`."""
    from sitemapsmith.xml.walk import Walk, is_pages  # most folders need no XML parser

    seen = set(done)
    for path in paths:
        if shown_name(str(path)) in seen:
            continue
        disk = Disk(str(path), site)
        disk.folder = folder
        events = list(Walk(disk))
        files = [
            e.name for e in events if isinstance(e, Document) and e.kind and e.name not in seen
        ]
        seen.update(files)
        if files:
            yield Stray(files, [e for e in events if is_pages(e) and e.file in files])
