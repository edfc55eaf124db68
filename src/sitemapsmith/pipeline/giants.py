"""Taking a giant cluster apart, so that no worker has to hold it.

One arises where a template gives every page the home page's links, where missing translations fall
back to the home page, or where a group holds a whole site. Its `units` are then of a few kinds. The
resolver only tells none, one and several apart. So it says the same of a unit in any cluster that
has the *core*: two units of each kind, and every unit that says what a hub is.

The core stays under its label. The other units are *twins*. They go into small clusters, each with
a copy of the core as context. Most of those have one shape, and so are resolved once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from sitemapsmith.bulk.components import Components
from sitemapsmith.bulk.hashes import hash_set
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean.site import Site
from sitemapsmith.pipeline.engine import FANOUT, Buckets, Outcome, Stage
from sitemapsmith.pipeline.schemas import JUDGED, VALUES, bucketed
from sitemapsmith.pipeline.units import Giants, hubs_among

GIANT_ROWS = 5000
_ROW_BYTES = 100  # no row takes less
_MOST_CORE_ROWS = 5000
_TWINS_A_CORE_ROW, _MOST_TWINS = 20, 10_000  # in rows
_SEED = 4

_LABEL, _UNIT = pl.col("label"), pl.col("unit")

# Runs a stage on some rows, and gives its rows and its summaries.
Run = Callable[[Stage[pl.DataFrame, Any], Buckets], tuple[Buckets, list[Any]]]


def giants_among(rows: Buckets, look: Run) -> Giants | None:
    """`look` takes the rows in any partitions."""
    sizes = rows.sizes.values()
    if max(sizes, default=0) < 2 * sum(sizes) // FANOUT + GIANT_ROWS * _ROW_BYTES:
        return None  # no bucket stands out
    counts = pl.concat(look(_counted, rows)[1]).group_by("label").sum()
    labels = counts.filter(pl.col("count") >= GIANT_ROWS)["label"]
    if labels.is_empty():
        return None
    return Giants(labels, hash_set(look(partial(hubs_among, labels), rows)[1]))


def in_units(rows: Buckets, giants: Giants, look: Run, fanout: int) -> Buckets:
    units = Components(look(giants.pairs, rows)[1])
    return look(partial(giants.with_units, units, fanout), rows)[0]


def scattered(rows: Buckets, giants: Giants, site: Site, by_unit: Run, fanout: int) -> Buckets:
    """For rows `in_units`. A giant whose units differ too much stays whole."""
    rows, candidates = by_unit(partial(_with_kinds, giants, site), rows)
    cores = _cores_in(pl.concat(candidates), giants)
    cores = cores.filter(~(_is_too_large() | pl.col("is_cut").any().over("label")))
    return by_unit(_Scatter(giants, cores, fanout), rows)[0]


def _counted(rows: pl.DataFrame) -> Outcome[pl.DataFrame]:
    counts = rows["label"].drop_nulls().value_counts()
    return Outcome(counts.filter(pl.col("count") * 100 >= GIANT_ROWS))


def _with_kinds(giants: Giants, site: Site, rows: pl.DataFrame) -> Outcome[pl.DataFrame]:
    """Its summary is their cores. So that the driver gets few rows, a large one `is_cut`."""
    own, others = rows.filter(_UNIT.is_not_null()), rows.filter(_UNIT.is_null())
    own = own.with_columns(giants.kinds(own, site))
    cores = _cores_in(own.drop(VALUES), giants).with_columns(is_cut=_is_too_large())
    cores = cores.filter(~pl.col("is_cut") | _LABEL.is_first_distinct())
    return Outcome(cores, pl.concat([own, others], how="diagonal"))


def _is_too_large() -> pl.Expr:
    return pl.len().over("label") > _MOST_CORE_ROWS


def _cores_in(rows: pl.DataFrame, giants: Giants) -> pl.DataFrame:
    """The cores of some partitions' cores are those of all their rows."""
    on_page, in_set = giants.is_hub("id"), giants.is_hub("link_set")
    declares = on_page & pl.col("is_own") & pl.col("link_set").is_not_null()
    telling = rows.filter(declares | in_set & pl.col("code").is_not_null())
    # A hub's own issues are reported at the first of its claims.
    of_hubs = rows.filter(on_page).sort("link_set", "place")
    firsts = of_hubs.unique(["label", "id", "is_own", "lang", "code", "locale"], keep="first")
    examples = rows.group_by("kind").agg(_UNIT.unique().head(2)).explode("unit")
    units = pl.concat(part["unit"] for part in (telling, firsts, examples))
    return rows.filter(_UNIT.is_in(units.implode()))


@dataclass(frozen=True)
class _Scatter:
    giants: Giants
    cores: pl.DataFrame
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> Outcome[None]:
        cores = self.cores
        is_twin = _LABEL.is_in(cores["label"].implode()) & ~_UNIT.is_in(cores["unit"].implode())
        is_twin = is_twin.fill_null(False)
        twins = self._in_small_clusters(rows.filter(is_twin))
        twins = twins.with_columns(is_context=pl.when(self.giants.is_hub("id")).then(True))
        labels = twins.select("label", "own_label").unique()
        context = labels.join(cores.drop("unit"), "label").with_columns(is_context=True)
        small = (part.with_columns(label="own_label") for part in (twins, context))
        parts = (rows.filter(~is_twin).drop("unit"), *small)
        rows = pl.concat(conformed(part, JUDGED) for part in parts)
        return Outcome(None, bucketed(rows, "label", "id", fanout=self.fanout))

    def _in_small_clusters(self, twins: pl.DataFrame) -> pl.DataFrame:
        """Adds their `own_label`. The units of a kind stay together, which makes shapes alike."""
        units = twins.group_by("label", "kind", "unit").len().sort("label", "kind")
        units = units.join(self.cores["label"].value_counts(), "label", maintain_order="left")
        size = (pl.col("count") * _TWINS_A_CORE_ROW).clip(upper_bound=_MOST_TWINS)
        number = pl.col("len").cum_sum() // size
        own_label = _UNIT.first().over("label", number).hash(_SEED)
        return twins.join(units.select("unit", own_label=own_label), "unit")
