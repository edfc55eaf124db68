"""This module parts a table's rows by what the table reports of their pages.

A row that speaks against its page becomes an observation, as a crawl would have made it. Any other
stays a mere mention, so an old export cannot overrule what a folder or a crawl sees now.
"""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.bulk.columns import clean_urls, key_of
from sitemapsmith.clean import urls
from sitemapsmith.clean.documents import FILE_NAME
from sitemapsmith.clean.reported import DELETED, Reported, is_known_to_pass, observation_of
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import Observation
from sitemapsmith.policy.verdict import PAGE_NOT_CANONICAL, Mention, judge
from sitemapsmith.sources.columns import LISTING_CLASS, kind_of, name_in
from sitemapsmith.text.messages import Message

# With one of these, the row is about another address than the one that it is cleaned to.
_RESPELLED = urls.ALIAS | urls.SLASH | urls.SESSION | urls.TRACKING | urls.DROPPED | urls.SPELLING
_WORDED_KINDS = ("content_type", "indexable", "noindex", "post_status", "post_type")
_CLAIMS = {"lang", "group", "alternates"}


def by_what_is_reported(
    batch: Batch, site: Site, lists_documents: bool, engine: str
) -> Iterator[Batch]:
    cells = _reported_cells(batch)
    if cells.is_empty():
        yield batch
        return
    if "canonical" in cells:
        targets = _other_canonicals(batch, cells["canonical"], site)
        # A crawler has a row for the canonical too, if it can be indexed. A feed has not.
        if not ({"status", "indexable"} & set(cells.columns) or _CLAIMS & batch.columns.keys()):
            batch, targets = _at_canonicals(batch, targets, site)
        cells = cells.with_columns(
            canonical=targets.is_not_null().replace_strict({True: "other", False: ""})
        )
    cases = cells.unique(maintain_order=True).with_row_index("case")
    numbers = cells.join(cases, cells.columns, "left", maintain_order="left")["case"]
    rows = cases.drop("case").iter_rows(named=True)
    seen = [observation_of(Reported(**row), lists_documents, engine) for row in rows]
    is_fit = pl.Series([one == Observation() for one in seen]).gather(numbers)
    yield rows_where(batch, is_fit)
    if not is_fit.all():
        unfit = rows_where(replace(batch, issues=[]), ~is_fit)
        yield from _observed(unfit, [seen[number] for number in numbers.filter(~is_fit)], site)


def unknown_values(batch: Batch) -> Iterator[tuple[str, str]]:
    """Yield each column's name and value that may have been meant to rule out one of these rows."""
    for key in batch.columns:
        if (kind := kind_of(key)) in _WORDED_KINDS:
            cells = text_series(batch.values(key)).unique().drop_nulls().str.strip_chars()
            unknown = (c for c in cells if c not in NO_VALUE and not is_known_to_pass(kind, c))
            yield from ((name_in(key), cell) for cell in unknown)


def _reported_cells(batch: Batch) -> pl.DataFrame:
    cells = {}
    for kind in (*Reported._fields, LISTING_CLASS):
        columns = [
            text_series(batch.values(name)) for name in batch.columns if kind_of(name) == kind
        ]
        if columns:
            texts = pl.concat_str(map(pl.lit, columns), separator="\n", ignore_nulls=True)
            cells[kind] = pl.select(texts.str.strip_chars()).to_series()
    rows = pl.DataFrame(cells)
    if "content_type" in rows:
        # A server may give no type for a format that is newer than itself.
        by_name = "application/" + pl.lit(text_series(batch.locs)).str.extract(FILE_NAME)
        stated = pl.col("content_type").replace("", None)
        rows = rows.with_columns(pl.coalesce(stated, by_name, pl.lit("")))
    if LISTING_CLASS in rows:
        # Naver's feed of changes is a log, so a product's last row says what became of it.
        last = pl.col(LISTING_CLASS).last().over(pl.lit(text_series(batch.locs)))
        status = pl.when(last.str.to_uppercase() == "D").then(pl.lit(DELETED)).otherwise(pl.lit(""))
        rows = rows.with_columns(post_status=status).drop(LISTING_CLASS)
    return rows


def _other_canonicals(batch: Batch, cells: pl.Series, site: Site) -> pl.Series:
    """Return each row's canonical as it was written, where that is another page."""
    locs, first = text_series(batch.locs).fill_null(""), cells.str.extract("^([^\n]*)")
    differs = (first.str.contains(r"(?i)^(?:/|https?:|www\.)") & (first != locs)).arg_true()
    own, other = (clean_urls(texts.gather(differs), site.cleaner) for texts in (locs, first))
    keys = [rows.select(key_of()).to_series() for rows in (own, other)]
    copies = differs.filter((keys[0] != keys[1]) & (other["flags"] & urls.UNUSABLE == 0))
    return first.clear(len(first)).scatter(copies, first.gather(copies))


def _at_canonicals(batch: Batch, targets: pl.Series, site: Site) -> tuple[Batch, pl.Series]:
    """Put each canonical in its row's place. Those that are off the site are returned apart."""
    is_own = clean_urls(targets.fill_null(""), site.cleaner)["flags"] & urls.ELSEWHERE == 0
    moves, locs = is_own & targets.is_not_null(), text_series(batch.locs)
    moved, rule = rows_where(batch, moves), PAGE_NOT_CANONICAL.mended
    issues = [
        Issue(
            rule,
            Message("its canonical is listed in its place"),
            batch.file,
            line,
            loc,
            result=target,
        )
        for line, loc, target in zip(
            moved.lines, locs.filter(moves), targets.filter(moves), strict=True
        )
    ]
    columns = {**batch.columns, "loc": targets.zip_with(moves, locs)}
    away = targets.zip_with(~is_own, targets.clear(len(targets)))
    return replace(batch, columns=columns, issues=batch.issues + issues), away


def _observed(batch: Batch, seen: list[Observation], site: Site) -> Iterator[Batch]:
    kept = {name: batch.columns[name] for name in batch.columns.keys() & {"loc", "line", "file"}}
    batch = Batch(batch.file, kept | {"seen": seen})
    flags = clean_urls(text_series(batch.locs).fill_null(""), site.cleaner)["flags"]
    # That http:// redirects to https:// says nothing against the page. Nor is a CDN's file a fault.
    counts = flags & (_RESPELLED | urls.ELSEWHERE | urls.UNUSABLE) == 0
    yield rows_where(batch, counts)
    rest = rows_where(batch, ~counts)
    for one in dict.fromkeys(rest.observations):
        is_alike = pl.Series([other == one for other in rest.observations])
        yield replace(rows_where(rest, is_alike), skipped=judge(Mention.NONE, one).about_page[0])
