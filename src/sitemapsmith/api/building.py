"""`build`: sources through the pipeline to a store."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from sitemapsmith.api.inputs import Inputs
from sitemapsmith.core.errors import IncompleteError, RefusedError, SitemapsmithError, UsageError
from sitemapsmith.core.limits import ENTRY_POINT
from sitemapsmith.core.notes import Note
from sitemapsmith.core.options import Options
from sitemapsmith.core.origins import origin_of
from sitemapsmith.core.result import BuildResult
from sitemapsmith.core.site import Site
from sitemapsmith.core.text import plural
from sitemapsmith.pipeline.engine import Engine, LocalEngine
from sitemapsmith.pipeline.journal import Journal
from sitemapsmith.pipeline.run import Pipeline, Plan
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.publication import Publication
from sitemapsmith.publish.store import Store


def build(source: Any, site: Site | str, **options: Any) -> BuildResult:
    """Build the sitemap of `site` from `source`, and publish it.

    `source` is a path or an address, or an iterable of URLs, dicts and `Page` objects. A list
    may also hold `Path` and `Source` objects. The options are those of the command.
    """
    settings = Options.of("build", options)
    inputs = Inputs.of(source)
    site = site if isinstance(site, Site) else Site(site)
    out = str(settings.out or "public")
    for location in inputs.locations:
        if settings.report and Path(location).resolve() == Path(settings.report).resolve():
            raise UsageError(f"--report would overwrite the source {location}. Name another file.")
    return run_build(
        lambda pipeline: pipeline.numbered(inputs.batches(site, settings)),
        site,
        settings,
        out,
        LocalEngine(),
        # A build that appends to the live sitemap must not read it while another one writes.
        lock_early=any(_is_inside(location, out) for location in inputs.locations),
    )


def run_build(
    batches_for: Callable[[Pipeline], Any],
    site: Site,
    options: Options,
    out: str,
    engine: Engine,
    lock_early: bool = False,
) -> BuildResult:
    store = _open_store(out)
    if options.robots and site.base_url != origin_of(site.base_url) + "/":
        raise UsageError(
            "--robots needs a base URL at the root of its host, where robots.txt lives. "
            f"Add this line there yourself: Sitemap: {site.base_url}{ENTRY_POINT}"
        )
    with ExitStack() as stack:
        journal = Journal(stack.enter_context(_report_file(options, out)))
        journal.add_notes([Note(*warning, "--locale") for warning in site.warnings])
        pipeline = Pipeline(site, options, engine, journal)
        try:
            if lock_early:
                stack.enter_context(_holding(store, options))
            plan = pipeline.plan(batches_for(pipeline))
            _refuse_faulty(plan, pipeline.rows_read, journal, options)
            if not lock_early:
                stack.enter_context(_holding(store, options))
            with _writing(store):
                return _publish(pipeline, plan, store, journal, options)
        except SitemapsmithError as error:
            error.notes = journal.groups()
            raise


def _refuse_faulty(plan: Plan, rows: int, journal: Journal, options: Options) -> None:
    if not plan.urls:
        cause = "The source is empty"
        if rows or journal.groups():
            cause = "Every row was left out; check the base URL and the source"
        raise UsageError(f"No URL to list, so nothing was published. {cause}.")
    faults = sum(group.count for group in journal.groups() if group.example.action.is_fault)
    if options.strict and faults:
        raise RefusedError(f"--strict: {plural(faults, 'fault')}, so nothing was published.")


def _publish(
    pipeline: Pipeline, plan: Plan, store: Store, journal: Journal, options: Options
) -> BuildResult:
    publication = Publication(store, options.dry_run)
    if not options.allow_shrink:
        publication.refuse_shrinking(plan.urls, lambda name: _count_urls(store, name))
    styles = pipeline.stylesheets(plan)
    changed = [name for name, data in styles.items() if publication.write(name, data)]
    files = pipeline.write(plan, publication.write)
    changed += [file.name for file in files if file.changed]
    entry_points = sorted(
        (file for file in files if file.is_index or file.name.endswith(ENTRY_POINT)),
        key=lambda file: file.name,
    )
    for folder in plan.urls if options.robots else ():
        addresses = [file.url for file in entry_points if file.name.startswith(folder)]
        changed += publication.stage_robots(folder, addresses)
    removed = publication.finish(changed, [*styles, *(file.name for file in files)])
    return BuildResult(
        out=store.location,
        rows=pipeline.rows_read,
        files=files,
        removed=removed,
        submit=[file.url for file in entry_points],
        notes=journal.groups(),
        hints=list(journal.hints),
        published=not options.dry_run,
    )


def _count_urls(store: Store, name: str) -> int:
    return (store.read(name) or b"").count(b"<loc>")


def _open_store(out: str) -> Store:
    if Path(out).is_file() or out.endswith((".xml", ".xml.gz")):
        raise UsageError(f"--out is the folder that gets {ENTRY_POINT}, but {out} names a file.")
    return FolderStore(Path(out))


def _is_inside(location: Any, folder: str) -> bool:
    return location != "-" and Path(location).resolve().is_relative_to(Path(folder).resolve())


@contextmanager
def _writing(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(
            f"Cannot write to {store.location}: {error.strerror or error}. "
            "The live sitemap is still whole. Check the space and the permissions there."
        ) from error


@contextmanager
def _holding(store: Store, options: Options) -> Iterator[None]:
    with ExitStack() as stack:
        if not options.dry_run:
            with _writing(store):
                stack.enter_context(store.lock())
            stack.callback(store.tidy)
        yield


@contextmanager
def _report_file(options: Options, out: str) -> Iterator[IO[bytes] | None]:
    if options.report is None:
        yield None
        return
    if _is_inside(options.report, out):
        raise UsageError(f"--report {options.report} would be served from {out}. Put it elsewhere.")
    try:
        file = Path(options.report).open("wb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"Cannot write --report {options.report}: {error.strerror}.") from None
    with file:
        yield file
