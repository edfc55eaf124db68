"""Putting the pages of `read` into a Polars frame, which a build takes again."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import polars as pl
from polars.datatypes import DataTypeClass

from sitemapsmith.bulk.cells import NEWS, VIDEO, cell_text, owners
from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.page import Links, News, Video

_TYPES: dict[str, pl.DataType | DataTypeClass] = {
    **{name: pl.String() for name in ("loc", *TAG_NAMES)},
    "alternates": pl.List(pl.Struct({"hreflang": pl.String, "href": pl.String})),
    "images": pl.List(pl.String),
    "videos": pl.List(VIDEO),
    "news": NEWS,
    "section": pl.String,
    "file": pl.String,
    "line": pl.UInt32,
}
_SCHEMA = pl.Schema(_TYPES)


def pages_frame(batches: Iterable[Batch]) -> pl.DataFrame:
    frame = pl.concat([_SCHEMA.to_frame(), *map(_frame, batches)])
    return frame.with_columns(pl.col("priority").cast(pl.Float64, strict=False))


def _frame(batch: Batch) -> pl.DataFrame:
    columns = (
        _column(name, batch.values(name))
        if name in batch.columns
        else pl.repeat(None, batch.rows, dtype=_SCHEMA[name], eager=True)
        for name in _SCHEMA
    )
    return pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)))


def _column(name: str, values: Any) -> pl.Series:
    if name == "alternates":
        return _links(values)
    if name == "videos":
        values = [list(map(_texts, videos)) if videos else None for videos in values]
    elif name == "news":
        values = [_texts(news) if news else None for news in values]
    elif name == "images":
        values = [list(images) if images else None for images in values]
    return pl.Series(values, dtype=_SCHEMA[name])


def _links(link_sets: Sequence[Links | None]) -> pl.Series:
    """Build the lists from two flat columns, as Polars is slow to take a list of structs a row."""
    sets = [links or () for links in link_sets]
    pairs = list(chain.from_iterable(sets))
    codes, hrefs = (pl.Series([pair[side] for pair in pairs], dtype=pl.String) for side in (0, 1))
    links = pl.DataFrame({"row": owners(map(len, sets)), "hreflang": codes, "href": hrefs})
    lists = links.group_by("row").agg(links=pl.struct("hreflang", "href"))
    rows = pl.DataFrame({"row": pl.int_range(len(sets), dtype=pl.UInt32, eager=True)})
    return rows.join(lists, "row", "left", maintain_order="left")["links"]


def _texts(medium: Video | News) -> dict[str, object]:
    values = medium.to_dict()
    return {name: v if isinstance(v, list) else cell_text(v) for name, v in values.items()}
