"""A built site in a folder: its files, and the URLs that a web server gives them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from sitemapsmith.bulk.workers import map_in_processes
from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.clean.origins import folder_name, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.facts import ERROR_PAGE, NOT_HTML, PageFacts, Wanted
from sitemapsmith.model.options import PageOptions, Progress
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.html import MAX_PAGE_BYTES, read_page
from sitemapsmith.text.encoding import SEGMENT_MARKS
from sitemapsmith.xml.disk import robots_in

_SUFFIXES = (".html", ".htm", ".xhtml")
_ERROR_NAMES = {"400", "401", "403", "404", "410", "500", "502", "503", "504", "50x", "_not-found"}
_ERROR_TITLE = re.compile(r"(?i)^\s*(?:404\b|$)|not found|찾을 수|見つかり")
_VERIFICATION_NAME = re.compile(
    r"(?:google|naver|yandex_)[0-9a-f]{12,}\.html|baidu_verify_.+|pinterest-[0-9a-f]{5}\.html"
)
_VERIFICATION_TEXT = re.compile(rb"\W*(?:google|naver)-site-verification:")
_FILES_A_TASK = 200


class _File(NamedTuple):
    path: str
    root: str
    name: str  # under the root's folder, with / between its parts
    is_second_name: bool


class SiteFolder:
    """A site on several hosts has a folder for each, as `build` lays them out."""

    def __init__(self, path: Path, site: Site, options: PageOptions) -> None:
        self.path, self._options = path, options
        self.files_read = 0
        by_host = len(site.roots) > 1 and (path / folder_name(site.base_url)).is_dir()
        self.site = site if by_host else site.with_base_only()
        roots = self.site.roots
        self._folders = {root: path / folder_name(root) if by_host else path for root in roots}
        # Under a base path, the folder's robots.txt is not the host's, and no crawler reads it.
        self._robots = {
            root: robots_in(folder)
            for root, folder in self._folders.items()
            if root == f"{origin_of(root)}/" and not options.ignore_robots
        }

    def identity(self, url: str) -> str:
        """The same for all the URLs that hosts serve from one file."""
        stem, ending = stem_and_ending(url)
        slash = "/" if ending.startswith("/") and stem in self._twins else ""
        return stem + slash + "".join(url.partition("?")[1:])

    def pages(self, wanted: Wanted, progress: Progress) -> Iterator[PageFacts]:
        files = iter(self._all_files)
        tasks = iter(lambda: list(islice(files, _FILES_A_TASK)), [])
        read = partial(_read_files, wanted, self._options.drop_html, self._options.engine)
        with _reading():
            for pages in map_in_processes(read, tasks):
                self.files_read += len(pages)
                progress("Reading", self.files_read, len(self._all_files), "pages")
                for facts in pages:
                    facts.is_blocked = self._is_blocked(facts.url)
                    yield facts

    def other_file(self, url: str) -> PageFacts:
        """What a server would have at a URL that is no page's: another kind of file, or nothing."""
        root = self._root_of(url)
        name = unquote(url.removeprefix(root).partition("?")[0], errors="surrogateescape")
        names = (f"{name}{end}" for end in ("", "/index.html", ".html"))
        paths = [self._folders[root].joinpath(*name.split("/")) for name in names]
        if ".." in name.split("/") or not any(map(os.path.isfile, paths)):
            return PageFacts(url, broken=f"no such file in {self.path}")
        return PageFacts(url, not_a_page=NOT_HTML, is_blocked=self._is_blocked(url))

    def is_other_kind(self, url: str) -> bool:
        """Whether the URL is that of a file such as a PDF."""
        has_suffix = not stem_and_ending(url)[1] and "." in url.rpartition("/")[2]
        return has_suffix and not self.other_file(url).broken

    @cached_property
    def _all_files(self) -> list[_File]:
        with _reading():
            return [file for root, top in self._folders.items() for file in self._files(root, top)]

    @cached_property
    def _twins(self) -> set[str]:
        """The stems that have two files, as a.html and a/index.html are."""
        names = {file.root + file.name for file in self._all_files}
        return {
            stem_and_ending(_url_of(file, drop_html=False))[0]
            for file in self._all_files
            if f"{file.root}{file.name.rpartition('.')[0]}/index.html" in names
        }

    def _is_blocked(self, url: str) -> bool:
        robots = self._robots.get(self._root_of(url))
        return robots is not None and not robots.allows(url, self._options.engine)

    def _root_of(self, url: str) -> str:
        return next(root for root in self._folders if url.startswith(root))

    def _files(self, root: str, top: Path) -> Iterator[_File]:
        real_top = top.resolve()
        followed = {real_top}

        def walk(folder: str, prefix: str, is_second_name: bool) -> Iterator[_File]:
            with os.scandir(folder) as scan:
                entries = sorted((e for e in scan if e.name[0] != "."), key=lambda e: e.name)
            for entry in entries:
                is_copy = is_second_name
                if entry.is_symlink():
                    target = Path(os.path.realpath(entry.path))
                    is_above = Path(folder).resolve().is_relative_to(target)
                    if entry.is_dir() and (target in followed or is_above):
                        continue
                    followed.add(target)
                    is_inside = target.is_relative_to(real_top)
                    inner = target.relative_to(real_top).parts if is_inside else (".",)
                    is_copy |= not any(part.startswith(".") for part in inner)
                    if not target.exists():
                        continue
                if entry.is_dir():
                    yield from walk(entry.path, f"{prefix}{entry.name}/", is_copy)
                elif entry.name.lower().endswith(_SUFFIXES) and entry.is_file():
                    yield _File(entry.path, root, prefix + entry.name, is_copy)

        return walk(str(top), "", False) if top.is_dir() else iter(())


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _url_of(file: _File, drop_html: bool) -> str:
    name = re.sub(r"(^|/)index\.html?$", r"\1", file.name)
    name = name.removesuffix(".html") if drop_html else name
    return file.root + quote(os.fsencode(name), safe=SEGMENT_MARKS + "/")


def _read_files(
    wanted: Wanted, drop_html: bool, engine: str, files: list[_File]
) -> list[PageFacts]:
    return [_read_file(file, _url_of(file, drop_html), wanted, engine) for file in files]


def _read_file(file: _File, url: str, wanted: Wanted, engine: str) -> PageFacts:
    if file.is_second_name:
        return PageFacts(url, file.path, not_a_page="a symbolic link to another page")
    with open(file.path, "rb") as stream:  # noqa: PTH123
        data = stream.read(min(os.fstat(stream.fileno()).st_size, MAX_PAGE_BYTES))
    facts = read_page(data, url, wanted, engine)
    facts.file, facts.not_a_page = file.path, _other_purpose(file.name, facts.title, data)
    if facts.canonical and _misses_by_an_escape(facts.canonical, url):
        facts.bad_canonical = (
            f"its path on disk is percent-encoded, so a server will not find it at its canonical, "
            f"{facts.canonical}; name it in plain letters, as {unquote(file.name)}"
        )
        facts.canonical = None
    return facts


def _misses_by_an_escape(canonical: str, url: str) -> bool:
    stem = stem_and_ending(url)[0]
    other = stem_and_ending(canonical)[0]
    return "%" in stem and stem != other == unquote(stem, errors="surrogateescape")


def _other_purpose(name: str, title: str, data: bytes) -> str | None:
    has_such_name = _VERIFICATION_NAME.fullmatch(name.rpartition("/")[2])
    if has_such_name or _VERIFICATION_TEXT.match(data, 0, 99):
        return "a search engine's verification file"
    if data.startswith(b"{%"):
        return "a template"
    *folders, last = stem_and_ending(quote(os.fsencode(f"/{name}")))[0].split("/")
    if last.partition(".")[0] not in _ERROR_NAMES:
        return None
    # /products/404 and /page/500/ are pages like their neighbours.
    is_on_top = all(f in ("", "error", "errors") or language_of_folder(f) for f in folders)
    return ERROR_PAGE if is_on_top or (last == "404" and _ERROR_TITLE.search(title)) else None
