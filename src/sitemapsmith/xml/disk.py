"""A sitemap on disk. It never leads to the network, nor out of its own folder."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.limits import ENTRY_POINT, USUAL_NAMES
from sitemapsmith.model.stamp import read_stamp
from sitemapsmith.policy.robots import MAX_ROBOTS_BYTES, Robots
from sitemapsmith.xml.file_sources import FileRef, UnavailableError, path_names


def require_path(target: str) -> Path:
    path = Path(target)
    if target == "-" and sys.stdin is None:
        raise UsageError("Standard input is closed, so - has nothing to read. Name a file.")
    if target != "-" and not path.exists():
        hint = did_you_mean(target, map(str, path.parent.glob("*")))
        if not hint and re.match(r"www\.|[\w.-]+\.(com|net|org|kr|jp|io)(/|$)", target):
            hint = f" An address needs its scheme: https://{target}"
        elif re.search(r"(?i)\b(?:host|server|dbname)\s*=", target):
            hint = " A database's address has the form postgresql://USER:PASSWORD@HOST/NAME."
        raise UsageError(f"{target} does not exist.{hint}")
    return path


class Disk:
    origin = None

    def __init__(self, target: str, site: Site | None) -> None:
        self.path = require_path(target)
        self.folder = self.path if self.path.is_dir() else self.path.parent
        self.is_whole_site = self.path.is_dir()
        self.hosts: list[str] = []
        self._base_url = site and site.base_url

    def entry_points(self) -> list[FileRef]:
        if not self.path.is_dir():
            return [FileRef(str(self.path), None)]
        top = FileRef(str(self.folder / "robots.txt"), None)
        named = [self.child(loc, top) for loc in (self.robots() or Robots()).sitemaps]
        paths = _entry_files(self.folder) + [Path(ref.name) for ref in named]
        paths = [path for path in paths if path.is_file()]
        if not paths:
            hosts = sorted(self.folder.glob("*.*/"))
            paths = [path for host in hosts for path in _entry_files(host)]
            self.hosts = [path.parent.name.replace("_", ":") for path in paths]
        paths = paths or sorted(self.folder.glob("*sitemap*.xml*")) or [self.folder / ENTRY_POINT]
        return [FileRef(str(path), None) for path in dict.fromkeys(paths)]

    def child(self, loc: str, parent: FileRef) -> FileRef:
        """The file beside the index whose path is the longest ending of the child's."""
        names = path_names(loc)
        folders = dict.fromkeys([self.folder, Path(parent.name).parent])
        endings = [folder.joinpath(*names[i:]) for i in range(len(names)) for folder in folders]
        # /ko/sitemap.xml is missing, not the index itself, when there is no folder ko.
        depth = self._base_url.count("/") - 3 if self._base_url else 0
        fit = (p for p in endings if p != Path(parent.name) or len(names) == depth + 1)
        with suppress(OSError):  # such as a name too long for the file system
            return FileRef(str(next(filter(Path.is_file, fit), endings[0])), loc)
        return FileRef(str(endings[0]), loc)

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]:
        try:
            return sys.stdin.buffer if ref == ("-", None) else Path(ref.name).open("rb")
        except (OSError, ValueError) as error:
            raise UnavailableError(getattr(error, "strerror", None) or str(error)) from None

    def robots(self) -> Robots | None:
        return None if str(self.path) == "-" else robots_in(self.folder)


def robots_in(folder: Path) -> Robots | None:
    path = folder / "robots.txt"
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return Robots(file.read(MAX_ROBOTS_BYTES))


def _entry_files(folder: Path) -> list[Path]:
    usual = [folder / name for name in USUAL_NAMES if (folder / name).is_file()]
    further = (path for path in folder.glob("sitemap_*.xml") if path.stem[8:].isdigit())
    return usual[:1] + sorted(path for path in further if usual and _is_our_index(path))


def _is_our_index(path: Path) -> bool:
    with path.open("rb") as file:
        return read_stamp(file.read(1024)) is not None
