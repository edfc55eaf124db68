"""A built site in a folder: its files, and the URLs that a web server gives them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from hashlib import file_digest
from itertools import chain, repeat, starmap, tee
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from sitemapsmith.bulk.workers import map_in_processes
from sitemapsmith.clean.documents import names_a_document
from sitemapsmith.clean.origins import folder_name, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.options import PageOptions, Progress
from sitemapsmith.model.records import NO_FILE, NonPage, PageRecord, Wanted
from sitemapsmith.pages import survey
from sitemapsmith.pages.addresses import has_other_suffix, stem_and_ending
from sitemapsmith.pages.blobs import Blob, BlobStore, compressed, decompressed
from sitemapsmith.pages.classify import is_hosts_error_page, is_ruled_out, is_shell
from sitemapsmith.pages.generator import CHOICE, DATES, SPELLING, GeneratorEntry, GeneratorSitemap
from sitemapsmith.pages.html import MAX_PAGE_BYTES, read_page, styles_and_scripts, unreadable
from sitemapsmith.pages.mirror import PAGE_ENDING, Mirror
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.pages.template import SAMPLED_PAGES
from sitemapsmith.text.encoding import SEGMENT_PUNCTUATION
from sitemapsmith.text.messages import Message, cause_of
from sitemapsmith.web.bucket_paths import AnyPath, BucketPath
from sitemapsmith.xml.disk import robots_in

_SUFFIXES = (".html", ".htm", ".xhtml")
_FILES_A_TASK = 200
BYTES_A_TASK = 5 << 20  # a worker holds the links and images of all its task's pages
_SAMPLED_BYTES = 4 << 20  # the sample for the template ends here
_FEWEST_SAMPLED = 40  # but not before it has so many pages
_REMEMBERED_URLS = 1 << 16
_FEW_PAGES = 5

_SPELLING_SAMPLE = 100


class _File(NamedTuple):
    path: str
    root: str
    name: str  # under the root's folder, with / between its parts
    is_second_name: bool


class _Spelling:
    """Tells from a site's own links whether it calls about.html by that name, or /about."""

    def __init__(self, sample: Iterable[PageRecord], stems: Container[str], site: Site) -> None:
        """`stems` are those of the files that end in .html, and are no folder's index."""
        links = set[str]()
        for record in sample:
            own = stem_and_ending(record.url)[0]
            links.update(
                record.links, (h for _, h in record.alternates if stem_and_ending(h)[0] == own)
            )
        found = {stem_and_ending(url) for url in filter(None, map(site.own_url, links))}
        self._found = {(stem, ending) for stem, ending in found if stem in stems}
        counts = Counter(ending for _, ending in self._found)
        self.is_known = bool(counts[""] or counts[".html"])
        self._drops_html = counts[""] > counts[".html"]

    def of(self, url: str) -> str:
        stem = stem_and_ending(url)[0]
        is_only_whole = (stem, ".html") in self._found and (stem, "") not in self._found
        return url.removesuffix(".html") if self._drops_html and not is_only_whole else url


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
        self._blobs, self._closely_read = BlobStore(), dict[str, Blob]()  # by file
        self._file_at: dict[str, str] = {}  # of those, by identity
        self.model = SiteModel(self.site, self._record_of, self.identity, options.ignore_canonical)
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
        """Return the same key for all the URLs that hosts serve from one file."""
        stem, ending = stem_and_ending(url)
        slash = "/" if ending.startswith("/") and stem in self._stems_with_two_files else ""
        return stem + slash + "".join(url.partition("?")[1:])

    @cached_property
    def generator(self) -> GeneratorSitemap:
        return GeneratorSitemap(self.path, self.site, self.identity)

    def pages(
        self, wanted: Wanted, progress: Progress, sitemap: Container[str] | None = None
    ) -> Iterator[PageRecord]:
        """Fill `model` before the first page comes. A check gives the identities in its `sitemap`.

        Otherwise, the generator's sitemap fills in what a page does not say.
        """
        inherits, summaries, batches = sitemap is None, list[survey.FileSummary](), list[Blob]()
        # Dating a page by its content needs a close reading of all, so the first can be brief.
        first = Wanted(traits=wanted.traits) if wanted.content else wanted
        read = partial(_read_task, first, *self._reading_options)
        with _reading():
            for data, own in map_in_processes(read, _tasks(self._each_file())):
                batches.append(self._blobs.put(data))
                summaries += map(survey.FileSummary._make, own)
                self.files_read += len(own)
                progress("Reading", self.files_read, len(self._all_files), "pages")

        def records() -> Iterator[PageRecord]:
            for record in chain.from_iterable(decompressed(batch.read()) for batch in batches):
                if closer := self._closely_read.get(record.file):
                    yield decompressed(closer.read())._replace(traits=record.traits)
                else:
                    yield self._completed(record, inherits)

        def is_omitted(url: str) -> bool:
            return (
                self.generator.omits(url) if sitemap is None else self.identity(url) not in sitemap
            )

        with _reading():
            suspects = survey.suspects_among(summaries, is_omitted)
            self._read_closely(
                range(len(summaries)) if wanted.content else suspects, wanted, inherits
            )
            if any(map(self._is_open_to_doubt, (summaries[at].url for at in suspects))):
                self._add_links(summaries, is_omitted, records())
                places = enumerate(self.identity(summary.url) for summary in summaries)
                outdated = (at for at, key in places if key in self.model.outdated)
                self._read_closely(outdated, wanted, inherits)
            yield from records()
            yield from self._listed_documents() if inherits else ()

    def _read_closely(self, places: Iterable[int], wanted: Wanted, inherits: bool) -> None:
        """Read these files' fingerprints into the model, after a sample that shows the template."""
        chosen = [self._all_files[at] for at in places]
        sample = _template_sample(self._all_files) if chosen else ()
        # Traits are slow to read, and the first reading has them.
        closely = wanted._replace(fingerprint=True, traits=False)
        read = partial(_read_task, closely, *self._reading_options)
        for file in self._all_files if chosen else ():
            self.model.meet(_url_of(file, drop_html=False))
        unread = (f for f in dict.fromkeys([*sample, *chosen]) if f.path not in self._closely_read)
        for data, _ in map_in_processes(read, _tasks(list(unread))):
            for as_read in decompressed(data):
                record = self._completed(as_read, inherits)
                self._closely_read[as_read.file] = self._blobs.put(compressed(record))
                self._file_at.setdefault(record.url, as_read.file)
                self._file_at.setdefault(as_read.url, as_read.file)
                self.model.add(record)
                is_404 = stem_and_ending(record.url)[0].endswith("/404")
                if is_404 and is_hosts_error_page(record.url, self.model):
                    self.model.add_missing(record)

    def _record_of(self, url: str) -> PageRecord | None:
        blob = self._closely_read.get(self._file_at.get(url, ""))
        return decompressed(blob.read()) if blob else None

    def _is_open_to_doubt(self, url: str) -> bool:
        record = self.model.record_of(url)
        is_settled = not record or is_ruled_out(record, self.model) or url in self.site.roots
        return not (is_settled or is_hosts_error_page(url, self.model))

    def _add_links(
        self,
        summaries: list[survey.FileSummary],
        is_omitted: Callable[[str], bool],
        records: Iterable[PageRecord],
    ) -> None:
        read = partial(_links_task, self._options.drop_html)
        model = self.model
        links: Iterable[Sequence[str]] = repeat((), len(summaries))
        if survey.has_a_start(model, summaries):
            parts = map_in_processes(read, _tasks(self._all_files))
            links = chain.from_iterable(map(decompressed, parts))
        reached = survey.add_links(model, summaries, links)
        omitted = {self.identity(o.url) for o in summaries if is_omitted(o.url)} - reached
        linked = (record for record in records if self.identity(record.url) in reached)
        if omitted and survey.is_complete(lambda url: not is_omitted(url), linked, model):
            model.omitted = omitted
            urls = (summary.url for summary in summaries if self.identity(summary.url) in omitted)
            pages = filter(None, map(model.record_of, urls))
            model.has_neglected_sitemap = survey.is_neglected(pages, model)
            self.generator.used.add(CHOICE)

    def _listed_documents(self) -> Iterator[PageRecord]:
        """Documents that the generator lists are the site's choice, even without --documents."""
        for url in () if self._options.documents else self.generator.documents:
            if self.is_other_kind(url):
                self.generator.used.add(CHOICE)
                yield self._completed(PageRecord(url, str(self._path_of(url))), inherits=True)

    def is_empty_shell(self) -> bool:
        """Tell whether scripts make the whole site, so that its files show none of its pages."""
        home = self.model.record_of(self.site.base_url)
        return bool(home and is_shell(home) and self.files_read < _FEW_PAGES)

    def other_file(self, url: str) -> PageRecord:
        """Return what is at a URL that is no page's: another kind of file, or nothing."""
        if self._path_of(url) is None:
            return PageRecord(url, broken=NO_FILE)
        return PageRecord(url, not_a_page=NonPage.NOT_HTML, is_blocked=self._is_blocked(url))

    def _path_of(self, url: str) -> Path | None:
        root = self._root_of(url)
        name = unquote(url.removeprefix(root).partition("?")[0], errors="surrogateescape")
        names = (f"{name}{end}" for end in ("", "/index.html", ".html", PAGE_ENDING))
        paths = (self._folders[root].joinpath(*name.split("/")) for name in names)
        return None if ".." in name.split("/") else next(filter(os.path.isfile, paths), None)

    def lacks(self, url: str) -> bool:
        """Tell whether the folder would have to hold the URL's file, and does not."""
        return url.startswith(tuple(self._folders)) and bool(self.other_file(url).broken)

    def is_other_kind(self, url: str) -> bool:
        """Tell whether the URL is that of a file such as a PDF."""
        return has_other_suffix(url) and not self.other_file(url).broken

    def can_vouch_for(self, url: str) -> bool:
        """Tell whether a file that the folder lacks is missing from the site too."""
        return url.startswith(tuple(self._folders)) and not (
            has_other_suffix(url) and self._has_only_pages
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

    def _completed(self, record: PageRecord, inherits: bool) -> PageRecord:
        """Add to a record what only the site as a whole can tell of a page."""
        record = self._mirror.as_served(record) if self._mirror else record
        entry = self.generator.get(record.url) if inherits else None
        url = self._spelled(record, entry)
        changes: dict[str, Any] = {"url": url} if url != record.url else {}
        if entry and entry.lastmod and not (record.modified or record.noindex):
            changes["modified"] = entry.lastmod
            if self._options.lastmod in ("declared", "content"):
                self.generator.used.add(DATES)
        if entry and len({href for _, href in record.head_links}) < 2:
            changes["sitemap_links"] = entry.links
        if self._is_blocked(url):
            changes["is_blocked"] = True
        if self._mirror:
            changes["file"] = self._mirror.shown(str(record.file))
        return record._replace(**changes) if changes else record

    def _spelled(self, record: PageRecord, entry: GeneratorEntry | None) -> str:
        ending = stem_and_ending(record.url)[1]
        spelling = entry.spelling if entry and not record.canonical else None
        if ending == ".html" and not record.canonical and self._spelling.is_known:
            return self._spelling.of(record.url)
        if spelling and stem_and_ending(spelling)[1] != ending and not self._options.drop_html:
            self.generator.used.add(SPELLING)
            return spelling
        return record.url

    @cached_property
    def _spelling(self) -> _Spelling:
        files = [file for file in self._all_files if file.name.endswith(".html")]
        addresses = (stem_and_ending(_url_of(file, drop_html=False)) for file in files)
        stems = {
            stem for stem, ending in addresses if ending == ".html"
        } - self._stems_with_two_files
        # The pages nearest the top lead to the most others.
        sample = sorted(files, key=_depth_of)[:_SPELLING_SAMPLE]
        read = (_read_file(file, Wanted(links=True), *self._reading_options)[0] for file in sample)
        return _Spelling(read, stems, self.site)

    @property
    def _reading_options(self) -> tuple[bool, str]:
        return self._options.drop_html, self._options.engine

    @cached_property
    def _all_files(self) -> list[_File]:
        with _reading():
            return list(self._each_file())

    def _each_file(self) -> Iterator[_File]:
        """The folders are walked once, and reading starts before that is over."""
        self._walk, files = tee(self._walk)
        return files

    @cached_property
    def _stems_with_two_files(self) -> set[str]:
        """These stems have two files, such as a.html and a/index.html."""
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
        raise IncompleteError(
            Message(
                "Cannot read {filename}: {cause}.", filename=error.filename, cause=cause_of(error)
            )
        ) from error


def _url_of(file: _File, drop_html: bool) -> str:
    name = re.sub(r"(^|/)index\.html?$", r"\1", file.name)
    name = name.removesuffix(".html") if drop_html else name
    return file.root + quote(os.fsencode(name), safe=SEGMENT_PUNCTUATION + "/")


def _tasks(files: Iterable[_File]) -> Iterator[list[_File]]:
    task, size = list[_File](), 0
    for file in files:
        task.append(file)
        size += os.path.getsize(file.path)  # noqa: PTH202
        if len(task) == _FILES_A_TASK or size >= BYTES_A_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _template_sample(files: Iterable[_File]) -> Iterator[_File]:
    """Yield the pages nearest the top. Where they are long, fewer have to do."""
    size = 0
    for count, file in enumerate(sorted(files, key=_depth_of)[:SAMPLED_PAGES]):
        if size > _SAMPLED_BYTES and count >= _FEWEST_SAMPLED:
            break
        size += os.path.getsize(file.path)  # noqa: PTH202
        yield file


def _depth_of(file: _File) -> int:
    depth = file.name.count("/")
    return depth - 1 if file.name.endswith("index.html") else depth


def _read_task(
    wanted: Wanted, drop_html: bool, engine: str, files: list[_File]
) -> tuple[bytes, list[tuple[Any, ...]]]:
    """Return the files' records and summaries. The records have to wait, so they are packed."""
    records, summaries = [], []
    for file in files:
        record, data = _read_file(file, wanted, drop_html, engine)
        records.append(record)
        summaries.append(tuple(survey.summary_of(record, data)))
    return compressed(records), summaries


def _links_task(drop_html: bool, files: list[_File]) -> bytes:
    def links_in(file: _File) -> list[str]:
        try:
            data = _bytes_of(file) if file.path.lower().endswith(_SUFFIXES) else b""
        except OSError:  # the file has been reported as a page
            return []
        return survey.links_in(data, _url_of(file, drop_html))

    return compressed(list(map(links_in, files)))


def _bytes_of(file: _File) -> bytes:
    with open(file.path, "rb") as stream:  # noqa: PTH123
        return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_PAGE_BYTES))


def _read_file(
    file: _File, wanted: Wanted, drop_html: bool, engine: str
) -> tuple[PageRecord, bytes]:
    """Return the file's record, and its bytes if it is HTML."""
    url = _url_of(file, drop_html)
    if file.is_second_name:
        return PageRecord(url, file.path, not_a_page=NonPage.SYMBOLIC_LINK), b""
    try:
        if not file.path.lower().endswith(_SUFFIXES):
            with open(file.path, "rb") as stream:  # noqa: PTH123
                content = file_digest(stream, "sha256").hexdigest() if wanted.content else None
            return PageRecord(url, file.path, content=content), b""
        data = _bytes_of(file)
    except Exception as error:  # whatever is wrong with one file, the others can be read
        return unreadable(url, error)._replace(file=file.path), b""
    record = read_page(data, url, wanted, engine, file=file.path)
    if record.canonical and _misses_by_an_escape(record.canonical, url):
        fault = Message(
            "its path on disk is percent-encoded, so a server will not find it at its canonical, "
            "{canonical}; name it in plain letters, as {name}",
            canonical=record.canonical,
            name=unquote(file.name),
        )
        record = record._replace(canonical=None, bad_canonical=fault)
    return record, data


def _misses_by_an_escape(canonical: str, url: str) -> bool:
    stem = stem_and_ending(url)[0]
    other = stem_and_ending(canonical)[0]
    return "%" in stem and stem != other == unquote(stem, errors="surrogateescape")
