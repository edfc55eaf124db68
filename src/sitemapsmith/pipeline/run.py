"""The stages in order. This is all that the driver does; no row passes through it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.bulk.columns import page_marks
from sitemapsmith.bulk.spool import pack
from sitemapsmith.clean.dates import latest_plausible
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import LayoutOptions, Progress
from sitemapsmith.model.parts import SECTION, WHOLE, Part
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.pipeline import markup
from sitemapsmith.pipeline.clean import BatchFacts, Clean
from sitemapsmith.pipeline.cluster import LinkSets, Regroup, merged_groups
from sitemapsmith.pipeline.dedupe import Dedupe
from sitemapsmith.pipeline.engine import Buckets, Engine, Outcome, Stage
from sitemapsmith.pipeline.journal import Journal
from sitemapsmith.pipeline.render import Render, Writer, folder_of, indexes
from sitemapsmith.pipeline.shard import FileGroup, Shard, cell_depth, plan_file_groups, tally

_PLAIN_ROW_BYTES = 200


@dataclass(frozen=True)
class Plan:
    blocks: Buckets
    file_groups: list[FileGroup]
    urls: dict[str, int]  # by output folder
    weights: dict[int, int]  # each bucket's bytes, as a number of plain rows
    parts: Counter[Part]  # the URLs of each whole, section and language


@dataclass(frozen=True)
class _Then:
    """Two stages with no shuffle between them."""

    first: Stage
    second: Stage

    def __call__(self, part: Any) -> Outcome:
        first = self.first(part)
        second = self.second(first.rows)
        return Outcome(second.rows, first.notes + second.notes, second.facts)


class Pipeline:
    def __init__(
        self,
        site: Site,
        options: LayoutOptions,
        date_order: str | None,
        progress: Progress,
        engine: Engine,
        journal: Journal,
    ) -> None:
        self.rows_read, self._date_order, self._progress = 0, date_order, progress
        self._site, self._options, self._engine, self.journal = site, options, engine, journal

    def numbered(self, batches: Iterable[Batch]) -> Iterator[tuple[int, Batch]]:
        """A source's batches as the first stage takes them."""
        rows = 0
        for batch in batches:
            self.journal.hints.update(dict.fromkeys(batch.hints))
            self.journal.add_notes(batch.notes)
            self.rows_read += batch.rows_left_out
            if batch.rows.height:
                rows += batch.rows.height
                self._progress("Reading", rows, None, "")
                yield self.journal.number(batch.file), self.journal.with_file_numbers(batch)

    def _over_clusters(
        self, batches: Any, stage_for: Callable[[int], Stage]
    ) -> tuple[Buckets, list[Any]]:
        """Run `stage_for(row count)` on partitions in which every cluster is whole."""
        latest, fanout = latest_plausible(), self._engine.fanout
        clean = Clean(self._site, latest, self._date_order, fanout)
        rows, facts = self._run(clean, batches)
        self.rows_read += sum(batch.rows for batch in facts)
        if self._site.x_default and facts and not any(batch.has_default for batch in facts):
            self.journal.hints[
                f"--x-default {self._site.x_default}: no page is in that language."
            ] = None
        dedupe = Dedupe(self._site, latest, _settled_orders(facts), fanout)
        if not any(batch.has_languages for batch in facts):
            return self._run_on(_Then(dedupe, stage_for(_count(rows))), rows, "Merging")
        rows, pairs = self._run_on(dedupe, rows, "Merging")
        merged = merged_groups(pairs)
        if merged.height:
            rows, _ = self._run_on(Regroup(merged, fanout), rows, "Merging")
        return self._run_on(stage_for(_count(rows)), rows, "Linking")

    def link_sets(self, batches: Any) -> dict[str, list[tuple[str, str]]]:
        """The links that each translated page's entry would carry."""
        _, parts = self._over_clusters(batches, lambda _: LinkSets(self._site))
        return {url: links for part in parts for url, links in part.items()}

    def plan(self, batches: Any) -> Plan:
        limits, depth = self._options.limits, 0

        def shard_for(rows: int) -> Shard:
            nonlocal depth
            depth = cell_depth(rows)
            return Shard(self._site, limits, self._options.split_by_language, depth)

        blocks, facts = self._over_clusters(batches, shard_for)
        if not facts:
            return Plan(blocks, [], {}, {}, Counter())
        cells = tally(pl.concat(cells for cells, _ in facts))
        totals = cells.group_by("root").agg(pl.col("urls").sum()).sort("root").rows()
        urls = {folder_of(self._site, root): count for root, count in totals}
        weights = dict(cells.select("bucket", pl.col("bytes") // _PLAIN_ROW_BYTES).rows())
        parts = Counter({Part(WHOLE, folder): count for folder, count in urls.items()})
        for label, count in cells.select("label", "urls").rows():
            parts[Part(SECTION, label)] += count
        for _, languages in facts:
            parts.update(languages)
        return Plan(blocks, plan_file_groups(cells, limits, depth), urls, weights, parts)

    def marks(self, plan: Plan, columns: Sequence[str]) -> pl.DataFrame:
        """These of the `page_marks` of every page that the plan lists."""
        frames: list[pl.DataFrame] = self._run(partial(_marks, columns), plan.blocks.preview())[1]
        return pl.concat(frames)

    def write(self, plan: Plan, write: Writer) -> list[SitemapFile]:
        """Every file, each before any file that names it."""
        site, styled = self._site, self._options.stylesheet
        file_groups = {
            bucket: file_group for file_group in plan.file_groups for bucket in file_group.buckets
        }
        render = Render(site, self._options.limits, styled, file_groups, write)
        groups = pack(plan.weights, [file_group.buckets for file_group in plan.file_groups])
        _, written = self._run(render, plan.blocks.parts(groups), "Writing", len(groups))
        files = sorted((file for part in written for file in part), key=lambda file: file.name)
        for root, address in enumerate(site.roots):
            folder = folder_of(site, root)
            children = [file for file in files if file.url.startswith(address)]
            if children and children[0].name != folder + ENTRY_POINT:
                limits = self._options.index_limits
                for name, urls, data in reversed(list(indexes(children, folder, limits, styled))):
                    changed = write(folder + name, data)
                    files.append(
                        SitemapFile(
                            folder + name, address + name, urls, len(data), None, changed, True
                        )
                    )
        return files

    def stylesheets(self, plan: Plan) -> dict[str, bytes]:
        names = [folder + markup.STYLESHEET for folder in plan.urls if self._options.stylesheet]
        return {name: markup.stylesheet(name) for name in names}

    def _run_on(self, stage: Stage, rows: Buckets, title: str) -> tuple[Buckets, list[Any]]:
        groups = pack(rows.sizes)
        return self._run(stage, rows.parts(groups), title, len(groups))

    def _run(
        self, stage: Stage, parts: Any, title: str = "", total: int = 0
    ) -> tuple[Buckets, list[Any]]:
        facts = []
        done = 0

        def receive(outcome: Outcome) -> None:
            nonlocal done
            for notes in outcome.notes:
                self.journal.add(notes)
            if outcome.facts is not None:
                facts.append(outcome.facts)
            if title:
                done += 1
                self._progress(title, done, total, "")

        return self._engine.run(stage, parts, receive), facts


def _marks(columns: Sequence[str], blocks: pl.DataFrame) -> Outcome:
    pages = blocks.select(url=markup.locs_in(pl.col("body")))
    return Outcome(facts=pages.select(**page_marks(pl.col("url"))).select(columns))


def _count(rows: Buckets) -> int:
    return sum(rows.sizes.values())


def _settled_orders(facts: list[BatchFacts]) -> dict[int, str]:
    """The order of day and month in each file that has a date such as 03/09/2025."""
    orders: dict[int, str] = {}
    for batch in facts:
        if batch.ambiguous_date and batch.file_number not in orders:
            same_file = (other for other in facts if other.file_number == batch.file_number)
            possible = set.intersection(*(other.date_orders for other in same_file))
            if len(possible) != 1:
                cause = "no other date there settles it" if possible else "the dates there disagree"
                choices = " or ".join(sorted(possible or ("dmy", "mdy")))
                raise UsageError(
                    f"{batch.ambiguous_date} can be read in more than one order, and {cause}. "
                    f"Add --date-order {choices} (d is the day, m the month, y the year)."
                )
            orders[batch.file_number] = possible.pop()
    return orders
