"""`Publishing` stages the files of a plan that has passed the guards, and makes them live."""

from collections.abc import Iterator, Sequence

from sitemapsmith.clean.addresses import Root
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.inputs.linked import LinkedSitemaps
from sitemapsmith.model.limits import STYLESHEET
from sitemapsmith.model.options import PublishOptions
from sitemapsmith.model.results import BuildResult, ChangeCount, SitemapFile
from sitemapsmith.model.sections import LANGUAGE, SECTION
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.files import Beside, Plan
from sitemapsmith.publish.live import LiveSitemap, folder_of
from sitemapsmith.publish.publication import Publication
from sitemapsmith.text.messages import Message, sentences


class Publishing:
    """Make it while holding the store's lock."""

    def __init__(
        self, pipeline: Pipeline, plan: Plan, live: LiveSitemap, options: PublishOptions
    ) -> None:
        self.live, self._pipeline, self._plan, self._options = live, pipeline, plan, options
        self.files: list[SitemapFile] = []
        self.changes: ChangeCount | None = None
        self._publication = Publication(live, options.dry_run)
        self._changed: list[str] = []  # in the order to make them live
        self._kept: list[str] = []
        self._submit: list[str] = []

    def stage(self, untouched: Sequence[SitemapFile], linked: LinkedSitemaps) -> None:
        """`untouched` are the files of other sections."""
        live, plan, write = self.live, self._plan, self._publication.write
        beside = {root.folder: Beside() for root in live.roots}
        for file in untouched:
            beside[folder_of(file.name)].files.append(file)
        served = [
            root for root in live.roots if root.folder in plan.urls or beside[root.folder].files
        ]
        for url in live.linked:
            root = next((root for root in served if url.startswith(root.url)), served[0])
            if url not in linked.indexes:
                beside[root.folder].links.append(url)
        styles = plan.stylesheets()
        self._changed = [name for name, data in styles.items() if write(name, data)]
        self.files = plan.write(write, beside)
        self._changed += [file.name for file in self.files if file.changed]
        # The files of other sections may name a stylesheet, though this build's do not.
        their_styles = (folder_of(file.name) + STYLESHEET for file in untouched)
        self._kept = [*styles, *their_styles, *(file.name for file in self.files)]
        for root in sorted(served, key=lambda root: root.folder):
            self._stage_robots(root, linked)
        self._submit += linked.indexes
        for text in self._hints(served):
            self.hint(text)

    def hint(self, text: Message) -> None:
        self._pipeline.log.hints[text] = None

    def finish(self, urls_before: int) -> BuildResult:
        pipeline = self._pipeline
        removed = self._publication.finish(self._changed, self._kept, self._may_move_pages())
        return BuildResult(
            out=self.live.store.location,
            urls_before=urls_before,
            rows=pipeline.rows_read,
            files=self.files,
            removed=removed,
            submit=self._submit,
            notes=pipeline.log.note_groups(),
            hints=pipeline.log.hint_texts(),
            published=not self._options.dry_run,
            languages=pipeline.language_counts(),
            changes=self.changes,
        )

    def _stage_robots(self, root: Root, linked: LinkedSitemaps) -> None:
        files = (file for file in self.files if folder_of(file.name) == root.folder)
        tops = [
            file for file in files if file.is_index or file.name == root.folder + self.live.name
        ]
        addresses = sorted(file.url for file in tops)
        self._submit += addresses
        lines = [*(addresses if self._options.robots else ()), *linked.for_robots[root.folder]]
        if lines:
            self._changed += self._publication.stage_robots(root.folder, lines)

    def _hints(self, served: Sequence[Root]) -> Iterator[Message]:
        live = self.live
        if self._options.only_section and not live.own_entry_points:
            yield (
                Message(
                    "{location} had no sitemap, so the index names this section alone. Every team "
                    "has to build into the same folder or bucket.",
                    location=live.store.location,
                )
            )
        for name in live.own_entry_points:
            if name not in self._kept:
                yield Message(
                    "{name} goes. If robots.txt or a search engine names it, remove it there.",
                    name=name,
                )
        for root in (root for root in served if root.files_url != root.url):
            address = root.url + live.name
            is_named = self._options.robots or address in live.robots(root.folder).sitemaps
            advice = Message(
                "Serve the index's files at {files_url}. Search engines accept them there only "
                "while {origin}/robots.txt has the line Sitemap: {address}",
                files_url=root.files_url,
                origin=origin_of(root.url),
                address=address,
            )
            yield sentences(
                advice, None if is_named else Message("Add that line, or give --robots.")
            )

    def _may_move_pages(self) -> bool:
        """Within one section, a page with no translation has a file that its URL alone decides."""
        urlsets, parts = self.live.urlsets.values(), self._plan.parts
        sections = {part.name for part in parts if part.kind == SECTION}
        sections.update(file.section for file in urlsets if file.section)
        has_links = any(file.has_links for file in urlsets)
        return len(sections) > 1 or has_links or any(part.kind == LANGUAGE for part in parts)
