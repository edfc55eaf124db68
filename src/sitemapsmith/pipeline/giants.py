"""Taking a giant cluster apart, so that no worker has to hold it.

One arises where a template gives every page the home page's links, or a group holds a whole site.
Nearly all its pages are then *twins*: each has one claim, no link names it, and many others make
the same claim. The resolver only tells none, one and several apart. So it says the same of a twin
in any cluster that has the *core*: every other claim, and two twins of each kind.

The core stays under its label. The other twins go into small clusters, each with a copy of the core
as context. Most of those have one shape, and so are resolved once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from sitemapsmith.bulk.spool import conformed
from sitemapsmith.pipeline.engine import FANOUT, Buckets, Outcome, Stage
from sitemapsmith.pipeline.schemas import JUDGED, bucketed

GIANT_ROWS = 5000
_ROW_BYTES = 100  # no row takes less
_MOST_CORE_ROWS = 1000
_TWINS_A_CORE_ROW = 20
_SEED = 4

_LABEL = pl.col("label")
_IS_TWIN = pl.all_horizontal("is_lone", "is_own", pl.col("code", "path").is_null())
_KIND = pl.struct("label", "standing", "is_entry", "is_visitor", "group", "lang", "link_set").hash()

# Runs a stage on the rows in any partitions, and gives its rows and its summaries.
Look = Callable[[Stage[pl.DataFrame, Any], Buckets], tuple[Buckets, list[Any]]]


def without_giants(rows: Buckets, look: Look, fanout: int) -> Buckets:
    """A giant whose pages differ too much stays whole."""
    sizes = rows.sizes.values()
    if max(sizes, default=0) < 2 * sum(sizes) // FANOUT + GIANT_ROWS * _ROW_BYTES:
        return rows  # no bucket stands out
    counts = pl.concat(look(_counted, rows)[1]).group_by("label").sum()
    giants = counts.filter(pl.col("count") >= GIANT_ROWS)["label"]
    if giants.is_empty():
        return rows
    cores = _cores_in(pl.concat(look(partial(_cores, giants), rows)[1]))
    cores = cores.filter(
        pl.len().over("label") <= _MOST_CORE_ROWS, ~pl.col("is_cut").any().over("label")
    )
    return look(_Scatter(cores.drop("is_cut"), fanout), rows)[0] if cores.height else rows


def _counted(rows: pl.DataFrame) -> Outcome[pl.DataFrame]:
    counts = rows["label"].drop_nulls().value_counts()
    return Outcome(counts.filter(pl.col("count") * 100 >= GIANT_ROWS))


def _cores(giants: pl.Series, rows: pl.DataFrame) -> Outcome[pl.DataFrame]:
    """So that the driver gets few rows, a core that is too large `is_cut`."""
    cores = _cores_in(rows.filter(_LABEL.is_in(giants.implode())))
    cores = cores.with_columns(is_cut=pl.len().over("label") > _MOST_CORE_ROWS)
    return Outcome(cores.filter(pl.int_range(pl.len()).over("label") < _MOST_CORE_ROWS))


def _cores_in(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(~_IS_TWIN | (pl.int_range(pl.len()).over(_KIND, _IS_TWIN) < 2))


@dataclass(frozen=True)
class _Scatter:
    cores: pl.DataFrame
    fanout: int

    def __call__(self, rows: pl.DataFrame) -> Outcome[None]:
        cores = self.cores
        moves = _LABEL.is_in(cores["label"].implode()) & ~pl.col("id").is_in(cores["id"].implode())
        moves = (moves & _IS_TWIN).fill_null(False)
        twins = rows.filter(moves).join(cores["label"].value_counts(), "label")
        number = pl.int_range(pl.len()).over(_KIND) // (pl.col("count") * _TWINS_A_CORE_ROW)
        twins = twins.with_columns(own_label=pl.col("id").first().over(_KIND, number).hash(_SEED))
        context = (
            twins.select("label", "own_label").unique().join(cores, "label", maintain_order="right")
        )
        small = (twins, context.with_columns(is_context=True))
        relabelled = (conformed(part.with_columns(label="own_label"), JUDGED) for part in small)
        rows = pl.concat([conformed(rows.filter(~moves), JUDGED), *relabelled])
        return Outcome(None, bucketed(rows, "label", "id", fanout=self.fanout))
