"""This stage merges the rows about each page, and gives the page its verdict.

All the rows about one page become one entry, and the further claims that say more. `policy.verdict`
then judges the page, once for each distinct case. No shuffle lies between the two.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from sitemapsmith.bulk.columns import key_of, latest
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.bulk.messages import packed
from sitemapsmith.bulk.spool import conformed, without_empty_columns
from sitemapsmith.clean.fields import FIELDS, Merge
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import MAX_IMAGES
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.pipeline.schemas import JUDGED, PAIRS, VALUES, bucketed
from sitemapsmith.pipeline.tables import observation_from
from sitemapsmith.pipeline.values import DateCleaner
from sitemapsmith.policy.verdict import Inclusion, Mention, Verdict, judge
from sitemapsmith.text.messages import Message

DUPLICATE_URL = Rule(
    "duplicate-url", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Pages are listed more than once",
    reason="The page is listed twice, perhaps with different values.",
    remedy="List each page once.",
    tip="Building from this sitemap merges the entries.",
    bad=ex.lines(ex.entry("/a"), ex.entry("/a")),
    good=ex.lines(ex.entry("/a"), ex.entry("/b")),
)  # fmt: skip
TOO_MANY_IMAGES = Rule(
    "too-many-images", Subject.VALUES, Severity.ERROR, Action.WARNING,
    title="Pages list too many images",
    reason="Google reads 1,000 images a page.",
    remedy="List the 1,000 that matter most.",
    bad=ex.entry("/a", ex.times(1001, ex.image("/{n}.jpg"))),
    good=ex.entry("/a", ex.image("/a.jpg")),
)  # fmt: skip

_PAGE_SEED = 3
# The clusters that share an x-default are resolved together, unless there are more than this.
MOST_BORROWERS = 100
_LABEL = pl.col("label")

_MENTIONS = len(Mention)


@dataclass(frozen=True)
class MergeAndJudge:
    """This stage takes whole pages. Its summary is the PAIRS of labels that meet on a page."""

    site: Site
    view: View
    latest: datetime
    date_orders: Mapping[int, str]  # by source
    unread_roots: tuple[str, ...]  # where a page may have an entry that was not read
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> StageOutput[pl.DataFrame]:
        issues, pairs = Issues(self.view), [PAIRS.to_frame()]
        if rows["url"].has_nulls():
            ties, rows = rows.filter(pl.col("url").is_null()), rows.drop_nulls("url")
            pairs.append(ties.select("label", home=_LABEL.min().over("id")))
        rows = self._with_dates_settled(rows, issues)
        rows = rows.with_columns(is_entry=True, is_visitor=False, strongest="mention", home="label")
        if rows["id"].n_unique() < rows.height:
            is_shared = rows["id"].is_duplicated()
            shared = _with_homes(rows.filter(is_shared))
            pairs.append(shared.filter(~pl.col("is_visitor")).select("label", "home"))
            rows = pl.concat([rows.filter(~is_shared), _merged(shared, issues)], how="diagonal")
        if (is_over := rows["images"].list.len() > MAX_IMAGES).any():
            issues.add(
                Issue(TOO_MANY_IMAGES, Message("over {limit} images", limit=MAX_IMAGES)),
                rows.filter(is_over),
            )
            rows = rows.with_columns(pl.col("images").list.head(MAX_IMAGES))
        rows = rows.with_columns(is_first="is_entry")
        rows = conformed(_judged(rows, self.unread_roots, issues), JUDGED)
        joined = pl.concat(pairs).filter(pl.col("home") != _LABEL).unique()
        return StageOutput(joined, bucketed(rows, "label", "id", fanout=self.fanout), issues.found)

    def _with_dates_settled(self, rows: pl.DataFrame, issues: Issues) -> pl.DataFrame:
        for source, order in self.date_orders.items():
            waits = pl.col("undated_in").eq_missing(source)
            waiting = rows.filter(waits).with_columns(lastmod="undated")
            dates = DateCleaner(self.site.timezone, self.latest, order)
            dated = dates.clean_column(waiting, issues)
            rows = pl.concat([rows.filter(~waits), dated])
        return rows


def _with_homes(rows: pl.DataFrame) -> pl.DataFrame:
    """Sort each page's rows, with its entry first, and add the `home` label that it goes by."""
    # A second hash parts any pages that only their first had brought together.
    rows = rows.with_columns(id=key_of().hash(_PAGE_SEED))
    # One x-default may serve a whole site, whose clusters would not fit in one partition.
    in_group = (pl.col("lang") == X_DEFAULT) & pl.col("group").is_not_null()
    borrows = ((pl.col("code") == X_DEFAULT) | in_group).fill_null(False)
    if rows.filter(borrows)["id"].unique_counts().gt(MOST_BORROWERS).any():
        borrowers = pl.when(borrows).then(_LABEL).drop_nulls().n_unique().over("id")
        rows = rows.with_columns(is_visitor=borrows & (borrowers > MOST_BORROWERS))
    rows = rows.with_columns(rank=pl.when(pl.col("seen").is_null()).then("mention").otherwise(-1))
    return rows.sort("id", "is_visitor", "rank", "place").with_columns(
        is_entry=pl.col("id").ne_missing(pl.col("id").shift()),
        strongest=pl.col("mention").min().over("id"),
        home=pl.when(~pl.col("is_visitor")).then(_LABEL).min().over("id"),
    )


def _merged(rows: pl.DataFrame, issues: Issues) -> pl.DataFrame:
    if rows["key"].count():  # the page's own spelling, or else the least
        is_best = pl.col("rank") == pl.col("rank").min().over("id")
        rows = rows.with_columns(url=pl.when(is_best).then("url").min().over("id"))
    # One URL under two languages is two rows, and no duplicate.
    listed = rows.filter(mention=Mention.ROW).with_columns(first=pl.col("place").min().over("id"))
    repeated = listed.filter(~_is_first("lang"))
    issues.add(
        Issue(DUPLICATE_URL, Message("listed already at {place}")),
        repeated,
        other_place="first",
        result="url",
    )

    rows = rows.with_columns(label=pl.when("is_visitor").then(_LABEL).otherwise("home"))
    entries, own = rows.filter("is_entry"), rows.filter("is_own")
    valued = without_empty_columns(own.filter(~pl.col("is_entry").all().over("id")))
    for field in FIELDS:
        if field.merge and field.name in valued:
            entries = entries.update(_one_value(valued, field.name, field.merge), on="id")
    says_more = (
        pl.when("is_own")
        .then(_is_first("seen", "link_set", "code", "lang", "group"))
        .when(pl.col("link_set").is_null())
        .then(_is_first("locale"))
        .otherwise(_is_first("link_set", "code") | pl.col("is_visitor"))
    )
    claims = rows.filter(says_more & ~pl.col("is_entry")).drop(VALUES)
    return pl.concat([entries, claims], how="diagonal")


def _is_first(*columns: str) -> pl.Expr:
    return pl.struct("id", *columns).is_first_distinct()


def _one_value(rows: pl.DataFrame, name: str, how: Merge) -> pl.DataFrame:
    rows, column = rows.select("id", name).drop_nulls(), pl.col(name)
    if how == Merge.UNION:
        # Not unique() within a group: Polars 2.2 misses equal texts there.
        return rows.sort(name).explode(name).unique(maintain_order=True).group_by("id").agg(name)
    if rows[name].dtype.is_nested():
        return rows.sort(name, descending=how == Merge.GREATEST).unique("id", keep="first")
    chosen = column.min() if how == Merge.LEAST else column.max()
    return rows.group_by("id").agg(latest(rows[name]) if how == Merge.LATEST else chosen)


def _judged(rows: pl.DataFrame, unread_roots: tuple[str, ...], issues: Issues) -> pl.DataFrame:
    """Add each page's verdict, and keep only the entries and the rows that make a claim.

    The column `strongest` holds the page's strongest mention.
    """
    case = pl.col("strongest").cast(pl.UInt32)
    if unread_roots:
        is_unread = pl.any_horizontal(map(pl.col("url").str.starts_with, unread_roots))
        is_unsure = is_unread & (case == Mention.ALTERNATE)
        case = pl.when(is_unsure).then(Mention.UNREAD_ALTERNATE).otherwise(case)
    # A case is one number for a mention and an observation, of which the first is none.
    texts = rows["seen"].unique().drop_nulls()
    seen = [None, *map(observation_from, texts)]
    number = (pl.col("seen").cast(pl.Enum(texts)).to_physical().cast(pl.UInt32) + 1).fill_null(0)
    rows = rows.with_columns(case=case + number * _MENTIONS if len(texts) else case)
    cases = rows["case"].unique()
    verdicts = {case: judge(Mention(case % _MENTIONS), seen[case // _MENTIONS]) for case in cases}
    if len(texts):
        rows = _by_what_was_seen(rows, verdicts, issues)
    inclusions = {case: int(verdict.inclusion) for case, verdict in verdicts.items()}
    rows = rows.with_columns(
        inclusion=rows["case"].replace_strict(inclusions, return_dtype=pl.UInt8)
    )
    rows = rows.with_columns(pl.col("is_entry") & (pl.col("inclusion") < Inclusion.EXTERNAL))
    return rows.filter(pl.col("is_entry") | pl.col("label").is_not_null())


def _by_what_was_seen(
    rows: pl.DataFrame, verdicts: dict[int, Verdict], issues: Issues
) -> pl.DataFrame:
    """Give all a page's rows the case of its observation, or of the best of several."""
    found = ((case, issue) for case in verdicts for issue in verdicts[case].about_page)
    issues.add_by(rows["case"], found, rows)
    order = sorted(verdicts, key=lambda case: (case < _MENTIONS, verdicts[case].inclusion, case))
    best = pl.col("case").replace_strict(order, range(len(order))).min().over("id")
    rows = rows.with_columns(case=pl.lit(pl.Series(order)).gather(best))
    listing = rows.filter(mention=Mention.ROW)
    found = ((case, issue) for case in verdicts for issue in verdicts[case].about_rows)
    issues.add_by(listing["case"], found, listing)
    unfit = (case for case in verdicts if verdicts[case].inclusion == Inclusion.UNFIT)
    reasons = {case: packed(why.message) for case in unfit if (why := verdicts[case].objection)}
    return rows.with_columns(objection=rows["case"].replace_strict(reasons, default=None))
