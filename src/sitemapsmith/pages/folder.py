"""A built site in a folder: its files, and the URLs that a web server gives them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from hashlib import file_digest
from itertools import chain, starmap, tee
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from sitemapsmith.bulk.workers import map_in_processes
from sitemapsmith.clean.documents import names_a_document
from sitemapsmith.clean.origins import folder_name, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.facts import NO_FILE, NOT_HTML, PageFacts, Wanted
from sitemapsmith.model.options import PageOptions, Progress
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.generator import DATES, SPELLING, Entry, GeneratorSitemap
from sitemapsmith.pages.html import (
    MAX_PAGE_BYTES,
    read_page,
    soft_404_in_file,
    styles_and_scripts,
    unreadable,
)
from sitemapsmith.pages.leftovers import SHELL_NAME, is_empty_shell, other_purpose
from sitemapsmith.pages.mirror import PAGE_ENDING, Mirror
from sitemapsmith.pages.spelling import SAMPLED_PAGES, Spelling
from sitemapsmith.pages.transfer import compressed, decompressed, facts_from, values_of
from sitemapsmith.text.encoding import SEGMENT_MARKS
from sitemapsmith.web.bucket_paths import AnyPath, BucketPath
from sitemapsmith.xml.disk import robots_in

_SUFFIXES = (".html", ".htm", ".xhtml")
_FILES_A_TASK = 200
_BYTES_A_TASK = 5 << 20  # a worker holds the links and images of all its task's pages
_REMEMBERED_URLS = 1 << 16


class _File(NamedTuple):
    path: str
    root: str
    name: str  # under the root's folder, with / between its parts
    is_second_name: bool


class SiteFolder:
    """A site on several hosts has a folder for each, as `build` lays them out."""

    def __init__(self, location: AnyPath, site: Site, options: PageOptions) -> None:
        self.path, self._options = location, options
        self._mirror: Mirror | None = None
        if isinstance(location, BucketPath):
            self._mirror = Mirror(
                location, lambda n: self._is_wanted(n) or n.endswith("robots.txt")
            )
        path = self._mirror.folder if self._mirror else Path(str(location))
        self.files_read = 0
        self.identity = lru_cache(_REMEMBERED_URLS)(self._identity)
        by_host = len(site.roots) > 1 and (path / folder_name(site.base_url)).is_dir()
        self.site = site if by_host else site.with_base_only()
        roots = self.site.roots
        self._folders = {root: path / folder_name(root) if by_host else path for root in roots}
        walks = starmap(self._files, self._folders.items())
        self._walk: Iterator[_File] = chain.from_iterable(walks)
        # Under a base path, the folder's robots.txt is not the host's, and no crawler reads it.
        self._robots = {
            root: robots_in(folder)
            for root, folder in self._folders.items()
            if root == f"{origin_of(root)}/" and not options.ignore_robots
        }

    def _identity(self, url: str) -> str:
        """The same for all the URLs that hosts serve from one file."""
        stem, ending = stem_and_ending(url)
        slash = "/" if ending.startswith("/") and stem in self._twins else ""
        return stem + slash + "".join(url.partition("?")[1:])

    @cached_property
    def generator(self) -> GeneratorSitemap:
        return GeneratorSitemap(self.path, self.site, self.identity)

    def pages(self, wanted: Wanted, progress: Progress, inherits: bool) -> Iterator[PageFacts]:
        """With `inherits`, the generator's sitemap fills in what a page does not say."""
        for pages in self._read_in_tasks(self._each_file(), wanted):
            self.files_read += len(pages)
            progress("Reading", self.files_read, len(self._all_files), "pages")
            with _reading():
                for facts in pages:
                    self._complete(facts, self.generator.get(facts.url) if inherits else None)
                    facts.file = self._shown(str(facts.file))
            yield from pages

    def read_again(self, pages: Iterable[PageFacts]) -> dict[str, PageFacts]:
        """With their content, by their URLs."""
        urls = {facts.file: facts.url for facts in pages}
        files = (file for file in self._all_files if self._shown(file.path) in urls)
        read = chain.from_iterable(self._read_in_tasks(files, Wanted(content=True)))
        return {urls[self._shown(str(facts.file))]: facts for facts in read}

    def other_file(self, url: str) -> PageFacts:
        """What a server would have at a URL that is no page's: another kind of file, or nothing."""
        root = self._root_of(url)
        name = unquote(url.removeprefix(root).partition("?")[0], errors="surrogateescape")
        names = (f"{name}{end}" for end in ("", "/index.html", ".html", PAGE_ENDING))
        paths = (self._folders[root].joinpath(*name.split("/")) for name in names)
        if ".." in name.split("/") or not any(map(os.path.isfile, paths)):
            return PageFacts(url, broken=NO_FILE)
        return PageFacts(url, not_a_page=NOT_HTML, is_blocked=self._is_blocked(url))

    def lacks(self, url: str) -> bool:
        """Whether the folder would have to hold the URL's file, and does not."""
        return url.startswith(tuple(self._folders)) and bool(self.other_file(url).broken)

    def is_other_kind(self, url: str) -> bool:
        """Whether the URL is that of a file such as a PDF."""
        return _has_other_suffix(url) and not self.other_file(url).broken

    def can_vouch_for(self, url: str) -> bool:
        """Whether a file that the folder lacks is missing from the site too."""
        return url.startswith(tuple(self._folders)) and not (
            _has_other_suffix(url) and self._has_only_pages
        )

    @cached_property
    def _has_only_pages(self) -> bool:
        """A folder that lacks even its styles and scripts gets its other files from elsewhere."""
        front = min(self._all_files, key=lambda f: (f.name.count("/"), f.name != "index.html"))
        try:
            data = Path(front.path).read_bytes()
        except OSError:  # the file has been reported as a page
            return False
        used = styles_and_scripts(data, _url_of(front, drop_html=False))
        own = [url for url in used if url.startswith(tuple(self._folders))]
        return bool(own) and all(map(self.lacks, own))

    def _shown(self, file: str) -> str:
        return self._mirror.shown(file) if self._mirror else file

    def _complete(self, facts: PageFacts, entry: Entry | None) -> None:
        """Adds what only the site as a whole can tell of a page."""
        ending = stem_and_ending(facts.url)[1]
        spelling = entry.spelling if entry and not facts.canonical else None
        if ending == ".html" and not facts.canonical and self._spelling.is_known:
            facts.url = self._spelling.of(facts.url)
        elif spelling and stem_and_ending(spelling)[1] != ending and not self._options.drop_html:
            facts.url = spelling
            self.generator.used.add(SPELLING)
        if entry and entry.lastmod and not (facts.modified or facts.noindex):
            facts.modified = entry.lastmod
            self.generator.used.update([DATES] * (self._options.lastmod in ("declared", "content")))
        if entry and len({href for _, href in facts.head_links}) < 2:
            facts.sitemap_links = entry.links
        if facts.is_shell and not (entry or facts.not_a_page) and self._is_spare_shell(facts):
            facts.not_a_page = "an empty application shell"
        facts.is_blocked = self._is_blocked(facts.url)

    def _is_spare_shell(self, facts: PageFacts) -> bool:
        """What scripts fill is a page all the same, if it has a title or links of its own."""
        if facts.url in self._folders or facts.canonical or facts.head_links or facts.redirect:
            return False
        is_named_so = SHELL_NAME.search(Path(facts.file or "").as_posix()) is not None
        return is_named_so or facts.title.strip() in ("", *self._front_titles)

    @cached_property
    def _front_titles(self) -> list[str]:
        fronts = [file for file in self._all_files if file.name == "index.html"]
        return [facts.title.strip() for facts in self._read(fronts, Wanted())]

    @cached_property
    def _spelling(self) -> Spelling:
        files = [file for file in self._all_files if file.name.endswith(".html")]
        addresses = (stem_and_ending(_url_of(file, drop_html=False)) for file in files)
        stems = {stem for stem, ending in addresses if ending == ".html"} - self._twins
        # The pages nearest the top lead to the most others.
        sample = sorted(
            files, key=lambda file: file.name.count("/") - file.name.endswith("index.html")
        )
        return Spelling(self._read(sample[:SAMPLED_PAGES], Wanted(links=True)), stems, self.site)

    def _read_in_tasks(self, files: Iterator[_File], wanted: Wanted) -> Iterator[list[PageFacts]]:
        read = partial(_read_task, wanted, self._options.drop_html, self._options.engine)
        with _reading():
            for result in map_in_processes(read, _tasks(files)):
                pages = map(facts_from, decompressed(result))
                yield list(map(self._mirror.as_served, pages) if self._mirror else pages)

    def _read(self, files: list[_File], wanted: Wanted) -> list[PageFacts]:
        return _read_files(wanted, self._options.drop_html, self._options.engine, files)

    @cached_property
    def _all_files(self) -> list[_File]:
        with _reading():
            return list(self._each_file())

    def _each_file(self) -> Iterator[_File]:
        """The folders are walked once, and reading starts before that is over."""
        self._walk, files = tee(self._walk)
        return files

    @cached_property
    def _twins(self) -> set[str]:
        """The stems that have two files, as a.html and a/index.html are."""
        names = {file.root + file.name for file in self._all_files}
        return {
            stem_and_ending(_url_of(file, drop_html=False))[0]
            for file in self._all_files
            if f"{file.root}{file.name.rpartition('.')[0]}/index.html" in names
        }

    def _is_wanted(self, name: str) -> bool:
        return name.lower().endswith(_SUFFIXES) or (
            self._options.documents and names_a_document(name)
        )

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
                elif self._is_wanted(entry.name) and entry.is_file():
                    name = prefix + entry.name.removesuffix(PAGE_ENDING)
                    yield _File(entry.path, root, name, is_copy)

        return walk(str(top), "", False) if top.is_dir() else iter(())


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _has_other_suffix(url: str) -> bool:
    return not stem_and_ending(url)[1] and "." in url.rpartition("/")[2]


def _url_of(file: _File, drop_html: bool) -> str:
    name = re.sub(r"(^|/)index\.html?$", r"\1", file.name)
    name = name.removesuffix(".html") if drop_html else name
    return file.root + quote(os.fsencode(name), safe=SEGMENT_MARKS + "/")


def _tasks(files: Iterable[_File]) -> Iterator[list[_File]]:
    task, size = list[_File](), 0
    for file in files:
        task.append(file)
        size += os.path.getsize(file.path)  # noqa: PTH202
        if len(task) == _FILES_A_TASK or size >= _BYTES_A_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _read_task(wanted: Wanted, drop_html: bool, engine: str, files: list[_File]) -> bytes:
    """Compressed, since the results of many tasks may wait for their turn."""
    return compressed(list(map(values_of, _read_files(wanted, drop_html, engine, files))))


def _read_files(
    wanted: Wanted, drop_html: bool, engine: str, files: list[_File]
) -> list[PageFacts]:
    pages = []
    for file in files:
        url = _url_of(file, drop_html)
        try:
            pages.append(_read_file(file, url, wanted, engine))
        except Exception as error:  # whatever is wrong with one file, the others can be read
            pages.append(replace(unreadable(url, error), file=file.path))
    return pages


def _read_file(file: _File, url: str, wanted: Wanted, engine: str) -> PageFacts:
    if file.is_second_name:
        return PageFacts(url, file.path, not_a_page="a symbolic link to another page")
    with open(file.path, "rb") as stream:  # noqa: PTH123
        if not file.path.lower().endswith(_SUFFIXES):
            content = file_digest(stream, "sha256").hexdigest() if wanted.content else None
            return PageFacts(url, file.path, content=content)
        data = stream.read(min(os.fstat(stream.fileno()).st_size, MAX_PAGE_BYTES))
    facts = read_page(data, url, wanted, engine)
    facts.file, facts.not_a_page = file.path, other_purpose(file.name, facts.title, data)
    facts.is_shell = is_empty_shell(data)
    if not facts.not_a_page:
        facts.soft_404 = soft_404_in_file(data, facts)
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
