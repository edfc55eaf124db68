"""Running a check: from the sitemap's files, through the pipeline, to a `Report`."""

import os
from dataclasses import replace
from functools import partial
from itertools import chain
from urllib.parse import unquote

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.clean.origins import common_folders, commonest_origin
from sitemapsmith.clean.site import Site, SiteLike, known_site, site_at
from sitemapsmith.inputs.idle import check_hints
from sitemapsmith.inputs.site_address import UNKNOWN_SITE, base_path, require_site
from sitemapsmith.jobs.check.folder import misplaced_child, stray_events
from sitemapsmith.jobs.check.own_lines import with_own_lines
from sitemapsmith.model.batch import Coverage, Document, Events
from sitemapsmith.model.options import CheckOptions, StrPath
from sitemapsmith.pipeline.clean import EXCLUDED
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.rules.baseline import Baseline
from sitemapsmith.rules.catalog import rule_named
from sitemapsmith.rules.causes import problems_of, with_causes
from sitemapsmith.rules.findings import Report
from sitemapsmith.rules.inventory import Inventory
from sitemapsmith.rules.scope import in_scope, is_excluded
from sitemapsmith.rules.sitemap import FileCheck
from sitemapsmith.sources.sitemap import sitemap_batches
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.messages import Message, in_english
from sitemapsmith.web.bucket_paths import AnyPath, local_path
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import FileSource, is_web
from sitemapsmith.xml.walk import Walk, first_urls, open_file_source


def run_check(target: StrPath, site: SiteLike, options: CheckOptions) -> Report:
    ignored = {rule_named(name).name for name in options.ignore}
    log, name = IssueLog(View.FINDINGS, ignored=ignored), shown_name(os.fspath(target))
    remarks = check_hints(options, is_live=is_web(os.fspath(target)))
    known = None if options.baseline is None else local_path(options.baseline, "--baseline")
    baseline = Baseline(known) if known else None
    with open_file_source(os.fspath(target), known_site(site), options.http) as file_source:
        # The files are read as the pipeline asks for them, and their own rules look on.
        walk = Walk(file_source, options.children)
        found, events = _site_and_events(site, file_source, walk, options, remarks)
        disk = file_source if isinstance(file_source, Disk) else None
        misplaced = partial(misplaced_child, disk, found)
        files = FileCheck(found, options.layout, file_source.robots, misplaced)
        events = files.watch(events)
        if disk and walk.coverage == Coverage.WHOLE and not disk.hosts:
            events = chain(events, stray_events(disk, found, files.files))
        batches = sitemap_batches(events, name, walk.coverage)

        inventory = Inventory(found) if options.keeps_pages else None
        audit = None
        if options.checks_pages:
            from sitemapsmith.jobs.check.audit import Audit

            audit = Audit(file_source, found, options, list(batches), inventory)
            batches, remarks = audit.batches(), remarks + audit.remarks

        # A check wants only the issues, so it does nothing with the linked pages.
        pipeline = Pipeline(found, log, options.progress)
        tables = pipeline.tables(inventory.watch(batches) if inventory else batches)
        pipeline.run(tables, lambda _: lambda _: StageOutput(None))
        if not options.pages.ignore_robots and (robots := file_source.robots()):
            log.add(files.robots_issues(robots, options.pages.engine))
        remarks += (
            Message("Not checked: {url}, which another system serves.", url=url)
            for url in walk.skipped_links
        )

        groups = _in_scope(log.finding_groups(), found, files.files, remarks)
        groups = with_own_lines(groups, file_source, files.files, walk.refs)
    if audit:
        groups = list(map(audit.reach.with_referrers, groups))
    pages = inventory.table() if inventory else None
    if found.base_url == UNKNOWN_SITE:
        groups = [replace(g, rows=_as_paths(g.rows, "page", "target")) for g in groups]
        pages = None if pages is None else _as_paths(pages, "page")
    if baseline:
        groups = list(map(baseline.with_known, groups))
    else:
        groups = [group.with_columns(is_known=pl.lit(False)) for group in groups]
    groups = with_causes(groups)
    new = [group.where(~pl.col("is_known")) for group in groups]
    fixed, unchecked = _leftovers(baseline, found, options, log.is_complete)
    return Report(
        target=name,
        site=None if found.base_url == UNKNOWN_SITE else found.base_url,
        groups=list(filter(None, new)),
        problems=problems_of(new),
        known_groups=[group.where(pl.col("is_known")) for group in groups] if baseline else None,
        unchecked=unchecked,
        files=[file.shown() for file in files.files],
        folder=shown_name(str(disk.folder)) if disk else None,
        limits=options.layout.limits,
        index_limits=options.layout.index_limits,
        inventory=pages,
        ignored=ignored,
        strict=options.strict,
        complete=log.is_complete,
        fixed=fixed,
        pages=audit.pages if audit else None,
        remarks=tuple(map(in_english, remarks)),
    )


def _in_scope(
    groups: list[FindingGroup], site: Site, files: list[Document], remarks: list[Message]
) -> list[FindingGroup]:
    if left_out := sum(len(group) for group in groups if group.rule == EXCLUDED):
        remarks.append(
            Message("Not checked: {urls:URL}, by --include or --exclude.", urls=left_out)
        )
    return [in_scope(group, site, files) for group in groups if group.rule != EXCLUDED]


def _as_paths(rows: Pile, *names: str) -> Pile:
    """Take the placeholder of an unknown site off the URLs in these columns."""
    paths = {name: pl.col(name).str.replace(f"^{UNKNOWN_SITE}", "/") for name in names}
    return rows.with_columns(**paths).indexed("page")


def _leftovers(
    baseline: Baseline | None, site: Site, options: CheckOptions, is_complete: bool
) -> tuple[int | None, Pile | None]:
    """Return how many of its findings are fixed, if that can be told, and the unchecked ones."""
    if baseline is None:
        return None, None
    lacks_pages = baseline.has_pages and not options.checks_pages
    if lacks_pages or not is_complete or options.children or options.crawl.sample:
        return None, baseline.leftovers(was_looked_for=pl.lit(False))[1]
    return baseline.leftovers(~(pl.col("rule").is_in(list(options.ignore)) | is_excluded(site)))


def _site_and_events(
    site: SiteLike,
    file_source: FileSource,
    walk: Walk,
    options: CheckOptions,
    remarks: list[Message],
) -> tuple[Site, Events]:
    """Work out the site, from the first URLs if nothing else tells it. No event is lost."""
    events, base_url, for_pages = iter(walk), file_source.origin, options.checks_pages
    if not base_url and not known_site(site):
        (pages, children, _), events = first_urls(events)
        urls = pages or children
        base_url = commonest_origin(urls)
        if base_url and for_pages and isinstance(file_source, Disk):
            own = [url for url in urls if url.startswith(f"{base_url}/")]
            if options.crawl.verify:
                base_url += base_path(base_url, pages, children, is_alone=True)
            elif path := _path_above(file_source.folder, own):
                base_url += path
                remarks.append(
                    Message(
                        "The folder is taken to be served at {base_url}/, as every URL starts so. "
                        "If it is served elsewhere, those URLs are wrong; give --base-url to see.",
                        base_url=base_url,
                    )
                )
        if for_pages and not base_url:
            require_site(site, urls)
    found = site_at(base_url or UNKNOWN_SITE, site).with_hosts(file_source.hosts)
    return found.for_one_crawl(), events


def _path_above(folder: AnyPath, urls: list[str]) -> str:
    """Return the folders that all the URLs start with, and that the built site does not have."""
    names = common_folders(urls)
    inside = (n for n in range(len(names)) if folder.joinpath(*map(unquote, names[n:])).is_dir())
    return "".join(f"/{name}" for name in names[: next(inside, len(names))])
