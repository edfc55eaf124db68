"""Stage 2: all the claims about one URL become one entry and its links.

Every merge is a minimum, a maximum or a sorted union, so the order of the rows cannot matter.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from sitemapsmith.bulk.columns import key_of, recency
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.model.limits import MAX_IMAGES
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.pipeline.fields import DateCleaner
from sitemapsmith.pipeline.journal import NoteRows, noted
from sitemapsmith.pipeline.rows import PAGE_FIELDS, Kind, as_rows, bucket_by

DUPLICATE = Remark("duplicate-url", Action.CHANGED, "the same page as an earlier row")
NO_LANGUAGE = Remark(
    "hreflang-no-self",
    Action.WARNING,
    "has a group or alternates but no language of its own, so it is listed without links",
)
NO_SUCH_PAGE = Remark(
    "hreflang-bad-target", Action.WARNING, "named as an alternate, but no page that can be listed"
)
ADDED = Remark("hreflang-no-return", Action.CHANGED, "only named as an alternate; given an entry")

_KIND, _CODE, _GROUP = pl.col("kind"), pl.col("code"), pl.col("group")


@dataclass(frozen=True)
class Dedupe:
    """Its facts are the pairs of groups that turned out to be one."""

    site: Site
    latest: datetime
    date_orders: Mapping[int, str]  # by file number
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> Outcome:
        notes: list[NoteRows] = []
        rows = self._settle_dates(as_rows(rows), notes)
        pairs = pl.DataFrame()
        if rows["id"].n_unique() < rows.height:
            shared = rows["id"].is_duplicated()
            merged, pairs = _merge(rows.filter(shared), notes)
            rows = pl.concat([_settle(rows.filter(~shared), notes), merged])
        else:
            rows = _settle(rows, notes)
        return Outcome(
            rows.with_columns(bucket_by("group", "id", fanout=self.fanout)), notes, pairs
        )

    def _settle_dates(self, rows: pl.DataFrame, notes: list[NoteRows]) -> pl.DataFrame:
        for file_number, order in self.date_orders.items():
            waits = pl.col("undated_in").eq_missing(file_number)
            waiting = rows.filter(waits).with_columns(lastmod="undated")
            dated = DateCleaner(self.site, self.latest, order).clean_column(waiting, notes)
            rows = pl.concat([rows.filter(~waits), dated])
        return as_rows(rows.drop("undated", "undated_in")) if self.date_orders else rows


def _settle(entries: pl.DataFrame, notes: list[NoteRows]) -> pl.DataFrame:
    """What follows once a row is all that is known of its URL."""
    if (entries["kind"] != Kind.OWN).any():
        notes += noted(ADDED, entries.filter(_KIND == Kind.IMPLIED))
        notes += noted(NO_SUCH_PAGE, entries.filter(_KIND == Kind.LINK))
        entries = entries.filter(_KIND != Kind.LINK)
    if entries["code"].has_nulls() and entries["group"].count():
        notes += noted(NO_LANGUAGE, entries.filter(_CODE.is_null() & _GROUP.is_not_null()))
        entries = entries.with_columns(group=pl.when(_CODE.is_not_null()).then(_GROUP))
    return entries


def _merge(rows: pl.DataFrame, notes: list[NoteRows]) -> tuple[pl.DataFrame, pl.DataFrame]:
    # Hashes only found the candidates; the keys themselves decide what is one page.
    numbers = rows.select(page=key_of().unique()).with_row_index("number")
    rows = rows.with_columns(page=key_of()).join(numbers, "page").sort("kind", "place")
    strongest = rows.filter(_KIND.min().over("number") == _KIND)
    entries = _merged_fields(strongest).join(_home_groups(rows), "number")

    # One URL under two codes is two rows, and no duplicate.
    repeated = strongest.filter(
        (_KIND == Kind.OWN) & ~pl.struct("number", "code").is_first_distinct()
    )
    repeated = repeated.join(entries.select("number", kept="url"), "number")
    notes += noted(DUPLICATE, repeated, result="kept")

    entries = _settle(entries, notes)
    claims = rows.select("number", "code", claimed="group", claimed_at="place").join(
        entries.select("number", "url", "key", "id", "group", "by_path", entry_code="code"),
        "number",
    )
    is_default = _CODE.eq_missing(X_DEFAULT)
    # Many clusters may name one x-default. That does not make them translations of each other.
    pairs = claims.filter(~is_default & (pl.col("claimed") != _GROUP)).select("claimed", "group")
    links = claims.filter(_CODE.is_not_null()).with_columns(
        group=pl.when(is_default).then(pl.coalesce("claimed", _GROUP)).otherwise(_GROUP),
        home=pl.when(is_default).then(pl.coalesce(_GROUP, "id")),
        place="claimed_at",
        kind=Kind.LINK,
    )
    is_the_entry = _CODE.eq_missing(pl.col("entry_code")) & (
        ~is_default | (pl.col("home") == _GROUP)
    )
    links = links.filter(~is_the_entry & _GROUP.is_not_null()).unique(["number", "code", "group"])
    return pl.concat([as_rows(entries), as_rows(links)]), pairs.unique()


def _merged_fields(rows: pl.DataFrame) -> pl.DataFrame:
    identity = ("kind", "id", "place", "page")
    alone = ~rows["number"].is_duplicated()
    several = rows.filter(~alone)
    merged = (
        several.with_columns(lastmod=recency(several["lastmod"]))
        .group_by("number")
        .agg(
            pl.col(identity).first(),
            pl.col("url", "changefreq", "section").min(),
            pl.col("lastmod", "priority", "news").max(),
            pl.col("images", "videos").drop_nulls(),
        )
        .with_columns(
            pl.col("lastmod").str.split("|").list.last(),
            _united("images", "image:image").list.head(MAX_IMAGES).list.join("").replace("", None),
            _united("videos", "video:video").list.join("").replace("", None),
        )
    )
    columns = ("number", "url", *identity, *PAGE_FIELDS)
    entries = pl.concat([rows.filter(alone).select(columns), merged.select(columns)])
    return entries.with_columns(key=pl.when(pl.col("page") != pl.col("url")).then("page"))


def _united(column: str, tag: str) -> pl.Expr:
    elements = pl.col(column).list.sort().list.join("").str.extract_all(f"<{tag}>.*?</{tag}>")
    return elements.list.unique(maintain_order=True)


def _home_groups(rows: pl.DataFrame) -> pl.DataFrame:
    """Each URL's first code, and the one group that it will be listed in."""
    is_default = _CODE.eq_missing(X_DEFAULT)
    language = pl.when(~is_default).then(_CODE)
    homes = (
        rows.with_columns(
            language=language,
            group=pl.when(~is_default).then(_GROUP),
            default=pl.when(is_default).then(_GROUP),
            own=pl.when(_KIND == Kind.OWN).then(_GROUP),
        )
        .group_by("number")
        .agg(
            pl.col("language", "group", "default", "own", "id").min(),
            pl.col("by_path").any(),
            last_language=pl.col("language").max(),
            last_default=pl.col("default").max(),
            last_own=pl.col("own").max(),
        )
    )
    has_language, default = pl.col("language").is_not_null(), pl.col("default")
    several_codes = pl.when(pl.col("language") != pl.col("last_language")).then("id")
    only_default = pl.when(default == pl.col("last_default")).then(default)
    only_own = pl.when(pl.col("own") == pl.col("last_own")).then("own")
    default_home = pl.when(default.is_not_null()).then(pl.coalesce(only_own, only_default))
    return homes.select(
        "number",
        "by_path",
        code=pl.coalesce("language", pl.when(default_home.is_not_null()).then(pl.lit(X_DEFAULT))),
        group=pl.when(has_language)
        .then(pl.coalesce(_GROUP, pl.when(default.is_not_null()).then(only_own), several_codes))
        .otherwise(pl.coalesce(default_home, _GROUP)),
    )
