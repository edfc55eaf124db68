"""What is left of a giant cluster without its hubs.

A claim ties together a page and any path, group and link set. One of these that many claims share
is a *hub*, such as the home page that every missing translation falls back to. A *unit* is the
claims that hang together without any hub. Two units are of one *kind* if they make the same claims,
of their own pages and of the same hubs.
"""

from dataclasses import dataclass
from itertools import combinations

import polars as pl

from sitemapsmith.bulk.components import Components
from sitemapsmith.clean.site import Site
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.pipeline.schemas import bucketed
from sitemapsmith.pipeline.shapes import claim_hashes

HUB_ROWS = 50  # in one partition. Any choice of hubs gives the same result

_TIES = ("path", "group", "link_set", "id")


@dataclass(frozen=True)
class Giants:
    labels: pl.Series
    hubs: pl.Series

    def is_hub(self, name: str) -> pl.Expr:
        return _tie(name).is_in(self.hubs.implode()).fill_null(False)

    def pairs(self, rows: pl.DataFrame) -> Outcome[pl.DataFrame]:
        """The ties that are in one unit."""
        ties = self._own_ties(rows.filter(_is_among(self.labels)))
        pairs = (
            pl.DataFrame({"one": a, "other": b}).drop_nulls() for a, b in combinations(ties, 2)
        )
        return Outcome(pl.concat(pairs, rechunk=True))

    def with_units(self, units: Components, fanout: int, rows: pl.DataFrame) -> Outcome[None]:
        """Adds the `unit`, whose rows are to meet."""
        first = pl.coalesce(*self._own_ties(rows), _tie("id"))
        ties = rows.select(unit=pl.when(_is_among(self.labels)).then(first)).to_series()
        rows = rows.with_columns(units.roots(ties))
        return Outcome(None, bucketed(rows, "unit", "label", "id", fanout=fanout))

    def kinds(self, rows: pl.DataFrame, site: Site) -> pl.Series:
        """For the rows of some whole units."""
        hubs = (pl.when(self.is_hub(name)).then(name).alias(name) for name in _TIES)
        claim = claim_hashes(rows.with_columns(label="unit"), site)
        claims = rows.select("unit", kind=pl.struct("label", *hubs, claim=claim).hash())
        return claims.select(pl.sum("kind").over("unit")).to_series()

    def _own_ties(self, rows: pl.DataFrame) -> pl.DataFrame:
        ties = rows.with_columns(pl.when(~pl.col("is_lone")).then("id"))
        return ties.select(pl.when(~self.is_hub(name)).then(_tie(name)) for name in _TIES)


def hubs_among(labels: pl.Series, rows: pl.DataFrame) -> Outcome[pl.Series]:
    ties = rows.filter(_is_among(labels)).select(map(_tie, _TIES))
    counts = pl.concat(ties).drop_nulls().rename("tie").value_counts()
    return Outcome(counts.filter(pl.col("count") >= HUB_ROWS)["tie"])


def _is_among(labels: pl.Series) -> pl.Expr:
    return pl.col("label").is_in(labels.implode())


def _tie(name: str) -> pl.Expr:
    """An x-default may visit several clusters, and does not join them."""
    return pl.col(name) ^ pl.col("label").hash()
