"""Making a report's texts fit for people, mostly a whole column at a time."""

from collections.abc import Callable

import polars as pl

from sitemapsmith.text.display import MAY_BE_ILLEGIBLE, legible, legible_url, printable


def mapped(texts: pl.Series, change: Callable[[str], str], pattern: str = "") -> pl.Series:
    """Change the texts in which the pattern is found. Each distinct one is worked on once."""
    rows = texts.str.contains(pattern).arg_true()
    if rows.is_empty():
        return texts
    given = texts.gather(rows).to_list()
    changed = {text: change(text) for text in set(given)}
    return texts.clone().scatter(rows, list(map(changed.__getitem__, given)))


def legible_urls(urls: pl.Series) -> pl.Series:
    return mapped(urls, legible_url, MAY_BE_ILLEGIBLE)


def legible_texts(texts: pl.Series) -> pl.Series:
    return mapped(texts, legible, MAY_BE_ILLEGIBLE)


def printable_texts(texts: pl.Series) -> pl.Series:
    return mapped(texts, printable, r"\p{C}|\p{Zl}|\p{Zp}")


def encoded(piece: str | bytes) -> bytes:
    return piece if isinstance(piece, bytes) else piece.encode(errors="replace")
