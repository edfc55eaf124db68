"""`tags` gives each page's head the hreflang links of the same clusters as the sitemap has."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site, SiteLike
from sitemapsmith.inputs.lists import split_source
from sitemapsmith.inputs.pairs import missing_files, own_urls
from sitemapsmith.inputs.site_address import require_site
from sitemapsmith.inputs.source_set import SourceSet
from sitemapsmith.jobs.progress import logged
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import BuildOptions, PageOptions, StrPath
from sitemapsmith.model.records import Identity, LinkList, PageRecord, Wanted
from sitemapsmith.model.results import Tags
from sitemapsmith.model.rules import Action
from sitemapsmith.model.sheet import memory_of
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.head import with_head_links
from sitemapsmith.pages.html import read_page
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.link import languages_and_links, links_by_url
from sitemapsmith.policy.returns import NOT_VERIFIED
from sitemapsmith.publish.folder import replace_file
from sitemapsmith.sources.sheets import sheet_rows
from sitemapsmith.text.messages import Message, cause_of, sentences
from sitemapsmith.web.bucket_paths import local_path
from sitemapsmith.web.codings import CODINGS_BY_ENDING, CodingError, decoded, encoded

_MOST_BYTES = 256 << 20


def run_tags(
    location: StrPath, given: SiteLike, pairs: object, options: BuildOptions, write: bool
) -> Tags:
    folder = local_path(location, Message("The folder of tags"))
    if not folder.is_dir():
        raise UsageError(
            Message(
                "{folder} is not a folder. Name the one that holds the built site.", folder=folder
            )
        )
    site, progress = require_site(given), options.progress
    lists = _read_lists(pairs, site, options)
    source = SiteFolder(folder, site, options.pages)
    seen = SeenPages(str(folder), source.model, keeps_records=True)
    source.model.vouched = {
        *source.generator.identities,
        *map(source.identity, own_urls(lists, source.site)),
    }
    pages: Iterable[PageRecord] = source.pages(Wanted(), progress)
    if not (site.locales or lists):
        # The heads are then left to the generator, which may keep its links in its sitemap.
        pages = (record._replace(sitemap_links=()) for record in pages)
    as_written: dict[str | None, PageRecord] = {}
    if lists:
        as_written = {record.file: record for record in pages}
        pages = map(
            _StatedPairs(lists, source.site, source.identity).applied_to, as_written.values()
        )
    seen.add(pages)
    missing = missing_files(
        str(folder),
        own_urls(lists, source.site),
        lambda url: not seen.knows(url) and source.lacks(url),
    )
    stated = (replace(batch, alias_of=batch.alias_of or seen.alias_of) for batch in lists)
    batches = chain([seen.about_the_site()], seen.batches(), [missing], stated)
    if not seen.fit:
        raise UsageError(Message("{folder} has no page that can be listed.", folder=folder))
    log = IssueLog(View.NOTES)
    pipeline = Pipeline(source.site, log, progress)
    parts = pipeline.run(pipeline.tables(batches), lambda _: links_by_url)[1]
    clusters = {url: links for part in parts for url, links in part.items()}

    links, outdated, failures = {}, [], []
    for record, url in seen.fit:
        file, wanted = str(record.file), clusters.get(source.site.cleaner.clean(url)[0], [])
        if wanted:
            links[file] = dict(wanted)
        is_outdated = _is_outdated(as_written.get(file, record), url, wanted, source)
        if is_outdated and (doubtful := _doubtful_link(record, url, wanted, source, seen)):
            message = Message(
                "its link to {doubtful} may be right, so the file is left as it is",
                doubtful=doubtful,
            )
            log.add([Issue(NOT_VERIFIED.with_action(Action.WARNING), message, file, None, url)])
            continue
        try:
            outdated += _update_files(record, wanted if is_outdated else None, write)
        except IncompleteError as error:  # the other pages are updated all the same
            failures.append(error.message)
    if failures:
        more = Message("So it is with {count:more page}.", count=len(failures) - 1)
        raise IncompleteError(sentences(failures[0], more if len(failures) > 1 else None))
    return Tags(links, outdated, log.note_groups(), log.hint_texts(), pipeline.language_counts())


def _read_lists(pairs: object, site: Site, options: BuildOptions) -> list[Batch]:
    locations, records = ([], None) if pairs is None else split_source(pairs)
    with ExitStack() as stack:
        # The options about pages are the folder's, and not these sources'.
        sources = SourceSet(
            site, replace(options, pages=PageOptions(profile=options.pages.profile)), stack
        )
        sources.open(locations, records)
        batches = list(sources.batches())
    if pairs is not None and not any(batch.rows for batch in batches):
        raise UsageError(Message("The sources of pairs have no rows, so no file was changed."))
    return batches if pairs is not None else []


def _is_outdated(record: PageRecord, url: str, wanted: LinkList, source: SiteFolder) -> bool:
    if wanted:
        is_misplaced = bool(record.misplaced_links or record.relative_links)
        return is_misplaced or sorted(record.head_links) != sorted(wanted)
    # An untranslated page may name itself, and pages off the site.
    targets = [source.site.cleaner.clean(href) for _, href in record.head_links]
    if any(flags & urls.ELSEWHERE for _, flags in targets):
        return False
    has_bad_code = any(clean_language(code).code is None for code, _ in record.head_links)
    names_another = any(source.identity(target) != source.identity(url) for target, _ in targets)
    return has_bad_code or names_another or bool(record.relative_links)


def _doubtful_link(
    record: PageRecord, url: str, wanted: LinkList, source: SiteFolder, seen: SeenPages
) -> str | None:
    """Find a link that writing would take away, though it may be right and nothing replaces it."""
    codes, targets = dict(wanted), {url, *(target for _, target in wanted)}
    for text, href in record.head_links:
        code = clean_language(text).code
        clean, flags = source.site.cleaner.clean(href)
        if code is None or code in codes or flags & urls.UNUSABLE:
            continue
        target = clean if flags & urls.ELSEWHERE else seen.listed_as(clean)
        if target is None and source.is_other_kind(clean):
            target = clean
        if target and target not in targets:
            return href
    return None


class _StatedPairs:
    """The pairs that `tags` is given, which outrank what the heads say from an earlier run."""

    def __init__(self, batches: list[Batch], site: Site, identity: Identity) -> None:
        self._site, self._identity = site, identity
        pipeline = Pipeline(site, IssueLog(View.NOTES), logged(None))
        parts = pipeline.run(pipeline.tables(batches), lambda _: languages_and_links)[1]
        self._versions: dict[str, dict[str, str]] = {}  # of each page, by code; all as identities
        for links in (links for _, clusters in parts for links in clusters):
            versions = {code: identity(url) for code, url in links.items() if code != X_DEFAULT}
            self._versions |= dict.fromkeys(versions.values(), versions)
        self._taken_out = {
            identity(url): memories
            for row in sheet_rows(batches, lambda text: site.cleaner.clean(text)[0])
            if (memories := row.taken_out)
            for url in row.urls.values()
        }

    def applied_to(self, record: PageRecord) -> PageRecord:
        """Return the page without the links that these pairs speak against."""
        return record._replace(
            head_links=self._upheld(record.url, record.head_links),
            sitemap_links=self._upheld(record.url, record.sitemap_links),
        )

    def _upheld(self, url: str, links: LinkList) -> LinkList:
        page = self._identity(url)
        targets = [self._site.cleaner.clean(href)[0] for _, href in links]
        codes = [clean_language(text).code for text, _ in links]
        named = [
            (code, self._identity(target)) for code, target in zip(codes, targets, strict=True)
        ]
        own = {code: page for code, target in named if code and target == page}
        memories = {memory_of(u) for u in (url, *targets) if self._identity(u) == page}
        overruled = {
            other
            for (code, other), target in zip(named, targets, strict=True)
            if other != page
            and code != X_DEFAULT
            and (
                memory_of(target) in self._taken_out.get(page, ())
                or not memories.isdisjoint(self._taken_out.get(other, ()))
                or _clash(
                    self._versions.get(page, own), self._versions.get(other, {code or "": other})
                )
            )
        }
        return [
            link for link, (_, other) in zip(links, named, strict=True) if other not in overruled
        ]


def _clash(one: dict[str, str], other: dict[str, str]) -> bool:
    return any(one[code] != other[code] for code in one.keys() & other.keys() - {X_DEFAULT})


def _update_files(record: PageRecord, wanted: LinkList | None, write: bool) -> list[str]:
    """Update a page and its compressed copies, and return the files that were out of date.

    `wanted` is None if the page itself is right already.
    """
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
            raise IncompleteError(
                Message("{path}: its head cannot hold the links. Mend its markup.", path=path)
            )
        # A server sends a copy in the page's place, so one with other links is made again.
        stale = (c for c in copies if _links_in(_content_of(c, copies[c]), record) != links)
        outdated = [*copies, path] if after != before else list(stale)
        for file in outdated if write else ():
            replace_file(file, encoded(after, copies[file]) if file in copies else after)
    except OSError as error:
        remedy = Message("Run this again once it can be.")
        raise IncompleteError(
            Message(
                "Cannot update {path}: {cause}. {remedy}",
                path=path,
                cause=cause_of(error),
                remedy=remedy,
            )
        ) from error
    return sorted(map(str, outdated))


def _content_of(copy: Path, coding: str) -> bytes:
    try:
        return decoded(copy.read_bytes(), coding, _MOST_BYTES)
    except CodingError:
        return b""


def _links_in(data: bytes, record: PageRecord) -> LinkList:
    return read_page(data, record.url, Wanted(), record.engine).head_links
