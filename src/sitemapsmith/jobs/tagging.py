"""`tags`: each page's hreflang links, from the same clusters as the sitemap."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import clean_language
from sitemapsmith.clean.site import Site, SiteLike
from sitemapsmith.jobs.inputs import split_source
from sitemapsmith.jobs.page_files import update_files
from sitemapsmith.jobs.pairs import missing_files, own_urls
from sitemapsmith.jobs.site_address import require_site
from sitemapsmith.jobs.source_set import SourceSet
from sitemapsmith.jobs.stated_pairs import StatedPairs
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import BuildOptions, PageOptions, StrPath
from sitemapsmith.model.records import LinkList, PageRecord, Wanted
from sitemapsmith.model.results import Tags
from sitemapsmith.model.rules import Action
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.link import links_by_url
from sitemapsmith.policy.returns import NOT_VERIFIED
from sitemapsmith.text.display import plural
from sitemapsmith.web.bucket_paths import local_path


def run_tags(
    location: StrPath, given: SiteLike, pairs: object, options: BuildOptions, write: bool
) -> Tags:
    folder = local_path(location, "The folder of tags")
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds the built site.")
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
            StatedPairs(lists, source.site, source.identity).applied_to, as_written.values()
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
        raise UsageError(f"{folder} has no page that can be listed.")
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
            message = f"its link to {doubtful} may be right, so the file is left as it is"
            log.add([Issue(NOT_VERIFIED.with_action(Action.WARNING), message, file, None, url)])
            continue
        try:
            outdated += update_files(record, wanted if is_outdated else None, write)
        except IncompleteError as error:  # the other pages are updated all the same
            failures.append(str(error))
    if failures:
        more = f" So it is with {plural(len(failures) - 1, 'more page')}." * (len(failures) > 1)
        raise IncompleteError(failures[0] + more)
    return Tags(links, outdated, log.note_groups(), list(log.hints), pipeline.language_counts())


def _read_lists(pairs: object, site: Site, options: BuildOptions) -> list[Batch]:
    locations, records = ([], None) if pairs is None else split_source(pairs)
    with ExitStack() as stack:
        # The options about pages are the folder's, and not these sources'.
        sources = SourceSet(site, replace(options, pages=PageOptions(options.pages.profile)), stack)
        sources.open(locations, records)
        batches = list(sources.batches())
    if pairs is not None and not any(batch.rows for batch in batches):
        raise UsageError("The sources of pairs have no rows, so no file was changed.")
    return batches if pairs is not None else []


def _is_outdated(record: PageRecord, url: str, wanted: LinkList, source: SiteFolder) -> bool:
    if wanted:
        is_misplaced = bool(record.stray_links or record.relative_links)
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
    """A link that writing would take away, though nothing replaces it and it is not known wrong."""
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
