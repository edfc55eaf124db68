"""A sitemap as a source: building from it mends it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import attrgetter

import polars as pl

from sitemapsmith.bulk.batch import BATCH_ROWS, NESTED_FIELDS, Batch
from sitemapsmith.model.issues import Action, Fault, Note
from sitemapsmith.sources.nested import add_nested, owners
from sitemapsmith.xml.events import Document, Entries, Event
from sitemapsmith.xml.walk import incomplete, is_pages


def gathered(events: Iterable[Event]) -> Iterator[list[Entries] | Event]:
    """The events, with the runs of pages held back until they are worth a frame.

    A list spans files, because a frame for each of thousands of small ones would cost too much.
    """
    runs: list[Entries] = []
    held = 0
    for event in events:
        if not is_pages(event):
            yield event
            continue
        runs.append(event)
        held += len(event.locs) * (4 if event.find_extensions else 1)
        if held >= BATCH_ROWS:
            yield runs
            runs, held = [], 0
    if runs:
        yield runs


def by_document(runs: list[Entries], value_of: Callable[[Document], str | None]) -> pl.Series:
    """For each entry, a fact about its file."""
    values = pl.Series([value_of(run.document) for run in runs], dtype=pl.String)
    return values.gather(owners([run.locs for run in runs]))


def entries_frame(runs: list[Entries]) -> pl.DataFrame:
    def column(name: str, dtype: type[pl.DataType] = pl.String) -> pl.Series:
        return pl.Series(list(chain.from_iterable(getattr(run, name) for run in runs)), dtype=dtype)

    return pl.DataFrame(
        {
            "file": by_document(runs, attrgetter("name")),
            "line": column("lines", pl.UInt32),
            "loc": column("locs"),
            "lastmod": column("lastmods"),
            "changefreq": column("changefreqs"),
            "priority": column("priorities"),
        }
    )


def sitemap_batches(events: Iterable[Event], name: str) -> Iterator[Batch]:
    notes: list[Note] = []
    for event in gathered(events):
        if isinstance(event, Fault):
            if event.unread:
                raise incomplete([event], "A sitemap that is only partly read is not published.")
            is_loss = event.rule in ("missing-tag", "unknown-tag", "repeated-tag")
            action = Action.WARNING if is_loss else Action.CHANGED
            notes.append(Note(event.rule, action, event.message, event.file, event.line, event.url))
        elif isinstance(event, list):
            yield _batch(name, event, notes)
            notes = []
    yield Batch("", notes=notes)


def _batch(name: str, runs: list[Entries], notes: list[Note]) -> Batch:
    rows = entries_frame(runs).with_columns(section=by_document(runs, attrgetter("section")))
    batch = Batch(name, rows, notes=notes)
    if any(run.find_extensions for run in runs):
        extensions = [found for run in runs for found in run.extensions]
        add_nested(batch, dict(zip(NESTED_FIELDS, zip(*extensions, strict=True), strict=True)))
    return batch
