"""This module opens the files of a sitemap on disk or in a bucket.

It never leads to the web, nor out of the sitemap's own folder.
"""

import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import count, takewhile
from pathlib import Path
from typing import IO

from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Document
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.limits import ENTRY_POINT, USUAL_NAMES
from sitemapsmith.model.stamp import STAMP_BYTES, index_name, read_stamp
from sitemapsmith.policy.robots import MAX_ROBOTS_BYTES, Robots
from sitemapsmith.text.messages import Message, cause_of, sentences
from sitemapsmith.web.bucket_paths import AnyPath, BucketPath, any_path
from sitemapsmith.xml.bytestream import StopReadingError, inflated
from sitemapsmith.xml.file_sources import FileRef, UnavailableError, path_names
from sitemapsmith.xml.packing import unpacked


def require_path(target: str) -> AnyPath:
    path = any_path(target)
    if target == "-" and sys.stdin is None:
        raise UsageError(
            Message("Standard input is closed, so - has nothing to read. Name a file.")
        )
    if target != "-" and not path.exists():
        hint = did_you_mean(target, map(str, entries_of(path.parent)))
        if not hint and re.match(r"www\.|[\w.-]+\.(com|net|org|kr|jp|io)(/|$)", target):
            hint = Message("An address needs its scheme: https://{target}", target=target)
        elif re.search(r"(?i)\b(?:host|server|dbname)\s*=", target):
            hint = Message(
                "A database's address has the form postgresql://USER:PASSWORD@HOST/NAME."
            )
        raise UsageError(sentences(Message("{target} does not exist.", target=target), hint))
    return path


class Disk:
    """This is the `FileSource` for a path."""

    origin = None

    def __init__(self, target: str | AnyPath, site: Site | None) -> None:
        self.path = require_path(target) if isinstance(target, str) else target
        self.is_whole_site = self.path.is_dir()
        self.folder = self.path if self.is_whole_site else self.path.parent
        self.hosts: list[str] = []
        self._base_url = site and site.base_url

    def entry_points(self) -> list[FileRef]:
        if not self.is_whole_site:
            return [FileRef(str(self.path), None)]
        paths = _entry_files(self.folder)
        top = FileRef(str(self.folder / "robots.txt"), None)
        named = [self.child(loc, top) for loc in (self.robots() or Robots()).sitemaps]
        paths += (path for ref in named if (path := self._path_of(ref)).is_file())
        entries = [] if paths else entries_of(self.folder)
        for host in (entry for entry in entries if "." in entry.name and entry.is_dir()):
            if found := _entry_files(host):
                paths += found
                self.hosts.append(host.name.replace("_", ":"))
        paths = paths or [entry for entry in entries if fnmatchcase(entry.name, "*sitemap*.xml*")]
        names = dict.fromkeys(map(str, paths or [self.folder / ENTRY_POINT]))
        return [FileRef(name, None) for name in names]

    def has_sitemap(self) -> bool:
        return any(self._path_of(ref).is_file() for ref in self.entry_points())

    def child(self, loc: str, parent: FileRef) -> FileRef:
        """Find the file beside the index whose path is the longest ending of the child's."""
        names, index = path_names(loc), self._path_of(parent)
        folders = dict.fromkeys([self.folder, index.parent])
        endings = [folder.joinpath(*names[i:]) for i in range(len(names)) for folder in folders]
        # /ko/sitemap.xml is missing, not the index itself, when there is no folder ko.
        depth = self._base_url.count("/") - 3 if self._base_url else 0
        fit = (path for path in endings if path != index or len(names) == depth + 1)
        with suppress(OSError):  # such as a name too long for the file system
            return FileRef(str(next((path for path in fit if path.is_file()), endings[0])), loc)
        return FileRef(str(endings[0]), loc)

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]:
        try:
            return sys.stdin.buffer if ref == ("-", None) else self._path_of(ref).open("rb")
        except (OSError, ValueError) as error:
            raise UnavailableError(cause_of(error)) from None

    def robots(self) -> Robots | None:
        return None if str(self.path) == "-" else robots_in(self.folder)

    def _path_of(self, ref: FileRef) -> AnyPath:
        return self.path.at(ref.name) if isinstance(self.path, BucketPath) else Path(ref.name)


def robots_in(folder: AnyPath) -> Robots | None:
    path = folder / "robots.txt"
    if not path.is_file():
        return None
    with path.open("rb") as file:  # a bucket may hold it compressed
        return Robots(unpacked(file.read(MAX_ROBOTS_BYTES), MAX_ROBOTS_BYTES))


def entries_of(folder: AnyPath) -> list[AnyPath]:
    """List a folder in order. One that cannot be listed has no entries."""
    with suppress(OSError):
        return sorted(folder.iterdir(), key=lambda path: path.name)
    return []


def head_of(path: AnyPath) -> bytes:
    try:
        if isinstance(path, BucketPath):
            return unpacked(path.head(2 * STAMP_BYTES), STAMP_BYTES)
        with path.open("rb") as file:
            return next(inflated(file, Document(""), lambda _: None))[:STAMP_BYTES]
    except (OSError, StopReadingError):
        return b""


def own_entry_point(folder: AnyPath) -> AnyPath | None:
    """Find the entry point that a build left in a folder, whatever its name."""

    def is_it(path: AnyPath) -> bool:
        stamp = read_stamp(head_of(path)) if path.is_file() else None
        return bool(stamp and stamp.is_entry_point and stamp.name.split("/")[-1] == path.name)

    if is_it(folder / ENTRY_POINT):
        return folder / ENTRY_POINT
    paths = [path for path in entries_of(folder) if path.name.endswith((".xml", ".xml.gz"))]
    with ThreadPoolExecutor(8) as pool:  # each look into a bucket takes a round trip
        return next(
            (p for p, is_so in zip(paths, pool.map(is_it, paths), strict=True) if is_so), None
        )


def _entry_files(folder: AnyPath) -> list[AnyPath]:
    if own := own_entry_point(folder):
        indexes = (folder / index_name(own.name, number) for number in count(1))
        return list(takewhile(lambda path: path.is_file() and read_stamp(head_of(path)), indexes))
    return [folder / name for name in USUAL_NAMES if (folder / name).is_file()][:1]
