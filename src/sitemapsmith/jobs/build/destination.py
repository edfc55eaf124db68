"""A `Destination` takes the pipeline's plan past the guards, and into a folder or a bucket."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog, OnNotes
from sitemapsmith.clean.addresses import roots_of
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.inputs.idle import destination_hints
from sitemapsmith.inputs.linked import LinkedSitemaps, link_addresses
from sitemapsmith.jobs.build.one_section import OneSection
from sitemapsmith.jobs.build.publishing import Publishing
from sitemapsmith.model.errors import IncompleteError, RefusedError, SitemapsmithError, UsageError
from sitemapsmith.model.options import (
    DateOrder,
    HttpOptions,
    Language,
    LayoutOptions,
    Progress,
    PublishOptions,
    StrPath,
)
from sitemapsmith.model.page import Page
from sitemapsmith.model.results import BuildResult, RowNoun
from sitemapsmith.model.sections import Taken
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import Partitions
from sitemapsmith.pipeline.files import Plan
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.publish.guard import Guard, Sources
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.store import Store, tidy
from sitemapsmith.publish.stores import out_folder, store_at
from sitemapsmith.reports.notes import note_writer
from sitemapsmith.reports.words import Words
from sitemapsmith.sources.rows import BAD_ROW, EMPTY_SOURCE
from sitemapsmith.text.messages import Message, cause_of, sentences
from sitemapsmith.web.bucket_paths import is_bucket, is_inside, local_path

_ALL_LEFT_OUT = {
    RowNoun.ROW: Message("Every row was left out"),
    RowNoun.PAGE: Message("Every page was left out"),
    RowNoun.ENTRY: Message("Every entry was left out"),
    RowNoun.ITEM: Message("Every item was left out"),
}


class Destination:
    """The folder or bucket of a build. Once it is locked, it stays so until the block ends."""

    def __init__(
        self,
        out: StrPath | Store,
        options: PublishOptions,
        layout: LayoutOptions,
        standing: Collection[str] = (),
        timeout: float = HttpOptions.timeout,
    ) -> None:
        if not isinstance(out, Store):
            out = store_at(out_folder(os.fspath(out)), options.headers, layout.name)
        self._store, self.out = out, out.location
        self._options, self._layout, self._timeout = options, layout, timeout
        self._hints = destination_hints(options, is_bucket(self.out), standing)
        for flag, file in options.files.items():
            if is_inside(file, self.out):
                raise UsageError(
                    Message(
                        "{flag} {file} would be served from {out}. Put it elsewhere.",
                        flag=flag,
                        file=file,
                        out=self.out,
                    )
                )
        self._recorder = None
        if options.changes is not None:
            from sitemapsmith.jobs.build.changes import (
                ChangeRecorder,
            )  # most builds need no XML parser

            self._recorder = ChangeRecorder(options.changes, timeout)
        name = options.only_section
        self.section = None if name is None else OneSection(name, layout)
        self.section_rows = self.section.rows if self.section else None
        self.sources = Sources(only_section=name)
        self._stack = ExitStack()
        self._is_locked = False
        self._live: LiveSitemap | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def lock(self) -> None:
        if not self._is_locked and not self._options.dry_run:
            with _writing(self._store):
                self._stack.enter_context(self._store.lock())
            self._stack.callback(self._tidy)
        self._is_locked = True

    def live(self, site: Site) -> LiveSitemap:
        roots = roots_of(site, self._layout.files_url)
        linked = link_addresses(self._layout, site)
        with _writing(self._store):
            live = LiveSitemap(self._store, roots, self._layout.name, linked)
            if self.section and not linked:  # one team need not know of what another links to
                live.linked = live.links
        return live

    def published_pages(self, site: Site) -> Iterator[Page]:
        """Yield the live pages that this build may replace."""
        live, section = self.live(site), self.section
        for page in live.pages():
            if section is None or section.may_have(page, live.sections_by_word):
                yield page

    def may_replace(self, page: Page) -> bool:
        return self.section is None or self.section.may_have(page, {})

    @contextmanager
    def turn(self, site: Site) -> Iterator[LiveSitemap]:
        """Lock the store, and give its live sitemap, which no other build can then change."""
        self.lock()
        self._live = self._live or self.live(site)
        with _writing(self._store):
            yield self._live

    def build(
        self,
        site: Site,
        date_order: DateOrder | None,
        progress: Progress,
        tables_for: Callable[[Pipeline], Partitions[Table]],
    ) -> BuildResult:
        options, layout = self._options, self._layout
        if options.robots and site.base_url != origin_of(site.base_url) + "/":
            raise UsageError(
                Message(
                    "--robots needs a base URL at the root of its host, where robots.txt lives. "
                    "Add this line there yourself: Sitemap: {base_url}{name}",
                    base_url=site.base_url,
                    name=layout.name,
                )
            )
        log = IssueLog(
            View.NOTES, self._stack.enter_context(_report_file(options.report, options.language))
        )
        log.add(site.warnings)
        log.hints.update(dict.fromkeys(self._hints))
        pipeline, urls_before = Pipeline(site, log, progress, date_order), 0
        try:
            linked = LinkedSitemaps(options.robots, self._timeout)
            if layout.link_sitemaps or layout.files_url:  # a mistake in these is told at once
                with _writing(self._store):
                    log.add(linked.look_at(self.live(site)))
            taken = self.section.taken if self.section else Taken()
            plan = Plan(pipeline, tables_for(pipeline), layout, taken)
            self._refuse_faulty(plan, pipeline)
            with self.turn(site) as live:
                guard = Guard(live, site, self.sources)
                untouched = self.section.untouched if self.section else []
                urls_before = guard.urls_before + sum(file.urls for file in untouched)
                if not options.allow_shrink:
                    guard.refuse_losses(plan)
                publishing = Publishing(pipeline, plan, live, options)
                publishing.stage(untouched, linked)
                if self._recorder and not options.dry_run:
                    self._recorder.record(publishing, self.sources, site)
                result = publishing.finish(urls_before)
                return replace(result, doubtful=log.doubt_groups(), row_noun=self.sources.row_noun)
        except SitemapsmithError as error:
            error.notes = notes = log.note_groups()
            so_far = BuildResult(self.out, urls_before, pipeline.rows_read, notes=notes)
            error.result = replace(so_far, doubtful=log.doubt_groups(), hints=log.hint_texts())
            raise

    def _refuse_faulty(self, plan: Plan, pipeline: Pipeline) -> None:
        log, groups = pipeline.log, pipeline.log.note_groups()
        if not plan.urls or (self.section and self.section.key not in plan.sections):
            cause, left_out = Message("The source is empty"), _ALL_LEFT_OUT[self.sources.row_noun]
            notes = [group.example for group in groups if group.example.rule != EMPTY_SOURCE.name]
            if notes and all(note.rule == BAD_ROW.name for note in notes):
                cause = Message("{cause}. The first: {why}", cause=left_out, why=notes[0].message)
            elif pipeline.rows_read or notes:
                cause = Message("{cause}; check the base URL and the source", cause=left_out)
            refusal = Message("No URL to list, so nothing was published. {cause}.", cause=cause)
            # A refusal has no summary, and a hint may name the mistyped condition or glob.
            raise UsageError(sentences(refusal, *log.hints))
        faults = sum(group.count for group in groups if group.example.action.is_fault)
        if self._options.strict and faults:
            raise RefusedError(
                Message("--strict: {faults:fault}, so nothing was published.", faults=faults)
            )

    def _tidy(self) -> None:
        with suppress(OSError):  # an error that stopped the build is the one to report
            tidy(self._store)


@contextmanager
def _writing(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(
            Message(
                "Cannot write to {location}: {cause}. The live sitemap is still whole. Check the "
                "access and the free space there.",
                location=store.location,
                cause=cause_of(error),
            )
        ) from error


@contextmanager
def _report_file(report: StrPath | None, language: Language) -> Iterator[OnNotes | None]:
    if report is None:
        yield None
        return
    try:
        file = local_path(report, "--report").open("wb")
    except OSError as error:
        raise UsageError(
            Message(
                "Cannot write --report {report}: {cause}.", report=report, cause=cause_of(error)
            )
        ) from None
    with file, note_writer(file, Path(report).suffix.lower(), Words(language)) as write:
        yield write
