"""Where a build goes: from the pipeline's plan, past the guards, to the store."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog, OnNotes
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError, RefusedError, SitemapsmithError, UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import DateOrder, LayoutOptions, Progress, PublishOptions, StrPath
from sitemapsmith.model.parts import LANGUAGE
from sitemapsmith.model.results import BuildResult
from sitemapsmith.model.stamp import is_entry_point, section_in
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import Partitions
from sitemapsmith.pipeline.files import Plan
from sitemapsmith.pipeline.render import folder_of
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.guard import Guard, Sources
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.publication import Publication
from sitemapsmith.publish.store import Store
from sitemapsmith.reports.notes import note_writer
from sitemapsmith.sources.rows import EMPTY_SOURCE
from sitemapsmith.text.display import plural


class Destination:
    """Where a build goes. Once it is locked, it stays so until the block ends."""

    def __init__(self, out: str, options: PublishOptions, layout: LayoutOptions) -> None:
        self.out, self._layout = out, layout
        self._store, self._options = _open_store(out), options
        self.sources = Sources()
        self._stack = ExitStack()
        self._is_locked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def lock(self) -> None:
        if not self._is_locked and not self._options.dry_run:
            with _writing(self._store):
                self._stack.enter_context(self._store.lock())
            self._stack.callback(self._store.tidy)
        self._is_locked = True

    def live(self, site: Site) -> LiveSitemap:
        folders = [folder_of(site, root) for root in range(len(site.roots))]
        with _writing(self._store):
            return LiveSitemap(self._store, folders)

    def build(
        self,
        site: Site,
        date_order: DateOrder | None,
        progress: Progress,
        tables_for: Callable[[Pipeline], Partitions[Table]],
    ) -> BuildResult:
        options = self._options
        if options.robots and site.base_url != origin_of(site.base_url) + "/":
            raise UsageError(
                "--robots needs a base URL at the root of its host, where robots.txt lives. "
                f"Add this line there yourself: Sitemap: {site.base_url}{ENTRY_POINT}"
            )
        report = self._stack.enter_context(_report_file(options, self._store.location))
        log = IssueLog(View.NOTES, report)
        log.add(site.warnings)
        pipeline = Pipeline(site, log, progress, date_order)
        try:
            plan = Plan(pipeline, tables_for(pipeline), self._layout)
            _refuse_faulty(plan, pipeline.rows_read, log, options)
            self.lock()
            with _writing(self._store):
                live = self.live(site)
                return _publish(pipeline, plan, live, Guard(live, site, self.sources), options)
        except SitemapsmithError as error:
            error.notes = log.note_groups()
            raise


def _refuse_faulty(plan: Plan, rows: int, log: IssueLog, options: PublishOptions) -> None:
    if not plan.urls:
        cause = "The source is empty"
        if rows or any(group.example.rule != EMPTY_SOURCE.name for group in log.note_groups()):
            cause = "Every row was left out; check the base URL and the source"
        # A refusal has no summary, and a hint may name the mistyped condition or glob.
        hints = "".join(f" {hint}" for hint in log.hints)
        raise UsageError(f"No URL to list, so nothing was published. {cause}.{hints}")
    faults = sum(group.count for group in log.note_groups() if group.example.action.is_fault)
    if options.strict and faults:
        raise RefusedError(f"--strict: {plural(faults, 'fault')}, so nothing was published.")


def _publish(
    pipeline: Pipeline, plan: Plan, live: LiveSitemap, guard: Guard, options: PublishOptions
) -> BuildResult:
    log, urls_before = pipeline.log, guard.urls_before
    if not options.allow_shrink:
        guard.refuse_losses(plan.parts, plan.marks)
    for folder in sorted(set(live.own_folders) - plan.urls.keys()):
        log.hints[f"{folder}{ENTRY_POINT} goes: this build has no page for it."] = None
    publication = Publication(live, options.dry_run)
    styles = plan.stylesheets()
    changed = [name for name, data in styles.items() if publication.write(name, data)]
    files = plan.write(publication.write)
    changed += [file.name for file in files if file.changed]
    entry_points = [file for file in files if file.is_index or is_entry_point(file.name)]
    entry_points.sort(key=lambda file: file.name)
    for folder in plan.urls if options.robots else ():
        addresses = [file.url for file in entry_points if file.name.startswith(folder)]
        changed += publication.stage_robots(folder, addresses)
    kept = [*styles, *(file.name for file in files)]
    removed = publication.finish(changed, kept, _may_move_pages(live, plan))
    return BuildResult(
        out=live.store.location,
        urls_before=urls_before,
        rows=pipeline.rows_read,
        files=files,
        removed=removed,
        submit=[file.url for file in entry_points],
        notes=log.note_groups(),
        hints=list(log.hints),
        published=not options.dry_run,
        languages=pipeline.language_counts(),
    )


def _may_move_pages(live: LiveSitemap, plan: Plan) -> bool:
    """Within one section, a page with no translation has a file that its URL alone decides."""
    sections = {*(group.section for group in plan.file_groups), *map(section_in, live.urlsets)}
    has_links = any(file.has_links for file in live.urlsets.values())
    return len(sections) > 1 or has_links or any(part.kind == LANGUAGE for part in plan.parts)


def _open_store(out: str) -> Store:
    if out.startswith("s3://"):
        from sitemapsmith.publish.bucket import BucketStore

        return BucketStore(out)
    if "://" in out:
        raise UsageError("--out is a folder or s3://bucket/prefix. Give the site as --base-url.")
    if Path(out).is_file() or out.endswith((".xml", ".xml.gz")):
        raise UsageError(f"--out is the folder that gets {ENTRY_POINT}, but {out} names a file.")
    return FolderStore(Path(out))


def is_inside(location: StrPath, folder: str) -> bool:
    return Path(location).resolve().is_relative_to(Path(folder).resolve())


@contextmanager
def _writing(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(
            f"Cannot write to {store.location}: {error.strerror or error}. "
            "The live sitemap is still whole. Check the access and the free space there."
        ) from error


@contextmanager
def _report_file(options: PublishOptions, out: str) -> Iterator[OnNotes | None]:
    if options.report is None:
        yield None
        return
    if is_inside(options.report, out):
        raise UsageError(f"--report {options.report} would be served from {out}. Put it elsewhere.")
    try:
        file = Path(options.report).open("wb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"Cannot write --report {options.report}: {error.strerror}.") from None
    with file, note_writer(file, Path(options.report).suffix.lower()) as write:
        yield write
