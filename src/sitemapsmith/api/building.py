"""`build`: sources through the pipeline to a store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, Self

from sitemapsmith.api.inputs import open_location, open_records, split_source
from sitemapsmith.core.errors import IncompleteError, RefusedError, SitemapsmithError, UsageError
from sitemapsmith.core.limits import ENTRY_POINT
from sitemapsmith.core.notes import Note
from sitemapsmith.core.options import Options
from sitemapsmith.core.origins import origin_of
from sitemapsmith.core.result import BuildResult
from sitemapsmith.core.site import Site, SiteLike, known_site, site_at
from sitemapsmith.core.text import plural
from sitemapsmith.pipeline.engine import Engine, LocalEngine
from sitemapsmith.pipeline.journal import Journal
from sitemapsmith.pipeline.run import Pipeline, Plan
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.publication import Publication
from sitemapsmith.publish.store import Store


def build(source: Any, site: SiteLike = None, **options: Any) -> BuildResult:
    """Build the sitemap of `site` from `source`, and publish it.

    `source` is a path or an address, or an iterable of URLs, dicts and `Page` objects. A list
    may also hold `Path` and `Source` objects. The options are those of the command.
    """
    settings = Options.of("build", options)
    locations, records = split_source(source)
    paths = [location for location in locations if "://" not in location and location != "-"]
    if settings.report and any(_is_inside(settings.report, path) for path in paths):
        raise UsageError(f"--report {settings.report} would overwrite a source. Name another file.")
    out = str(settings.out or "public")
    with Destination(out, settings) as destination, ExitStack() as stack:
        if any(_is_inside(path, out) for path in paths):
            # A build that appends to the live sitemap must not read it while another one writes.
            destination.lock()
        sources = [open_location(where, known_site(site), settings, stack) for where in locations]
        sources.append(open_records(records, settings))
        found = require_site(site, (opened.base_url for opened in sources))
        batches = chain.from_iterable(opened.batches(found) for opened in sources)
        return destination.build(found, LocalEngine(), lambda pipeline: pipeline.numbered(batches))


def require_site(site: SiteLike, suggestions: Iterable[str | None] = ()) -> Site:
    found, base_url = known_site(site), next(filter(None, suggestions), None)
    if found is None and base_url is None:
        raise UsageError(
            "The site's address is missing. Add --base-url https://www.example.com, "
            "or set base-url in sitemapsmith.toml."
        )
    return found or site_at(base_url or "", site)


class Destination:
    """Where a build goes. Once it is locked, it stays so until the block ends."""

    def __init__(self, out: str, options: Options) -> None:
        self._store, self._options = _open_store(out), options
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

    def build(
        self, site: Site, engine: Engine, batches_for: Callable[[Pipeline], Any]
    ) -> BuildResult:
        options = self._options
        if options.robots and site.base_url != origin_of(site.base_url) + "/":
            raise UsageError(
                "--robots needs a base URL at the root of its host, where robots.txt lives. "
                f"Add this line there yourself: Sitemap: {site.base_url}{ENTRY_POINT}"
            )
        journal = Journal(self._stack.enter_context(_report_file(options, self._store.location)))
        journal.add_notes([Note(*warning, "--locale") for warning in site.warnings])
        pipeline = Pipeline(site, options, engine, journal)
        try:
            plan = pipeline.plan(batches_for(pipeline))
            _refuse_faulty(plan, pipeline.rows_read, journal, options)
            self.lock()
            with _writing(self._store):
                return _publish(pipeline, plan, self._store, journal, options)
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
    """The URLs of a sitemap that another tool wrote, as far as its files can be read."""
    from sitemapsmith.reader.stored import Stored
    from sitemapsmith.reader.walk import Walk, is_pages

    return sum(len(event.locs) for event in Walk(Stored(store.read, name)) if is_pages(event))


def _open_store(out: str) -> Store:
    if Path(out).is_file() or out.endswith((".xml", ".xml.gz")):
        raise UsageError(f"--out is the folder that gets {ENTRY_POINT}, but {out} names a file.")
    return FolderStore(Path(out))


def _is_inside(location: Any, folder: str) -> bool:
    return Path(location).resolve().is_relative_to(Path(folder).resolve())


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
