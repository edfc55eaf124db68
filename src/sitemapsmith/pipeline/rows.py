"""The rows that pass from `clean` to `cluster`. Each is a claim about one URL."""

from enum import IntEnum

import polars as pl


class Kind(IntEnum):
    """How strongly a claim asks for an entry of its own; the strongest is the least."""

    OWN = 0  # a source lists the URL
    IMPLIED = 1  # a page names it as an alternate
    EXTERNAL = 2  # the same, on a site that is not ours to list
    LINK = 3  # a code or a group, for a URL that another claim has to list


PAGE_FIELDS = ("lastmod", "changefreq", "priority", "section", "images", "videos", "news")

SCHEMA = pl.Schema(
    {
        "url": pl.String,
        "key": pl.String,  # the comparison key, where it is not the URL
        "id": pl.UInt64,  # a hash of the key
        "place": pl.UInt64,  # see `journal.places`
        "kind": pl.UInt8,
        "code": pl.String,
        "group": pl.UInt64,
        "by_path": pl.Boolean,  # the group comes from a locale pattern
        "home": pl.UInt64,  # for an x-default claim, the group that the URL belongs to
        "undated": pl.String,  # a date that waits for its column's order to be settled
        "undated_in": pl.UInt32,  # the number of the source whose order that is
        **dict.fromkeys(PAGE_FIELDS, pl.String),  # images, videos and news are XML already
    }
)


def as_rows(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(
        (pl.col(name) if name in frame else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in SCHEMA.items()
    )


def bucket_by(*hashes: str, fanout: int) -> pl.Expr:
    return (pl.coalesce(hashes) % fanout).alias("bucket")


def bare_claims(rows: pl.DataFrame, kind: Kind | pl.Expr) -> pl.DataFrame:
    """Claims that carry none of a page's own fields."""
    return rows.select("url", "key", "id", "place", "code", "group", "by_path", kind=kind)
