"""A sitemap as a source. `check` reads it so too, and building from it mends it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import cast

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.cells import owners
from sitemapsmith.bulk.slices import copied
from sitemapsmith.clean.fields import NESTED_NAMES
from sitemapsmith.model.batch import BATCH_ROWS, ROW_BYTES, Batch, Coverage, Document, Event, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.xml.feeds import ITEM_TAGS
from sitemapsmith.xml.tag_columns import TagColumn
from sitemapsmith.xml.walk import incomplete, is_pages

# Two large runs would nearly double a batch. That saves time, but each finding copies a URL.
_MOST_URL_BYTES = BATCH_ROWS * ROW_BYTES * 5 // 4


def refusing_unread(events: Iterable[Event]) -> Events:
    for event in events:
        if isinstance(event, Issue) and event.rule.is_unread:
            raise incomplete([event], "A sitemap that is only partly read is not published.")
        yield event


def sitemap_batches(events: Iterable[Event], name: str, coverage: Coverage) -> Iterator[Batch]:
    """`coverage` is what holds if the events prove to be of one file, and all of it is read."""
    runs: list[Batch] = []
    issues: list[Issue] = []
    held = url_bytes = files = 0
    for event in events:
        if isinstance(event, Issue):
            issues.append(event)
            coverage = Coverage.PARTIAL if event.rule.is_unread else coverage
        elif isinstance(event, Document):
            files += 1
        elif is_pages(event):
            more = _url_bytes(event)
            if runs and url_bytes + more > memory.scaled(_MOST_URL_BYTES):
                yield _gathered(name, runs, issues)
                runs, issues, held, url_bytes = [], [], 0, 0
            runs.append(event)
            url_bytes += more
            held += max(event.rows, event.characters // ROW_BYTES)
        # A batch spans files, because one for each of thousands of small ones would cost too much.
        if held + len(issues) >= memory.scaled(BATCH_ROWS):
            yield _gathered(name, runs, issues)
            runs, issues, held, url_bytes = [], [], 0, 0
    last = _gathered(name, runs, issues)
    last.coverage = Coverage.WHOLE if coverage == Coverage.LONE_FILE and files > 1 else coverage
    yield last


def _url_bytes(run: Batch) -> int:
    """Of the pages and their links, if the run came in columns. Any other run is small."""
    links = run.columns.get("alternates")
    columns = run.locs, links.texts if isinstance(links, TagColumn) else None
    return sum(int(column.estimated_size()) for column in columns if isinstance(column, pl.Series))


def _gathered(name: str, runs: list[Batch], issues: list[Issue]) -> Batch:
    batch = Batch(name, issues=issues, documents=[run.documents[0] for run in runs])
    for column in set().union(*(run.columns for run in runs)) - {ITEM_TAGS}:
        if column in NESTED_NAMES:
            batch.columns[column] = _nested(column, runs)
        else:
            batch.columns[column] = _flat(column, runs)
    if runs:
        numbers = owners(run.rows for run in runs)
        files = [(document.name, document.section_key) for document in batch.documents]
        schema = {"file": pl.String, "section": pl.String}
        batch.columns |= pl.DataFrame(files, schema, orient="row")[numbers].to_dict()
    return batch


def _flat(name: str, runs: list[Batch]) -> pl.Series:
    dtype, parts = pl.UInt32 if name == "line" else pl.String, []
    columns = (run.values(name) for run in runs)
    for is_series, alike in groupby(columns, lambda column: isinstance(column, pl.Series)):
        if is_series:
            series = pl.concat(cast(Iterator[pl.Series], alike), rechunk=True)
            parts.append(series if name == "line" else copied(series))
        else:
            parts.append(pl.Series(list(chain.from_iterable(alike)), dtype=dtype))
    return pl.concat(parts)


def _nested(name: str, runs: list[Batch]) -> Sequence[object]:
    parts = [run.columns.get(name, run.rows) for run in runs]
    tagged = [part for part in parts if isinstance(part, TagColumn | int)]
    if len(tagged) == len(parts):
        return TagColumn.joined(name, tagged)
    return list(chain.from_iterable(run.values(name) for run in runs))
