"""These schemas define the frames that pass between stages."""

import polars as pl
from polars.datatypes import DataTypeClass

from sitemapsmith.bulk.cells import NEWS, VIDEO
from sitemapsmith.clean.fields import FIELDS, Type

PolarsDataType = pl.DataType | DataTypeClass
_TYPES: dict[Type, PolarsDataType] = {
    Type.TEXT: pl.String,
    Type.DATE: pl.String,
    Type.URLS: pl.List(pl.String),
    Type.VIDEOS: pl.List(VIDEO),
    Type.NEWS: NEWS,
}
# The fields that a page has one value of. The others are claims, which the resolver weighs.
VALUES = {field.name: _TYPES[field.type] for field in FIELDS if field.merge}

_URL: dict[str, PolarsDataType] = {
    "url": pl.String,
    "loc": pl.String,  # in a check, the URL as it was written, if that differs
    "id": pl.UInt64,  # a hash of the page's comparison key
    "place": pl.UInt64,  # see `ISSUES`
}
# As in a `Claim`. Paths, groups and link sets are hashes here.
_CLAIM: dict[str, PolarsDataType] = {
    "is_own": pl.Boolean,
    "locale": pl.UInt16,
    "path": pl.UInt64,
    "group": pl.UInt64,
    "lang": pl.String,
    "link_set": pl.UInt64,
    "code": pl.String,
    "label": pl.UInt64,  # claims that have to be resolved together end up with the same one
}

# From `clean` to `merge`. A row with no URL only ties the group in its `id` to its label.
PAGES = pl.Schema(
    {
        **_URL,
        "key": pl.String,  # the comparison key, where it is not the URL
        "mention": pl.UInt8,
        "seen": pl.String,  # an `Observation`, as a JSON array
        "undated": pl.String,  # a date that waits for its column's order to be settled
        "undated_in": pl.UInt32,  # the number of the source whose order that is
        **_CLAIM,
        **VALUES,
    }
)
# From `clean` and `merge` to the driver: labels that belong together.
PAIRS = pl.Schema({"label": pl.UInt64, "home": pl.UInt64})
# From `judge` to `link`. Of a page's rows, only the one that `is_entry` has values.
JUDGED = pl.Schema(
    {
        **_URL,
        "inclusion": pl.UInt8,
        "objection": pl.String,  # why an unfit page is so
        "is_entry": pl.Boolean,
        "is_visitor": pl.Boolean,
        "is_first": pl.Boolean,  # one row of each page, even of a page that gets no entry
        **_CLAIM,
        **VALUES,
    }
)
# From `link` to `shard`: an entry for each listed page, and each cluster's links once.
ENTRIES = pl.Schema({"url": pl.String, "language": pl.String, "cluster": pl.UInt32, **VALUES})
LINKS = pl.Schema({"cluster": pl.UInt32, "code": pl.String, "url": pl.String})
# From `shard` to `render`. A block is the entries of one cluster that share a file.
BLOCKS = pl.Schema(
    {
        "body": pl.String,  # their XML, each with a slot for the links
        "links": pl.String,
        "lastmod": pl.String,  # the latest
        **dict.fromkeys(("urls", "bytes", "news"), pl.Int64),
        **dict.fromkeys(("image", "video"), pl.Boolean),
        "position": pl.UInt64,
        "bucket": pl.UInt64,
    }
)


def bucketed(rows: pl.DataFrame, *hashes: str, fanout: int) -> pl.DataFrame:
    """Rows meet in the next stage if the first of these columns that each has is equal."""
    return rows.with_columns(bucket=pl.coalesce(hashes) % fanout)
