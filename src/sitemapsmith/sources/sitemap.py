"""This module takes a sitemap or a feed as a source. `check` reads a sitemap this way too.

It gathers the runs of entries from many files into batches of the size that the stages want. What a
shopping feed or a WordPress export says of an item becomes further columns, as in a table.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import cast

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.cells import owners
from sitemapsmith.bulk.slices import copied
from sitemapsmith.clean.fields import NESTED_NAMES, plain
from sitemapsmith.clean.reported import NOT_PUBLIC, PROTECTED, is_unpublished
from sitemapsmith.model.batch import BATCH_ROWS, ROW_BYTES, Batch, Coverage, Document, Event, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import CELL, IMAGE_LINK
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.elements import ITEM_TAGS
from sitemapsmith.xml.plain_columns import TagColumn
from sitemapsmith.xml.walk import incomplete, is_pages

# Two large runs would nearly double a batch. That saves time, but each finding copies a URL.
_MOST_URL_BYTES = BATCH_ROWS * ROW_BYTES * 5 // 4

Tags = Mapping[str, str]

# WordPress gives such an address to a post whose type has no pages.
_PRIVATE_TYPE_LINK = re.compile(r"\?(?:post_type=[^&]*&)?p=\d+$")


def refusing_unread(events: Iterable[Event]) -> Events:
    for event in events:
        if isinstance(event, Issue) and event.rule.is_unread:
            raise incomplete(
                [event], Message("A sitemap that is only partly read is not published.")
            )
        yield event


def sitemap_batches(events: Iterable[Event], name: str, coverage: Coverage) -> Iterator[Batch]:
    """Gather a walk's pages and issues into batches. The last one says how much was read.

    `coverage` is what holds if the events prove to be of one file, and all of it is read.
    """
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
    """Return the size of a run's URLs and links, if it came in columns. Any other run is small."""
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


def with_item_columns(events: Iterable[Event], choice: Choice) -> Events:
    for event in events:
        if isinstance(event, Batch) and ITEM_TAGS in event.columns:
            items = cast(list[Tags], event.values(ITEM_TAGS))
            rows = [_cells(tags, choice) for tags in items]
            columns = {name: [row.get(name) for row in rows] for name in set().union(*rows)}
            event = replace(event, columns=event.columns | columns)
        yield event


def _cells(tags: Tags, choice: Choice) -> dict[str, str]:
    cells = _post_cells(tags) if "post_type" in tags else {}
    if "canonical_link" in tags:
        cells["canonical:link"] = tags["canonical_link"]
    if choice.images:
        names = tags.keys() & {"image_link", "additional_image_link"}
        cells |= {f"{IMAGE_LINK}:{name}": tags[name] for name in names}
    by_name = {plain(name): text for name, text in tags.items()} if choice.conditions else {}
    for condition in choice.conditions:
        if (name := plain(condition.column.rpartition(":")[2])) in by_name:
            cells[f"{CELL}:{condition.column}"] = by_name[name]
    return cells


def _post_cells(tags: Tags) -> dict[str, str]:
    kind, status = tags["post_type"], tags.get("status", "")
    has_no_pages = kind != "post" and _PRIVATE_TYPE_LINK.search(tags.get("link", ""))
    if status == "publish" and tags.get("post_password"):
        status = PROTECTED
    elif status == "publish" and has_no_pages:
        status = NOT_PUBLIC
    elif status not in ("", "publish") and not is_unpublished(status):
        status = NOT_PUBLIC  # WordPress shows no post of a plugin's status unless it is told to
    # Yoast and Rank Math keep a post's robots directive beside it, the latter as PHP's array.
    noindex = "yes" if tags.get("_yoast_wpseo_meta-robots-noindex") == "1" else ""
    robots = ", ".join(re.findall(r'"([\w-]+)"', tags.get("rank_math_robots", "")))
    cells = {"post_type": kind, "post_status": status, "noindex": noindex, "robots": robots}
    return {f"{name}:{name}": text for name, text in cells.items()}
