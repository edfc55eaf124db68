"""Moving the findings about links and images from their entries' lines to their own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.hashes import are_among, hash_set, hashed
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.bulk.lookup import Lookup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.batch import Document
from sitemapsmith.xml.file_sources import FileRef, FileSource, UnavailableError
from sitemapsmith.xml.link_lines import link_lines

_IS_OF_A_LINK = pl.col("target").is_not_null()
_MOVES = pl.Schema({"key": pl.UInt64, "own": pl.UInt64})


def with_own_lines(
    groups: Sequence[FindingGroup],
    file_source: FileSource,
    files: Sequence[Document],
    refs: Mapping[str, FileRef],
) -> list[FindingGroup]:
    tall = (file.name for file in files if file.entry_lines > file.entries + 1)
    # A pipe cannot be read again.
    names = {name for name in tall if "://" in name or Path(refs[name].name).is_file()}
    if not (groups and names):
        return list(groups)
    key = _key(pl.col("place"), pl.when(_IS_OF_A_LINK).then(pl.coalesce("value", "url")))
    file_numbers = (pl.col("place").filter(_IS_OF_A_LINK) // LINES_A_FILE).unique()
    numbers = [set(group.rows.values(file_numbers)) for group in groups]
    wanted = hash_set(g.rows.values(key) for g, own in zip(groups, numbers, strict=True) if own)

    def moves() -> Iterator[pl.DataFrame]:
        yield _MOVES.to_frame()
        for number in set[int]().union(*numbers):
            if (name := groups[0].files[number]) not in names:
                continue
            start = pl.lit(number * LINES_A_FILE, pl.UInt64)
            with suppress(UnavailableError), file_source.open(refs[name], ()) as file:
                for rows in link_lines(file):
                    place, own = start + pl.col("line"), start + pl.col("own_line")
                    rows = rows.select(key=_key(place, pl.col("text")), own=own)
                    yield rows.filter(are_among(rows["key"], wanted))

    def moved(group: FindingGroup) -> FindingGroup:
        rows = group.rows.with_columns(own=pl.lit(None, pl.UInt64))
        parts = rows.frames("place", "target", "value", "url")
        rows = rows.filled(found.frames(part.select(key).to_series() for part in parts))
        return replace(group, rows=rows.with_columns(place=pl.coalesce("own", "place")))

    found = Lookup(Pile.of(moves()))
    return [moved(group) if own else group for group, own in zip(groups, numbers, strict=True)]


def _key(place: pl.Expr, text: pl.Expr) -> pl.Expr:
    """A hash of a link's text and its entry's place."""
    return hashed(text) ^ place
