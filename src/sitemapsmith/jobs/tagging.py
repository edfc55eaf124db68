"""`tags`: each page's hreflang links, from the same clusters as the sitemap."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import clean_language
from sitemapsmith.clean.site import SiteLike
from sitemapsmith.jobs.inputs import require_site
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.facts import LinkList, PageFacts, Wanted
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import PageOptions, Progress
from sitemapsmith.model.results import Tags
from sitemapsmith.model.rules import Action
from sitemapsmith.pages.folder import SiteFolder
from sitemapsmith.pages.head import with_head_links
from sitemapsmith.pages.html import read_page
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.link import links_by_url
from sitemapsmith.policy.returns import NOT_VERIFIED
from sitemapsmith.publish.folder import replace_file


def run_tags(
    folder: Path, site: SiteLike, options: PageOptions, write: bool, progress: Progress
) -> Tags:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds the built site.")
    source = SiteFolder(folder, require_site(site), options)
    seen = SeenPages(str(folder), source.site, options, source.identity, keeps_facts=True)
    pages = source.pages(Wanted(), progress, inherits=True)
    # Without locales, the heads are left to the generator, which may keep its links in its sitemap.
    seen.add(pages if source.site.locales else (replace(f, sitemap_links=()) for f in pages))
    batches = chain([seen.about_the_site()], seen.batches())
    if not seen.fit:
        raise UsageError(f"{folder} has no page that can be listed.")
    log = IssueLog(View.NOTES)
    pipeline = Pipeline(source.site, log, progress)
    parts = pipeline.run(pipeline.tables(batches), lambda _: links_by_url)[1]
    clusters = {url: links for part in parts for url, links in part.items()}

    links, outdated = {}, []
    for facts, url in seen.fit:
        file, wanted = str(facts.file), clusters.get(source.site.cleaner.clean(url)[0], [])
        if wanted:
            links[file] = dict(wanted)
        if not _is_outdated(facts, url, wanted, source):
            continue
        if doubtful := _doubtful_link(facts, url, wanted, source, seen):
            message = f"its link to {doubtful} may be right, so the file is left as it is"
            log.add([Issue(NOT_VERIFIED.with_action(Action.WARNING), message, file, None, url)])
        elif _update(facts, wanted, write):
            outdated.append(file)
    return Tags(links, outdated, log.note_groups(), list(log.hints), pipeline.language_counts())


def _is_outdated(facts: PageFacts, url: str, wanted: LinkList, source: SiteFolder) -> bool:
    if wanted:
        is_misplaced = bool(facts.stray_links or facts.relative_links)
        return is_misplaced or sorted(facts.head_links) != sorted(wanted)
    # An untranslated page may name itself, and pages off the site.
    targets = [source.site.cleaner.clean(href) for _, href in facts.head_links]
    if any(flags & urls.ELSEWHERE for _, flags in targets):
        return False
    has_bad_code = any(clean_language(code).code is None for code, _ in facts.head_links)
    names_another = any(source.identity(target) != source.identity(url) for target, _ in targets)
    return has_bad_code or names_another or bool(facts.relative_links)


def _doubtful_link(
    facts: PageFacts, url: str, wanted: LinkList, source: SiteFolder, seen: SeenPages
) -> str | None:
    """A link that writing would take away, though nothing replaces it and it is not known wrong."""
    codes, targets = dict(wanted), {url, *(target for _, target in wanted)}
    for text, href in facts.head_links:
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


def _update(facts: PageFacts, wanted: LinkList, write: bool) -> bool:
    path = Path(str(facts.file))
    try:
        before = path.read_bytes()
        after = with_head_links(before, wanted)
        if write and after != before:
            if len(read_page(after, facts.url, Wanted(), facts.engine).head_links) != len(wanted):
                raise IncompleteError(f"{path}: its head cannot hold the links. Mend its markup.")
            replace_file(path, after)
    except OSError as error:
        message = f"Cannot update {path}: {error.strerror}. Run this again once it can be."
        raise IncompleteError(message) from error
    return after != before
