"""This module finds the line of a link or an image, where its entry takes several lines.

The readers keep one line for an entry, which is all that a sound file needs. So a file is read
again for this, and only if it has such a finding.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import polars as pl

from sitemapsmith.model.batch import Document
from sitemapsmith.xml.bytestream import StopReadingError, decoded, inflated
from sitemapsmith.xml.plain_columns import unescaped

_TAG = r"<(?:[\w.-]+:)?"
_VALUES = (
    r"""\shref\s*=\s*["']([^"']*)""",
    r"""\shreflang\s*=\s*["']([^"']*)""",
    r"<image:loc>(?:<!\[CDATA\[)?([^<\]]*)",
)
_CHARACTERS_A_PIECE = 4 << 20


def link_lines(file: IO[bytes]) -> Iterator[pl.DataFrame]:
    """Yield each address or code as `text`, with its entry's `line` and its tag's `own_line`."""
    for first_line, text in _runs(file):
        row, number = pl.col("row"), pl.col("number")
        rows = pl.DataFrame({"row": f" {text}".replace("\n", "\n ").split("\n")})
        rows = rows.with_row_index("number", first_line).with_columns(
            entry=row.str.contains(rf"{_TAG}url[\s>]").cum_sum(),
            line=pl.when(row.str.contains(r"<loc[\s>]")).then(number),
            own_line=pl.when(row.str.contains(rf"{_TAG}link\b|<image:loc")).then(number),
        )
        rows = rows.with_columns(
            pl.col("line").min().over("entry"), pl.col("own_line").forward_fill()
        )
        found = (rows.select("line", "own_line", text=row.str.extract(value)) for value in _VALUES)
        links = pl.concat(found).drop_nulls()
        yield links.with_columns(unescaped(links["text"].str.strip_chars()))


def _runs(file: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Yield pieces that end with an entry, and the line on which each starts."""
    document, line, rest = Document(""), 1, ""
    with suppress(StopReadingError):  # the first reading has reported it
        for text in decoded(inflated(file, document, lambda _: None), document, lambda _: None):
            rest += text
            if len(rest) > _CHARACTERS_A_PIECE and (end := rest.rfind("</url>")) > 0:
                yield line, rest[:end]
                line, rest = line + rest.count("\n", 0, end), rest[end:]
    yield line, rest
