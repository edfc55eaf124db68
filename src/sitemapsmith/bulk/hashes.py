import polars as pl

from sitemapsmith.bulk.keys import _in_runs as in_runs  # MOVED
from sitemapsmith.bulk.keys import are_among, are_first, hash_set, occurrences, positions  # MOVED

__all__ = ["are_among", "are_first", "hash_set", "in_runs", "occurrences", "positions"]


def hashed(texts: pl.Expr) -> pl.Expr:
    return pl.when(texts.is_not_null()).then(texts.hash())
