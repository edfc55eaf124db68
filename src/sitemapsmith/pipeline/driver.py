"""The driver runs the stages in order. It sees their summaries, and no row passes through it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.issues import LINES_A_FILE, View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.bulk.spool import pack
from sitemapsmith.clean.dates import DATE_ORDERS, latest_plausible
from sitemapsmith.clean.locales import locale_hints
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import Progress
from sitemapsmith.model.results import LanguageCount
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.pipeline import clusters, engine
from sitemapsmith.pipeline.clean import BatchSummary, Clean
from sitemapsmith.pipeline.clusters import Components
from sitemapsmith.pipeline.engine import Buckets, Input, Partitions, Stage, StageOutput, Summary
from sitemapsmith.pipeline.link import Census, Link, Linked
from sitemapsmith.pipeline.merge import MergeAndJudge
from sitemapsmith.pipeline.schemas import JUDGED, bucketed
from sitemapsmith.pipeline.tables import Table, tabulate
from sitemapsmith.text.messages import Message, any_of, joined, verbatim

IDENTICAL_LASTMOD = Rule(
    "identical-lastmod", Subject.VALUES, Severity.WARNING, Action.WARNING,
    title="All pages have the same date of change",
    reason="One date on most pages, ten or more, and no other date, is usually the time of the "
    "build.",
    remedy="Give each page the date of its last real change, or none.",
    bad=ex.times(10, ex.entry("/{n}", "<lastmod>2025-03-09</lastmod>")),
    good=ex.times(10, ex.entry("/{n}")),
)  # fmt: skip

_MANY_DATES = 10
_LEAST_ROW_BYTES = 32  # its id, place, label and bucket alone take as much
_MOST_PARTS_A_BUCKET = 2


class Pipeline:
    def __init__(
        self, site: Site, log: IssueLog, progress: Progress, date_order: str | None = None
    ) -> None:
        self.site, self.log, self._progress, self._date_order = site, log, progress, date_order
        self.rows_read, self.census = 0, Census()
        self.wholes: dict[str, str] = {}  # as `Batch.wholes`
        self.sections: set[str] = set()  # the keys that the rows have
        self._coverages: set[Coverage | None] = set()
        self._matched_globs: set[str] = set()

    def tables(self, batches: Iterable[Batch]) -> Partitions[Table]:
        """Return a source's batches as the partitions of the first stage, on this machine."""

        def loaders() -> Iterator[Callable[[], Table]]:
            rows = 0
            for batch in batches:
                self.log.hints.update(dict.fromkeys(batch.hints))
                self.log.patterns.update(batch.patterns)
                self.log.add(batch.issues)
                self.rows_read += batch.rows_left_out
                if not batch.is_carried:  # such rows have their section's key already
                    self.wholes |= batch.wholes
                self._coverages.add(batch.coverage)
                self._matched_globs.update(batch.matched_globs)
                if batch.rows:
                    rows += batch.rows
                    self._progress("Reading", rows, None, "")
                    yield [tabulate(batch, self.log.number)].pop  # which lets go of it, too

        return engine.LocalPartitions(loaders())

    def run(
        self, tables: Partitions[Table], last_for: Callable[[int], Stage[Linked, Summary]]
    ) -> tuple[Buckets, list[Summary]]:
        """Clean, merge, judge and link. The stage `last_for(bytes of rows)` takes the entries."""
        site, view, latest, fanout = self.site, self.log.view, latest_plausible(), tables.fanout
        rows, batches = self.map(Clean(site, view, latest, self._date_order, fanout), tables)
        self.rows_read += sum(batch.rows for batch in batches)
        self.sections.update(*(batch.sections for batch in batches))
        orders, unread = self._date_orders(batches), self._unread_roots(batches)
        merge = MergeAndJudge(
            site, view, latest, date_orders=orders, unread_roots=unread, fanout=fanout
        )
        link = Link(site, view, last_for(sum(rows.sizes.values())))
        if any(batch.has_claims for batch in batches):
            rows, pairs = self._map_buckets(merge, self._spread(rows, "id"), "Merging")
            if labels := Components([*pairs, *(batch.pairs for batch in batches)]):
                rows, _ = self._map_buckets(clusters.Relabel(labels, fanout), rows, "Merging")
            giants, refused = self._giants(rows, fanout), list[int]()
            for found in clusters.giant_issues(giants, view):
                self.log.add_rows(found)
            # This loop stays here, since a caller that held the old rows would keep them in memory.
            while giants.height:
                rows, _ = self.look(partial(_rebucketed, ["id"], fanout), rows)
                cut = clusters.Cut(giants["label"].to_list(), refused, fanout)
                rows, _ = self._map_buckets(cut, self._spread(rows, "id"), "Merging")
                # Each new label is a single tie, so one that is a giant is itself the fault.
                giants = self._giants(rows, fanout)
                refused = giants["label"].to_list()
            rows, summaries = self._map_buckets(link, self._spread(rows, "label", "id"), "Linking")
        else:
            rows = self._spread(rows, "id")
            rows, summaries = self._map_buckets(partial(_in_turn, merge, link), rows, "Merging")
        for census, _ in summaries:
            self.census.add(census)
        self._report_census(batches)
        return rows, [summary for _, summary in summaries]

    def language_counts(self) -> dict[str, LanguageCount]:
        """A locale that no page fits is counted too."""
        pages, untranslated = self.census.pages, self.census.untranslated
        codes = sorted({*pages, *(locale.codes[0] for locale in self.site.locales)})
        return {code: LanguageCount(pages[code], untranslated[code]) for code in codes}

    def map(
        self,
        stage: Stage[Input, Summary],
        parts: Partitions[Input],
        title: str = "",
        total: int = 0,
    ) -> tuple[Buckets, list[Summary]]:
        summaries = []

        def receive(output: StageOutput[Summary]) -> None:
            for found in output.issues:
                self.log.add_rows(found)
            summaries.append(output.summary)
            if title:
                self._progress(title, len(summaries), total, "")

        return parts.map(stage, receive), summaries

    def look(
        self, stage: Stage[pl.DataFrame, Summary], rows: Buckets
    ) -> tuple[Buckets, list[Summary]]:
        """Run a stage that can take the rows in any partitions. The rows can be used again."""
        return self.map(stage, rows.preview())

    def _map_buckets(
        self, stage: Stage[pl.DataFrame, Summary], rows: Buckets, title: str
    ) -> tuple[Buckets, list[Summary]]:
        groups = pack(rows.sizes)
        return self.map(stage, rows.parts(groups), title, len(groups))

    def _giants(self, rows: Buckets, fanout: int) -> pl.DataFrame:
        """Return the giant clusters, as `clusters.giants_among` gives them."""
        if max(rows.sizes.values(), default=0) > clusters.MOST_PAGES * _LEAST_ROW_BYTES:
            counts, _ = self.look(partial(clusters.count_pages, fanout), rows)
            _, found = self.map(clusters.large_labels, counts.parts(pack(counts.sizes)))
            if large := [label for labels in found for label in labels]:
                _, described = self.look(partial(clusters.describe, large), rows)
                return clusters.giants_among(pl.concat(described), self.site)
        return JUDGED.to_frame()

    def _spread(self, rows: Buckets, *hashes: str) -> Buckets:
        """Spread the rows over more buckets, if one bucket would not fit in a worker."""
        parts = sum(rows.sizes.values()) // memory.part_bytes()
        if parts <= _MOST_PARTS_A_BUCKET * max(len(rows.sizes), engine.FANOUT):
            return rows
        return self.look(partial(_rebucketed, hashes, parts), rows)[0]

    def _date_orders(self, batches: list[BatchSummary]) -> dict[int, str]:
        """Settle the order of day and month in each source with a date such as 03/09/2025."""
        orders: dict[int, str] = {}
        for batch in batches:
            if batch.ambiguous_date and batch.source not in orders:
                same_source = (other for other in batches if other.source == batch.source)
                possible = set.intersection(*(other.date_orders for other in same_source))
                # To a check, such a date is a fault whichever day it means.
                if len(possible) != 1 and self.log.view == View.NOTES:
                    place, date = batch.ambiguous_date
                    raise _ambiguous(joined(": ", [self.log.place_named(place), date]), possible)
                orders[batch.source] = min(possible or DATE_ORDERS)
        return orders

    def _unread_roots(self, batches: list[BatchSummary]) -> tuple[str, ...]:
        """Return the roots where an alternate may have an entry in a file that was not read."""
        # A lone file that is all in one language may be one of a set of files by language.
        is_one_language = len({code for batch in batches for code in batch.own_codes}) == 1
        coverages = self._coverages - {None}
        if Coverage.PARTIAL in coverages or (Coverage.LONE_FILE in coverages and is_one_language):
            return self.site.roots
        read = {root for batch in batches for root in batch.roots}
        return tuple(root for root in self.site.roots if coverages and root not in read)

    def _report_census(self, batches: list[BatchSummary]) -> None:
        census, default = self.census, self.site.x_default
        if len(census.dates) == 1 and census.dated >= max(_MANY_DATES, census.entries // 2 + 1):
            message = Message(
                "all {count} dates are {date}", count=census.dated, date=min(census.dates)
            )
            source = self.log.place_named(batches[0].source * LINES_A_FILE)
            self.log.add([Issue(IDENTICAL_LASTMOD, message, source)])
        if default and census.entries and default not in census.languages:
            self.log.hints[
                Message("--x-default {default}: no page is in that language.", default=default)
            ] = None
        self.log.hints.update(dict.fromkeys(locale_hints(self.site.locales)))
        matched = self._matched_globs.union(*(batch.matched_globs for batch in batches))
        for glob in self.site.globs:
            if glob not in matched:
                self.log.hints[Message("{glob} matches no URL.", glob=glob)] = None


def _rebucketed(hashes: Sequence[str], fanout: int, rows: pl.DataFrame) -> StageOutput[None]:
    return StageOutput(None, bucketed(rows, *hashes, fanout=fanout))


def _in_turn(
    merge: MergeAndJudge, link: Link[Summary], rows: pl.DataFrame
) -> StageOutput[tuple[Census, Summary]]:
    """With no claims there are no clusters, so nothing has to be shuffled between the two."""
    merged = merge(rows)
    linked = link(merged.rows)
    return StageOutput(linked.summary, linked.rows, merged.issues + linked.issues)


def _ambiguous(date: Message, possible: set[str]) -> UsageError:
    cause = (
        Message("no other date there settles it")
        if possible
        else Message("the dates there disagree")
    )
    choices = any_of(map(verbatim, sorted(possible or ("dmy", "mdy"))))
    return UsageError(
        Message(
            "{date} can be read in more than one order, and {cause}. Add --date-order {choices} "
            "(d is the day, m the month, y the year).",
            date=date,
            cause=cause,
            choices=choices,
        )
    )
