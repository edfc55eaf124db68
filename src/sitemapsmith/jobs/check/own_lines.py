"""Moving the findings about links and images from their entries' lines to their own.

A reader keeps only each entry's line. So a file is read again, if its entries take several lines
and it has such a finding.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.bulk.keys import digests
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.batch import Document
from sitemapsmith.xml.file_sources import FileRef, FileSource, UnavailableError
from sitemapsmith.xml.link_lines import link_lines

_IS_OF_A_LINK = pl.col("target").is_not_null()
_LINK = ("place", pl.when(_IS_OF_A_LINK).then(pl.coalesce("value", "url")))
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
    file_number = pl.col("place").filter(_IS_OF_A_LINK) // LINES_A_FILE
    numbers = [set(group.rows.unique(file_number)) for group in groups]
    with_links = [group.rows for group, own in zip(groups, numbers, strict=True) if own]
    if not with_links:
        return list(groups)
    wanted = Pile.end_to_end(with_links).keys(_LINK)

    def moves() -> Iterator[pl.DataFrame]:
        yield _MOVES.to_frame()
        for number in set[int]().union(*numbers):
            if (name := groups[0].files[number]) not in names:
                continue
            start = pl.lit(number * LINES_A_FILE, pl.UInt64)
            with suppress(UnavailableError), file_source.open(refs[name], ()) as file:
                for rows in link_lines(file):
                    places, own = rows.select(
                        start + pl.col("line"), own=start + pl.col("own_line")
                    )
                    keys = digests(places, rows["text"])
                    yield pl.DataFrame({"key": keys, "own": own}).filter(wanted.has(keys))

    def moved(group: FindingGroup) -> FindingGroup:
        rows = group.rows.join(found, ["own"], on=_LINK, other_on="key")
        return replace(group, rows=rows.with_columns(place=pl.coalesce("own", "place")))

    found = Pile.of(moves())
    return [moved(group) if own else group for group, own in zip(groups, numbers, strict=True)]
