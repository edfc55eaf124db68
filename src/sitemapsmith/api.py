"""The library's jobs, with every option.

The command line, the settings and their docs are made from these signatures and docstrings. Each
job loads its code only when it runs, so that `--help` is quick.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from sitemapsmith.clean.site import SiteLike, known_site, site_at
from sitemapsmith.inputs.site_address import UNKNOWN_SITE
from sitemapsmith.jobs.progress import logged
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.keywords import checked
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import (
    Acl,
    BuildOptions,
    CheckOptions,
    CrawlOptions,
    DateOrder,
    DiffFormat,
    DiffOptions,
    HttpOptions,
    Language,
    LastmodMode,
    LayoutOptions,
    PageOptions,
    Profile,
    Progress,
    PublishOptions,
    ReadOptions,
    ReportFormat,
    StrPath,
    TableOptions,
)
from sitemapsmith.model.page import Frame, Page, Source
from sitemapsmith.model.results import BuildResult, Matches, Submission, Tags
from sitemapsmith.publish.store import Store
from sitemapsmith.text.messages import Message

if TYPE_CHECKING:
    from sitemapsmith.jobs.diff.difference import Difference
    from sitemapsmith.jobs.read import Reading
    from sitemapsmith.rules.findings import Report
    from sitemapsmith.web.bucket_paths import BucketPath

SourceItem = StrPath | Source | Page | Mapping[str, object] | Frame


@checked
def build(
    source: SourceItem | Iterable[SourceItem],
    site: SiteLike = None,
    *,
    out: StrPath | Store | None = None,
    name: str = ENTRY_POINT,
    link_sitemaps: Sequence[str] = (),
    files_url: str | None = None,
    only_section: str | None = None,
    changes: StrPath | None = None,
    cache_control: str | None = None,
    acl: Acl | None = None,
    profile: Profile = "default",
    max_urls: int | None = None,
    max_bytes: int | None = None,
    gzip: bool | None = None,
    split_by_language: bool = False,
    robots: bool = False,
    stylesheet: bool = False,
    allow_shrink: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    report: StrPath | None = None,
    language: Language = "en",
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    where: Sequence[str] | Mapping[str, str] = (),
    sheet: str | None = None,
    query: str | None = None,
    date_order: DateOrder | None = None,
    lastmod: LastmodMode = "declared",
    content: str | None = None,
    state: StrPath | None = None,
    images: bool = False,
    documents: bool = False,
    drop_html: bool = False,
    ignore_canonical: bool = False,
    headers: Sequence[str] = (),
    auth: str | None = None,
    timeout: float = HttpOptions.timeout,
    concurrency: int = CrawlOptions.concurrency,
    rate: float | None = None,
    verify: bool = False,
    max_pages: int = CrawlOptions.max_pages,
    max_depth: int | None = None,
    allow_partial: bool = False,
    ignore_robots: bool = False,
    render: bool = False,
    render_wait: float = CrawlOptions.render_wait,
    chromium: str | None = None,
    standing: Collection[str] = (),
    progress: Progress | None = None,
) -> BuildResult:
    """Build the sitemap of `site` from `source`, and publish it.

    Args:
        source: A path, an address, a data frame, a query's result, or an iterable of URLs, dicts
            and `Page` objects. A list may also hold frames, and `Path` and `Source` objects.
        site: A `Site`, or its base URL.
        out: The folder or s3://bucket/prefix to publish to. Default: a folder source itself, else
            public.
        name: The name of the file to submit.
        link_sitemaps: Name another system's sitemap in the index, or in robots.txt if it is an
            index itself.
        files_url: Where the files of the index are served, if not beside it.
        only_section: Replace this section alone, and keep the others that are live.
        changes: A file, also s3://, that gathers the changed URLs until notify has sent them.
        cache_control: The Cache-Control header of a bucket's files, such as max-age=3600.
        acl: The ACL of a bucket's files. Default: that of the live ones.
        profile: Whose limits and robot count. naver: 49,999 URLs a file, under 10 MB, no gzip, and
            Yeti in place of Googlebot.
        max_urls: Lower the limit of URLs a file.
        max_bytes: Lower the limit of bytes a file.
        gzip: Compress the files of an index. Default: yes, except for Naver.
        split_by_language: Give each language its own files.
        robots: Add the Sitemap line to robots.txt.
        stylesheet: Add CSS for reading in a browser.
        allow_shrink: Go on even if many of the live URLs go, or many listed pages refuse or
            redirect.
        dry_run: Say what would be done; do nothing.
        strict: Exit 1 on warnings and faulty rows; build then publishes nothing.
        report: List every row that was changed or left out. A name that ends in .csv or .xlsx
            gives that; any other gives JSON Lines.
        language: The language of --report, and of the command's summary and errors. JSON is always
            in English.
        encoding: The encoding of text sources, such as cp949. Default: UTF-8, or UTF-16 with a BOM.
        columns: Say which column holds a field or a language, as in loc=Link, or make it
            from columns, as in 'loc=/products/{Handle}'.
        where: Take only the rows whose column has a value, as in Status=active, or has not, as in
            Status!=draft.
        sheet: The one sheet of a workbook to read. Default: each that has URLs.
        query: The query for a database, with the same columns as a table.
        date_order: How to read 03/09/2025.
        lastmod: Where the dates of a folder's or a crawl's pages come from.
        content: The CSS selector of the part of a page that --lastmod content follows.
        state: The state of --lastmod content. The progress of a crawl or of --verify is kept beside
            it. It may be s3://. Default: sitemapsmith-HOST.state.
        images: List the images in each page's main content, or a shopping feed's image links.
        documents: List PDF, HWP and office files too.
        drop_html: The host serves about.html as /about.
        ignore_canonical: Take no notice of canonical links.
        headers: A request header, sent only to the origin that you name.
        auth: Basic authentication for that origin.
        timeout: Seconds allowed for a page. A sitemap gets ten times as long.
        concurrency: Requests at once.
        rate: Most requests a second to a host.
        verify: Fetch the URLs of a list or a sitemap from the live site, and go by their pages.
        max_pages: Most pages to fetch in a crawl.
        max_depth: Most links to follow in a row from the start of a crawl.
        allow_partial: Publish a crawl that was cut short or met many failures.
        ignore_robots: Take no notice of staging's robots.txt and X-Robots-Tag.
        render: Run each page's scripts in Chromium.
        render_wait: Most seconds to wait for a rendered page to settle.
        chromium: The browser for --render. Default: Chromium or Chrome, where it is installed.
        standing: The names of the options that shared settings give to every run. One that has
            nothing to work on gives a hint, not an error.
        progress: Called with the stage, the work done, the total if known, and a few words.
    """
    from sitemapsmith.jobs.build.run import run_build

    options = BuildOptions(
        publish=PublishOptions(
            robots=robots,
            allow_shrink=allow_shrink,
            dry_run=dry_run,
            strict=strict,
            report=report,
            language=language,
            cache_control=cache_control,
            acl=acl,
            only_section=only_section,
            changes=changes,
        ),
        layout=LayoutOptions(
            profile=profile,
            max_urls=max_urls,
            max_bytes=max_bytes,
            gzip=gzip,
            split_by_language=split_by_language,
            stylesheet=stylesheet,
            name=name,
            files_url=files_url,
            link_sitemaps=link_sitemaps,
        ),
        tables=TableOptions(
            encoding=encoding,
            columns=columns or {},
            sheet=sheet,
            query=query,
            date_order=date_order,
            where=where,
            images=images,
            documents=documents,
        ),
        pages=PageOptions(
            profile=profile,
            drop_html=drop_html,
            ignore_canonical=ignore_canonical,
            ignore_robots=ignore_robots,
            images=images,
            lastmod=lastmod,
            state=state,
            documents=documents,
            content=content,
        ),
        http=HttpOptions(headers=headers, auth=auth, timeout=timeout, rate=rate),
        crawl=CrawlOptions(
            concurrency=concurrency,
            max_pages=max_pages,
            render=render,
            chromium=chromium,
            allow_partial=allow_partial,
            max_depth=max_depth,
            verify=verify,
            render_wait=render_wait,
        ),
        standing=standing,
        progress=logged(progress),
    )
    return run_build(source, site, out, options)


@checked
def check(
    target: StrPath,
    site: SiteLike = None,
    *,
    profile: Profile = "default",
    max_urls: int | None = None,
    max_bytes: int | None = None,
    strict: bool = False,
    drop_html: bool = False,
    ignore_canonical: bool = False,
    pages: bool = False,
    verify: bool = False,
    state: StrPath | None = None,
    sample: int | None = None,
    children: Sequence[str] = (),
    ignore: Sequence[str] = (),
    baseline: StrPath | None = None,
    format: ReportFormat | None = None,
    output: StrPath | None = None,
    language: Language = "en",
    headers: Sequence[str] = (),
    auth: str | None = None,
    timeout: float = HttpOptions.timeout,
    concurrency: int = CrawlOptions.concurrency,
    rate: float | None = None,
    max_pages: int = CrawlOptions.max_pages,
    ignore_robots: bool = False,
    render: bool = False,
    render_wait: float = CrawlOptions.render_wait,
    chromium: str | None = None,
    standing: Collection[str] = (),
    progress: Progress | None = None,
) -> "Report":
    """Check a sitemap against every rule.

    Args:
        target: A file, a folder, a sitemap's address or a site's address.
        pages: Check the pages too, in the folder or live.
        verify, state: As for `build`.
        sample: Fetch only this many of the listed pages.
        children: Read only the children of an index whose names match, as in *product*.
        ignore: Do not report a rule.
        baseline: An earlier --format json. Only findings that it lacks are shown, and only they
            fail the check.
        format: The form of the report. Default: by the ending of --output, else text.
        output: The file for the report. Without it, the command prints the report.
        language: The language of the report, and of the command's errors. JSON is always in
            English.
        site, profile, max_urls, max_bytes, strict, drop_html, ignore_canonical: As for `build`.
        headers, auth, timeout, concurrency, rate, max_pages, ignore_robots: As for `build`.
        render, render_wait, chromium, standing, progress: As for `build`.
    """
    from sitemapsmith.jobs.check.run import run_check
    from sitemapsmith.jobs.output import Output
    from sitemapsmith.reports.formats import SHOW_PAGES, check_output

    file = Output(output, format, get_args(ReportFormat))
    file.keep_clear_of([target, None if file.form == "json" else baseline])
    options = CheckOptions(
        layout=LayoutOptions(profile=profile, max_urls=max_urls, max_bytes=max_bytes),
        pages=PageOptions(
            profile=profile,
            drop_html=drop_html,
            ignore_canonical=ignore_canonical,
            ignore_robots=ignore_robots,
            state=state,
        ),
        http=HttpOptions(headers=headers, auth=auth, timeout=timeout, rate=rate),
        # A check is to name every page that fails, so it goes on where a build would give up.
        crawl=CrawlOptions(
            concurrency=concurrency,
            max_pages=max_pages,
            render=render,
            chromium=chromium,
            allow_partial=True,
            sample=sample,
            verify=verify,
            render_wait=render_wait,
        ),
        checks_pages=pages or verify,
        keeps_pages=file.form in SHOW_PAGES,
        baseline=baseline,
        children=children,
        ignore=ignore,
        strict=strict,
        standing=standing,
        progress=logged(progress),
    )
    report = run_check(target, site, options)
    if file.path:
        file.keep_clear_of(document.name for document in report.files)
        if report.folder:  # the pages and robots.txt lie beside a sitemap's file
            file.keep_clear_of([Path(report.folder, "" if pages and not verify else "robots.txt")])
        file.write(check_output(report, file.form, language))
    return report


@checked
def read(
    target: StrPath,
    site: SiteLike = None,
    *,
    children: Sequence[str] = (),
    headers: Sequence[str] = (),
    auth: str | None = None,
    timeout: float = HttpOptions.timeout,
    progress: Progress | None = None,
) -> "Reading":
    """The pages of a sitemap. To stop early, close the reading or use it in a `with` block.

    Args:
        target, site, children, headers, auth, timeout, progress: As for `check`.
    """
    from sitemapsmith.jobs.read import Reading

    options = ReadOptions(
        http=HttpOptions(headers=headers, auth=auth, timeout=timeout),
        children=children,
        progress=logged(progress),
    )
    return Reading(target, known_site(site), options)


@checked
def diff(
    old: SourceItem | Iterable[SourceItem],
    new: SourceItem | Iterable[SourceItem],
    site: SiteLike = None,
    *,
    verify: bool = False,
    format: DiffFormat | None = None,
    output: StrPath | None = None,
    language: Language = "en",
    children: Sequence[str] = (),
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    where: Sequence[str] | Mapping[str, str] = (),
    sheet: str | None = None,
    query: str | None = None,
    date_order: DateOrder | None = None,
    headers: Sequence[str] = (),
    auth: str | None = None,
    timeout: float = HttpOptions.timeout,
    concurrency: int = CrawlOptions.concurrency,
    rate: float | None = None,
    max_pages: int = CrawlOptions.max_pages,
    ignore_robots: bool = False,
    standing: Collection[str] = (),
    progress: Progress | None = None,
) -> "Difference":
    """Compare two sitemaps, or other sources. Raises `IncompleteError` if one is not read whole.

    Args:
        old, new: Each is a target as for `check`, or any other source as for `build`.
        verify: Follow the redirects of each URL that left. Exit 1 unless all have moved or gone.
        site, format, output, language, children: As for `check`.
        encoding, columns, where, sheet, query, date_order, headers, auth, timeout: As for `build`.
        concurrency, rate, max_pages, ignore_robots, standing, progress: As for `build`.
    """
    from sitemapsmith.jobs.diff.compare import run_diff
    from sitemapsmith.jobs.diff.formats import diff_output
    from sitemapsmith.jobs.output import Output

    file = Output(output, format, get_args(DiffFormat))
    file.keep_clear_of([old, new])
    sources = BuildOptions(
        tables=TableOptions(
            encoding=encoding,
            columns=columns or {},
            sheet=sheet,
            query=query,
            date_order=date_order,
            where=where,
        ),
        pages=PageOptions(ignore_robots=ignore_robots),
        http=HttpOptions(headers=headers, auth=auth, timeout=timeout, rate=rate),
        crawl=CrawlOptions(concurrency=concurrency, max_pages=max_pages, verify=verify),
        standing=standing,
        progress=logged(progress),
    )
    found = run_diff(
        old, new, known_site(site), DiffOptions(sources=sources, children=children), file
    )
    if file.path:
        file.write(diff_output(found, file.form, language))
    return found


@checked
def tags(
    folder: StrPath,
    site: SiteLike = None,
    sources: SourceItem | Iterable[SourceItem] | None = None,
    *,
    write: bool = False,
    profile: Profile = "default",
    drop_html: bool = False,
    ignore_canonical: bool = False,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    where: Sequence[str] | Mapping[str, str] = (),
    sheet: str | None = None,
    query: str | None = None,
    standing: Collection[str] = (),
    progress: Progress | None = None,
) -> Tags:
    """Work out the hreflang links for the head of every page in a folder.

    Args:
        folder: A built site.
        sources: Further sources of pairs, such as the sheet of `match`, in the forms that `build`
            takes. They outrank the links that the heads have now.
        write: Put the links into the files.
        site, profile, drop_html, ignore_canonical, encoding, columns, where: As for `build`.
        sheet, query, standing, progress: As for `build`.
    """
    from sitemapsmith.jobs.tags import run_tags

    options = BuildOptions(
        tables=TableOptions(
            encoding=encoding,
            columns=columns or {},
            sheet=sheet,
            query=query,
            where=where,
            keeps_cells=True,
        ),
        pages=PageOptions(profile=profile, drop_html=drop_html, ignore_canonical=ignore_canonical),
        standing=standing,
        progress=logged(progress),
    )
    return run_tags(folder, site, sources, options, write)


@checked
def match(
    source: SourceItem | Iterable[SourceItem],
    site: SiteLike = None,
    *,
    output: StrPath | None = None,
    verify: bool = False,
    allow_shrink: bool = False,
    profile: Profile = "default",
    drop_html: bool = False,
    ignore_canonical: bool = False,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    where: Sequence[str] | Mapping[str, str] = (),
    sheet: str | None = None,
    query: str | None = None,
    headers: Sequence[str] = (),
    auth: str | None = None,
    timeout: float = HttpOptions.timeout,
    concurrency: int = CrawlOptions.concurrency,
    rate: float | None = None,
    state: StrPath | None = None,
    max_pages: int = CrawlOptions.max_pages,
    max_depth: int | None = None,
    allow_partial: bool = False,
    ignore_robots: bool = False,
    render: bool = False,
    render_wait: float = CrawlOptions.render_wait,
    chromium: str | None = None,
    standing: Collection[str] = (),
    progress: Progress | None = None,
) -> Matches:
    """Find which pages are translations of each other, as a sheet for `build` and `tags`.

    Args:
        output: The file for the sheet, ending in .csv or .xlsx. Without it, the command prints CSV.
        source, site, verify, profile, drop_html, ignore_canonical, encoding: As for `build`.
        columns, where, sheet, query, headers, auth, timeout, concurrency, rate: As for `build`.
        state, max_pages, max_depth, allow_partial, ignore_robots, render: As for `build`.
        render_wait, chromium, allow_shrink, standing, progress: As for `build`.
    """
    from sitemapsmith.jobs.match import run_match

    options = BuildOptions(
        tables=TableOptions(
            encoding=encoding,
            columns=columns or {},
            sheet=sheet,
            query=query,
            where=where,
            keeps_cells=True,
        ),
        pages=PageOptions(
            profile=profile,
            drop_html=drop_html,
            ignore_canonical=ignore_canonical,
            ignore_robots=ignore_robots,
            state=state,
            traits=True,
        ),
        http=HttpOptions(headers=headers, auth=auth, timeout=timeout, rate=rate),
        crawl=CrawlOptions(
            concurrency=concurrency,
            max_pages=max_pages,
            render=render,
            chromium=chromium,
            allow_partial=allow_partial,
            max_depth=max_depth,
            verify=verify,
            render_wait=render_wait,
        ),
        publish=PublishOptions(allow_shrink=allow_shrink),
        standing=standing,
        progress=logged(progress),
    )
    return run_match(source, site, options, output)


@checked
def notify(
    old: StrPath | None = None,
    new: StrPath | None = None,
    site: SiteLike = None,
    *,
    changes: StrPath | None = None,
    dry_run: bool = False,
    headers: Sequence[str] = (),
    auth: str | None = None,
    timeout: float = HttpOptions.timeout,
    key: str | None = None,
    key_location: str | None = None,
    endpoint: str | None = None,
    progress: Progress | None = None,
) -> list[Submission]:
    """Send the added, changed and removed URLs to IndexNow. Each result says how it fared.

    Args:
        changes: The file of build --changes, in place of two sitemaps. What is sent leaves it.
        key: The site's IndexNow key.
        key_location: Where the key's file is served, if not at /KEY.txt. A path is from the site's
            root.
        endpoint: The search engine's address. Default: IndexNow's own, which tells them all.
        old, new, site, headers, auth, timeout, progress: As for `diff`.
        dry_run: As for `build`.
    """
    from sitemapsmith.jobs.notify import send_changes
    from sitemapsmith.web.indexnow import IndexNow

    cleaner = site_at(UNKNOWN_SITE, site).cleaner  # its parameters count with no base URL too
    service = IndexNow(key, key_location, endpoint, timeout, cleaner.holds_secret)
    if changes is not None and old is None and new is None:
        return send_changes(changes, service, known_site(site), dry_run)
    if changes is not None or old is None or new is None:
        raise UsageError(Message("Give the old and the new sitemap, or else --changes FILE."))
    found = diff(old, new, site, headers=headers, auth=auth, timeout=timeout, progress=progress)
    return service.tell(found.each_url(), known_site(site), dry_run)


def make_key(folder: StrPath) -> "Path | BucketPath":
    """Write a new key's file into the site's root folder or bucket. Its stem is the key."""
    from sitemapsmith.jobs.notify import write_key

    return write_key(folder)
