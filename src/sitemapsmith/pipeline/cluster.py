"""Stage 3: each group becomes a cluster, whose one set of links all its members carry."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from sitemapsmith.clean.languages import X_DEFAULT, link_order
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.pipeline.journal import NoteRows, noted
from sitemapsmith.pipeline.paths import LOCALE_WINS, with_path_groups
from sitemapsmith.pipeline.rows import Kind, bucket_by

CONFLICT = Remark("hreflang-conflict", Action.WARNING, "")
SHARED_DEFAULT = Remark(
    "hreflang-no-return",
    Action.WARNING,
    "the x-default of pages that it is no version of; the link is kept, but it cannot link back",
)
REGROUPED = LOCALE_WINS._replace(message="its declared alternates clash, so --locale decides")

_CODE, _GROUP = pl.col("code"), pl.col("group")
_IS_DEFAULT = _CODE.eq_missing(X_DEFAULT)


class Clusters(NamedTuple):
    entries: pl.DataFrame  # `group` is null for an entry with no links
    links: pl.DataFrame  # group, code and url, in the order to write them


def merged_groups(pairs: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """For groups that are joined by a chain of pairs, the `merged` label of each `group`."""
    parents: dict[int, int] = {}

    def root(group: int) -> int:
        while (parent := parents.get(group, group)) != group:
            parents[group] = group = parents.get(parent, parent)
        return group

    for frame in pairs:
        for one, other in frame.iter_rows():
            low, high = sorted((root(one), root(other)))
            if low != high:
                parents[high] = low
    columns = {"group": list(parents), "merged": [root(group) for group in parents]}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.UInt64))


@dataclass(frozen=True)
class Regroup:
    """Brings the rows of merged groups into one bucket."""

    merged: pl.DataFrame
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> Outcome:
        rows = rows.with_columns(
            pl.col("group", "home").replace(self.merged["group"], self.merged["merged"])
        )
        return Outcome(rows.with_columns(bucket_by("group", "id", fanout=self.fanout)))


def cluster(rows: pl.DataFrame, site: Site, notes: list[NoteRows]) -> Clusters:
    if not rows["group"].count():
        return Clusters(rows.filter(pl.col("kind") < Kind.EXTERNAL), rows.clear())
    if rows["home"].count():
        stray = (pl.col("home") != _GROUP).fill_null(False)
        notes += noted(SHARED_DEFAULT, rows.filter(stray))
        # The page's own path says nothing of the cluster that only borrows it.
        rows = rows.with_columns(by_path=pl.col("by_path") & ~stray)

    rows = _in_link_order(rows)
    links = _links(rows, site)
    if site.locales and links["clash"].any():
        rows = _in_link_order(_regroup_by_path(rows, links.filter("clash"), site, notes))
        links = _links(rows, site)
    message = pl.format(
        "another page of its cluster is also {}, so neither is linked as that", "code"
    )
    notes += noted(CONFLICT, links.filter("clash", derived=False), message=message)
    links = links.filter(~pl.col("clash"))

    # Links say something only if they offer a choice: of URL, or of language.
    follows = (_GROUP.shift() == _GROUP) & (~_IS_DEFAULT | (pl.col("id") != pl.col("id").shift()))
    useful = links.filter(follows)["group"]
    if useful.n_unique() < links["group"].n_unique():
        links = links.filter(_GROUP.is_in(useful.implode()))
    entries = rows.filter(pl.col("kind") < Kind.EXTERNAL)
    if links.height - links["derived"].sum() < rows["group"].count():
        # Some links went, so an entry may have lost its first code, or its cluster.
        kept = links.unique(["id", "group"], keep="first").select("id", "group", kept="code")
        entries = entries.join(kept, ["id", "group"], "left").with_columns(
            code=pl.coalesce("kept", "code"),
            group=pl.when(pl.col("kept").is_not_null()).then(_GROUP),
        )
        entries = _in_link_order(entries.drop("kept"))
    return Clusters(entries, links)


def _in_link_order(rows: pl.DataFrame) -> pl.DataFrame:
    codes = pl.Enum(sorted(rows["code"].unique().drop_nulls(), key=link_order))
    return rows.sort("group", _CODE.cast(codes).to_physical(), "id")


def _links(rows: pl.DataFrame, site: Site) -> pl.DataFrame:
    """The sorted rows' links, marked where one code stands for two URLs."""
    links = rows.select("group", "code", "url", "id", "place", derived=False)
    links = links.drop_nulls(["group", "code"])
    repeats = ((_GROUP.shift() == _GROUP) & (_CODE.shift() == _CODE)).fill_null(False)
    if rows["home"].count():
        links = links.filter(~repeats | (pl.col("id") != pl.col("id").shift()))
    if site.x_default:
        chosen = links.filter(site.x_default == _CODE)
        overruled = _IS_DEFAULT & _GROUP.is_in(chosen["group"].implode())
        derived = chosen.with_columns(code=pl.lit(X_DEFAULT), derived=True)
        links = pl.concat([links.filter(~overruled), derived]).sort("group", maintain_order=True)
    links = links.with_columns(clash=repeats | repeats.shift(-1, fill_value=False))
    return links.with_columns(pl.col("group").set_sorted())


def _regroup_by_path(
    rows: pl.DataFrame, clashes: pl.DataFrame, site: Site, notes: list[NoteRows]
) -> pl.DataFrame:
    """Where declared alternates merged what the locale patterns keep apart, part them again."""
    troubled = (_GROUP.is_in(clashes["group"].implode()) & pl.col("by_path")).fill_null(False)
    parted = with_path_groups(rows.filter(troubled), site)
    was_merged = pl.col("path_group").n_unique().over("group") > 1
    notes += noted(REGROUPED, parted.filter(was_merged & (pl.col("kind") != Kind.LINK)))
    # A new label: those who stay behind may have had this path's as theirs.
    parted = parted.with_columns(group=pl.col("path_group").hash()).select(rows.columns)
    return pl.concat([rows.filter(~troubled), parted])


@dataclass(frozen=True)
class LinkSets:
    """Its facts are each linked entry's links, by URL."""

    site: Site

    def __call__(self, rows: pl.DataFrame) -> Outcome:
        notes: list[NoteRows] = []
        entries, links = cluster(rows, self.site, notes)
        sets: dict[int, list[tuple[str, str]]] = {}
        for group, code, url in links.select("group", "code", "url").iter_rows():
            sets.setdefault(group, []).append((code, url))
        members = entries.drop_nulls("group").select("url", "group").iter_rows()
        return Outcome(notes=notes, facts={url: sets[group] for url, group in members})
