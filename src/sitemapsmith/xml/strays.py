"""This module finds *strays*: sitemap files in a built site's folder that nothing names."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.stamp import read_stamp
from sitemapsmith.text.display import shown_name
from sitemapsmith.web.bucket_paths import AnyPath
from sitemapsmith.xml.disk import Disk, entries_of, head_of

_NAME = re.compile(r"(?i)(?!\.).*sitemap.*\.xml(?:\.gz)?")


class Stray(NamedTuple):
    """This is a stray, with the files that it names. Its faults are ignored."""

    files: list[str]
    batches: list[Batch]


def foreign_sitemaps(folder: AnyPath) -> list[AnyPath]:
    """List other tools' sitemaps in a folder and just below it. sitemap.xml comes first."""
    inner = (path for path in entries_of(folder) if path.name[0] != "." and path.is_dir())
    found = (path for parent in (folder, *inner) for path in _named_like_sitemaps(parent))
    foreign = (path for path in found if path.is_file() and not read_stamp(head_of(path)))
    top = folder / ENTRY_POINT
    return sorted(foreign, key=lambda path: (path != top, "index" not in path.name, path))


def _named_like_sitemaps(folder: AnyPath) -> list[AnyPath]:
    with suppress(OSError):
        # Names alone, as a path for each of a large site's files would take long.
        is_local = isinstance(folder, Path)
        names = os.listdir(str(folder)) if is_local else [path.name for path in folder.iterdir()]  # noqa: PTH208
        return [folder / name for name in names if _NAME.fullmatch(name)]
    return []


def read_strays(
    folder: AnyPath, paths: list[AnyPath], site: Site, done: Collection[str] = ()
) -> Iterator[Stray]:
    """Read each file once, unless it is among those that are `done`."""
    from sitemapsmith.xml.walk import Walk, is_pages  # most folders need no XML parser

    seen = set(done)
    for path in paths:
        if shown_name(str(path)) in seen:
            continue
        disk = Disk(path, site)
        disk.folder = folder
        events = list(Walk(disk))
        files = [
            e.name for e in events if isinstance(e, Document) and e.kind and e.name not in seen
        ]
        seen.update(files)
        if files:
            yield Stray(files, [e for e in events if is_pages(e) and e.file in files])
