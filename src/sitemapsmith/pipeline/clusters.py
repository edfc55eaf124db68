"""Bring the rows of each hreflang cluster under one label, and cut up the clusters that are giants.

`merge` reports the pairs of labels that meet on a page, and `Relabel` joins them. After that, each
label has to fit in one worker, which a *giant* does not. A giant has far more pages than languages.
It comes from one fault: a template gives every page the home page's links, missing translations
fall back to a home page, or one group holds a whole site. So it is reported once, and cut up:

1. `count_pages` and `large_labels` find the labels with more than `MOST_PAGES` pages.
2. `describe` and `giants_among` keep those with over `MOST_PAGES_A_LANGUAGE` for each language.
3. `Cut` gives each page of a giant a new label, from one tie alone: its group, or else its path
   under the locales, or else the link set that it declares and is named in. Pages that share such a
   set all link to each other, so their links are sound. Other links are dropped, bar x-default.

A tie, such as one group, may be a giant by itself. Then the steps run again, without that tie.
The counts are exact, so the result does not depend on how the rows are partitioned.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from sitemapsmith.bulk.issues import IssueRows, Issues, View
from sitemapsmith.bulk.keys import hash_set, positions
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Issue
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.pipeline.schemas import JUDGED, VALUES, bucketed
from sitemapsmith.policy.hreflang import CONFLICT
from sitemapsmith.policy.verdict import Inclusion
from sitemapsmith.text.messages import Message

MOST_PAGES = 1000
# Keep this above `merge.MOST_BORROWERS`, or sound clusters that share an x-default are a giant.
MOST_PAGES_A_LANGUAGE = 150

_LABEL = pl.col("label")
_IS_COUNTED = pl.col("is_first") & ~pl.col("is_visitor")
_TIES = ("group", "path", "link_set")
_LANGUAGES = ("lang", "code", "locale")
_EXAMPLE = ("place", "url", "loc")


class Components:
    """This sorts hashes into classes, from millions of pairs that belong together.

    Each pair is a row of two columns. A class goes by its least hash, which is its root.
    """

    def __init__(self, pairs: Iterable[pl.DataFrame]) -> None:
        frames = list(pairs)
        self._hashes = hashes = hash_set(column for frame in frames for column in frame)
        self._roots = pl.int_range(len(hashes), dtype=pl.UInt32, eager=True)
        numbered = ([positions(column, hashes) for column in frame] for frame in frames)
        apart = [pl.DataFrame(columns, ["high", "low"]) for columns in numbered]
        while apart := list(filter(len, map(self._still_apart, apart))):
            for frame in apart:
                self._join(frame)
            while not (above := self._roots.gather(self._roots)).equals(self._roots):
                self._roots = above

    def __bool__(self) -> bool:
        return not self._hashes.is_empty()

    def roots(self, hashes: pl.Series) -> pl.Series:
        """Return the root of each hash. A hash that is in no pair is its own root."""
        numbers = self._roots.gather(positions(hashes, self._hashes))
        return self._hashes.gather(numbers).fill_null(hashes).alias(hashes.name)

    def _still_apart(self, pairs: pl.DataFrame) -> pl.DataFrame:
        roots = [pl.lit(self._roots.gather(column)) for column in pairs]
        ordered = pl.select(high=pl.max_horizontal(roots), low=pl.min_horizontal(roots))
        return ordered.filter(pl.col("high") != pl.col("low"))

    def _join(self, pairs: pl.DataFrame) -> None:
        """A root goes under the least that it is paired with, so that few rounds are needed."""
        high, low = pairs.group_by("high").min()
        self._roots.scatter(high, low.zip_with(low < (now := self._roots.gather(high)), now))


@dataclass(frozen=True)
class Relabel:
    """This stage brings the rows of labels that belong together into one bucket."""

    labels: Components
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> StageOutput[None]:
        rows = rows.with_columns(self.labels.roots(rows["label"]))
        return StageOutput(None, bucketed(rows, "label", "id", fanout=self.fanout))


def count_pages(fanout: int, rows: pl.DataFrame) -> StageOutput[None]:
    """Count each label's pages among any rows, and send the counts on to `large_labels`."""
    labels = rows.select(_LABEL.filter(_IS_COUNTED)).to_series().drop_nulls()
    return StageOutput(None, bucketed(labels.value_counts(), "label", fanout=fanout))


def large_labels(counts: pl.DataFrame) -> StageOutput[list[int]]:
    """Return the labels whose counts add up to more than `MOST_PAGES`."""
    totals = counts.group_by("label").agg(pl.sum("count"))
    return StageOutput(totals.filter(pl.col("count") > MOST_PAGES)["label"].to_list())


def describe(labels: list[int], rows: pl.DataFrame) -> StageOutput[pl.DataFrame]:
    """Sum up any rows of these labels by language, with a count of `pages` and the first row."""
    rows = rows.select("label", "is_own", *_LANGUAGES, *_EXAMPLE, pages=_IS_COUNTED)
    rows = rows.filter(_is_among("label", labels))
    return StageOutput(_totals(rows, "label", *_LANGUAGES))


def giants_among(described: pl.DataFrame, site: Site) -> pl.DataFrame:
    """Return the `label` of each giant, its number of `pages`, and its first row."""
    codes = {number: locale.codes[0] for number, locale in enumerate(site.locales)}
    by_locale = pl.col("locale").replace_strict(codes, default=None, return_dtype=pl.String)
    spoken = described.select("label", "lang", "code", by_locale).unpivot(index="label")
    languages = spoken.group_by("label").agg(languages=pl.col("value").drop_nulls().n_unique())
    totals = _totals(described, "label").join(languages, "label")
    return totals.filter(pl.col("pages") > MOST_PAGES_A_LANGUAGE * pl.col("languages"))


def giant_issues(giants: pl.DataFrame, view: View) -> list[IssueRows]:
    issues = Issues(view)
    for giant in giants.sort("place", "url").iter_slices(1):
        message = Message(
            "links or a group tie {count} pages into its cluster, far more than it has languages, "
            "so only their sound links are kept",
            count=giant["pages"].item(),
        )
        issues.add(Issue(CONFLICT, message), giant)
    return issues.found


@dataclass(frozen=True)
class Cut:
    """This stage takes whole pages, and gives those of the `giants` new labels."""

    giants: list[int]
    refused: list[int]  # the ties that turned out to be giants themselves
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> StageOutput[None]:
        in_giant = _is_among("label", self.giants)
        others, rows = rows.filter(~in_giant), rows.filter(in_giant)
        rows = rows.with_columns(pl.when(~_is_among(tie, self.refused)).then(tie) for tie in _TIES)
        rows = rows.with_columns(is_returned=_is_returned())
        parts = (others, _by_one_tie(rows), _borrowed_defaults(rows))
        rows = pl.concat(conformed(part, JUDGED) for part in parts)
        return StageOutput(None, bucketed(rows, "label", "id", fanout=self.fanout))


def _by_one_tie(rows: pl.DataFrame) -> pl.DataFrame:
    """Label each page by its best tie, or else by itself, and drop its other ties."""
    rows = rows.with_columns(pl.when("is_returned").then(pl.col("link_set", "code")))
    says_something = pl.any_horizontal(pl.col(*_TIES, *_LANGUAGES).is_not_null())
    rows = rows.filter(pl.col("is_first") | says_something)

    # Being a group's x-default does not make a page one of its translations.
    is_default = pl.col("lang").eq_missing(X_DEFAULT)
    ties = (pl.when(~is_default).then("group"), pl.col("path"), pl.col("link_set"))
    rows = rows.with_columns(label=pl.coalesce(*map(_if_only_one, ties), "id"))
    in_group = pl.col("group").eq_missing(_LABEL)
    return rows.with_columns(
        group=pl.when(in_group).then("group"),
        lang=pl.when(in_group | ~is_default).then("lang"),
        # The resolver would drop a page that only a dropped link asked for. It keeps a visitor.
        is_visitor=pl.col("inclusion").is_in([Inclusion.ADDED, Inclusion.ADDED_UNREAD]),
    )


def _is_returned() -> pl.Expr:
    """Tell whether a row's page both declares the row's link set and is named in it."""
    declares, is_named = pl.col("is_own"), pl.col("code").is_not_null()
    is_returned = (declares.any() & is_named.any()).over("id", "link_set")
    return is_returned & pl.col("link_set").is_not_null()


def _borrowed_defaults(rows: pl.DataFrame) -> pl.DataFrame:
    """An x-default need not link back, so it visits the pages that go by its link set."""
    defaults = rows.filter(pl.col("code") == X_DEFAULT, ~pl.col("is_returned")).drop(VALUES)
    return defaults.with_columns(label="link_set", is_visitor=True, is_entry=False, is_first=False)


def _if_only_one(tie: pl.Expr) -> pl.Expr:
    """A page with two groups or two link sets goes by neither, since either may be the fault."""
    least, greatest = tie.min().over("id"), tie.max().over("id")
    return pl.when(least == greatest).then(least)


def _totals(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Add up the `pages`, and keep the first row that is a page's own as the example."""
    firsts = rows.sort(~pl.col("is_own"), "place", "url").group_by(keys)
    return firsts.agg(pl.sum("pages"), pl.first("is_own", *_EXAMPLE))


def _is_among(column: str, hashes: list[int]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(hashes, dtype=pl.UInt64).implode()).fill_null(False)
