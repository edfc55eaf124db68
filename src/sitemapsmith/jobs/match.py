"""`match` joins the sources' pages into a sheet with a row for each group of translations."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.locales import parse_locales
from sitemapsmith.clean.origins import host_of, require_web_url, site_name
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.clean.urls import UNUSABLE
from sitemapsmith.inputs.lists import is_remote, split_source
from sitemapsmith.inputs.pairs import missing_files, own_urls
from sitemapsmith.inputs.source_set import SourceSet
from sitemapsmith.matching.finding import Finder
from sitemapsmith.matching.languages import find_languages
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.matching.rows import (
    Rows,
    add_declared_rows,
    add_earlier_rows,
    finished_rows,
    language_counts,
)
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import IncompleteError, RefusedError, UsageError
from sitemapsmith.model.options import BuildOptions, StrPath, TableOptions
from sitemapsmith.model.results import Matches
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.link import languages_and_links
from sitemapsmith.publish.folder import replace_file
from sitemapsmith.publish.guard import shrinks
from sitemapsmith.reports.sheet import SHEET_FORMATS
from sitemapsmith.sources.files import file_batches
from sitemapsmith.sources.sheets import sheet_rows
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.messages import Message, any_of, cause_of, in_english, verbatim
from sitemapsmith.web.bucket_paths import is_inside, local_path
from sitemapsmith.xml.file_sources import is_web


def run_match(
    source: object, given: SiteLike, options: BuildOptions, output: StrPath | None
) -> Matches:
    locations, records = split_source(source)
    locations, given = _on_several_hosts(locations, given)
    file = _SheetFile(output, locations) if output else None
    with ExitStack() as stack:
        sources = SourceSet(given, options, stack)
        sources.open(locations, records)
        site, batches = sources.required_site(), list(sources.batches())
    seen = sources.sites.seen if sources.sites else []
    if sources.sites and (folders := sources.sites.folders) and len(folders) == len(seen):

        def is_missing(url: str) -> bool:
            return not any(s.knows(url) for s in seen) and all(f.lacks(url) for f in folders)

        batches.append(missing_files(str(folders[0].path), own_urls(batches, site), is_missing))
    found = _matches(batches, site, seen, options)
    if file:
        file.write(found)
    return found


def _matches(
    batches: list[Batch], site: Site, seen: Sequence[SeenPages], options: BuildOptions
) -> Matches:
    sheet = sheet_rows(batches, partial(_clean_url, site))
    sheet_codes = {code for batch in batches for code in batch.languages}
    log = IssueLog(View.NOTES)
    pipeline = Pipeline(site, log, options.progress)
    parts = pipeline.run(
        pipeline.tables(map(_without_pairs, batches)), lambda _: languages_and_links
    )[1]
    pages = _Pages(site, seen, {url: code for own, _ in parts for url, code in own.items()})

    if not options.publish.allow_shrink:
        _refuse_loss({url for row in sheet for url in row.urls.values()}, pages.for_sheet)
    rows = Rows()
    orphans = add_earlier_rows(rows, sheet, pages.for_sheet)
    has_locales = len({locale.codes for locale in site.locales}) > 1
    patterns = {} if has_locales else find_languages(pages.listed, site.base_url)
    clusters = [links for _, own in parts for links in own]
    refused = add_declared_rows(rows, pages.listed, clusters, site, pages.for_sheet)
    members = [page for page in pages.listed if page in rows]
    for page in members:
        page.connect(pages.linked_as)
    finder = Finder(members, rows, parse_locales(patterns, site.base_url))
    codes = [*sheet_codes, *(code for locale in site.locales for code in locale.codes)]
    _refuse_one_language(
        {*finder.by_language, *codes} - {X_DEFAULT}, bool(pages.listed), bool(seen)
    )
    finder.run(options.progress)

    finished = finished_rows(rows, orphans, finder.by_language, pages.linked_as)
    hints = [*log.hints, *finder.hints, *_hints(pages.listed, members, refused)]
    locales = {} if finder.addresses_mislead else patterns
    return Matches(
        finished,
        language_counts(finished, codes),
        locales,
        log.note_groups(),
        list(map(in_english, hints)),
    )


class _Pages:
    """The pages that a build would list, by any URL that leads to them."""

    def __init__(
        self, site: Site, seen: Sequence[SeenPages], languages: dict[str, str | None]
    ) -> None:
        self._site, self._seen = site, seen
        read = {
            comparison_key(site.own_url(url) or url): found
            for pages in seen
            for url, found in pages.traits.items()
        }
        self._by_key: dict[str, SitePage] = {}
        for url in sorted(languages):
            key = comparison_key(url)
            page = self._by_key[key] = SitePage(url, *read.get(key, ()))
            page.language = languages[url]
        self.listed = list(self._by_key.values())
        self.linked_as: Callable[[str], SitePage | None] = lru_cache(1 << 16)(self._linked_as)

    def for_sheet(self, url: str) -> SitePage | None:
        """A page of another site, or one that a glob rules out, is not known to be gone."""
        if (page := self.linked_as(url)) or (self._site.own_url(url) and self._site.wants(url)):
            return page
        return self._by_key.setdefault(comparison_key(url), SitePage(url))

    def _linked_as(self, href: str) -> SitePage | None:
        if page := self._by_key.get(comparison_key(href)):
            return page
        ends = filter(None, (pages.original_of(href) for pages in self._seen))
        url = self._site.own_url(next(ends, href))
        return self._by_key.get(comparison_key(url)) if url else None


def _without_pairs(batch: Batch) -> Batch:
    """The pipeline only judges a sheet's pages. Its pairs outrank all that it would find."""
    if not batch.languages or not batch.rows:
        return batch
    return replace(batch, columns={name: batch.columns[name] for name in ("loc", "line")})


def _clean_url(site: Site, text: str) -> str | None:
    url, flags = site.cleaner.clean(text)
    return None if flags & UNUSABLE else url


def _on_several_hosts(locations: list[str], site: SiteLike) -> tuple[list[str], SiteLike]:
    """Without a base URL, a second site's address is that of a language, and not of staging."""
    origins = {
        place: require_web_url(place, Message("A source")).origin
        for place in filter(is_web, locations)
    }
    if known_site(site) or len(set(map(site_name, origins.values()))) < 2:
        return locations, site
    first, *others = origins.values()
    found = site_at(first, site).with_hosts(map(host_of, others))
    # A crawl starts at the front page of every host.
    fronts = [place for place in origins if place.rstrip("/") == origins[place]][1:]
    return [place for place in locations if place not in fronts], found


def _refuse_loss(urls: set[str], page_at: Callable[[str], SitePage | None]) -> None:
    gone = sorted(url for url in urls if not page_at(url))
    if shrinks(len(urls), len(urls) - len(gone)):
        raise RefusedError(
            Message(
                "{count} of the sheet's {total} pages cannot be listed, such as {gone}. Check "
                "the sources, or add --allow-shrink if they are gone.",
                count=len(gone),
                total=len(urls),
                gone=gone[0],
            )
        )


def _refuse_one_language(codes: set[str], has_pages: bool, has_read_pages: bool) -> None:
    if not has_pages:
        raise UsageError(
            Message("The sources have no page that can be listed. Check the base URL.")
        )
    if len(codes) < 2:
        found = (
            Message("Every page seems to be in {code}", code=codes.pop())
            if codes
            else Message("No page shows its language")
        )
        remedy = (
            Message("Name where each language lives")
            if has_read_pages
            else Message("Add --verify to read the pages, or name where each language lives")
        )
        raise UsageError(
            Message(
                "{found}, so there is nothing to pair. {remedy}, as in "
                "--locale ko=/ --locale en=/en/",
                found=found,
                remedy=remedy,
            )
        )


def _hints(listed: list[SitePage], members: list[SitePage], refused: int) -> list[Message]:
    hints = []
    if others := sorted({page.url for page in listed} - {page.url for page in members}):
        hints.append(
            Message(
                "The sheet lacks {pages:page} with no language, such as {other}. --locale can "
                "give them one.",
                pages=len(others),
                other=others[0],
            )
        )
    if unread := sum(not page.was_read for page in members):
        hints.append(
            Message("The content of {pages:page} was not read. --verify fetches it.", pages=unread)
        )
    if refused:
        hints.append(
            Message(
                "The sheet overrules {pairs:pair} that the site declares or --locale makes. Pass "
                "it to tags --write, and leave out any --locale that pairs them.",
                pairs=refused,
            )
        )
    return hints


class _SheetFile:
    """The file of --output. It never replaces a person's work that the job has not read."""

    def __init__(self, output: StrPath, locations: Sequence[str]) -> None:
        """Whatever is wrong with the place is refused now, and not after a long crawl."""
        self._path = path = local_path(output, "--output")
        if path.suffix.lower() not in SHEET_FORMATS:
            raise UsageError(
                Message(
                    "--output {path} has to end in {endings}.",
                    path=path,
                    endings=any_of(map(verbatim, SHEET_FORMATS)),
                )
            )
        if not path.parent.is_dir() or path.is_dir():
            raise UsageError(
                Message("--output {path} has to be a file in a folder that exists.", path=path)
            )
        paths = [Path(location) for location in locations if not is_remote(location)]
        if folder := next((p for p in paths if p.is_dir() and is_inside(path, str(p))), None):
            raise UsageError(
                Message(
                    "--output {path} would be served from {folder}. Put it elsewhere.",
                    path=path,
                    folder=folder,
                )
            )
        if path.exists() and path.stat().st_size:
            self._refuse_loss(is_source=any(p.exists() and path.samefile(p) for p in paths))

    def write(self, found: Matches) -> None:
        try:
            replace_file(self._path, SHEET_FORMATS[self._path.suffix.lower()](found))
        except OSError as error:
            message = Message(
                "Cannot write {path}: {cause}. Close it, or name another.",
                path=self._path,
                cause=cause_of(error),
            )
            raise IncompleteError(message) from error

    def _refuse_loss(self, is_source: bool) -> None:
        try:
            batches = list(file_batches(self._path, TableOptions(keeps_cells=True)))
        except UsageError:
            if is_source:
                return  # it may need an option, and its faults are reported when it is read
            batches = []
        filled = [batch for batch in batches if batch.rows]
        # A hint tells of a worksheet that was not read.
        has_others = len({batch.file for batch in batches if batch.file or batch.hints}) > 1
        if not filled or has_others or not all(batch.languages for batch in filled):
            raise UsageError(
                Message(
                    "--output {path} holds something other than one sheet of translations, which "
                    "would be lost. Name another file.",
                    path=self._path,
                )
            )
        if not is_source and any(
            row.holds_decisions for row in sheet_rows(batches, percent_encode)
        ):
            raise UsageError(
                Message(
                    "--output {path} holds a person's changes, which would be lost. Name it as a "
                    "source too, so that they stand, or delete it.",
                    path=self._path,
                )
            )
