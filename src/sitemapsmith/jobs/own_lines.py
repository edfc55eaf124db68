"""Moving the findings about links and images from their entries' lines to their own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.model.batch import Document
from sitemapsmith.xml.file_sources import FileRef, FileSource, UnavailableError
from sitemapsmith.xml.link_lines import link_lines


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
    text = pl.when(pl.col("target").is_not_null()).then(pl.coalesce("value", "url"))
    asked = [group.rows.select("place", text=text) for group in groups]
    wanted = pl.concat(asked).drop_nulls().unique()

    def moves() -> Iterator[pl.DataFrame]:
        for (number,), own in wanted.group_by(pl.col("place").floordiv(LINES_A_FILE).alias("file")):
            if (name := groups[0].files[number]) not in names:
                continue
            start = pl.lit(number * LINES_A_FILE, pl.UInt64)
            with suppress(UnavailableError), file_source.open(refs[name], ()) as file:
                for rows in link_lines(file):
                    rows = rows.select(
                        "text", place=start + pl.col("line"), own=start + pl.col("own_line")
                    )
                    yield rows.join(own, ["place", "text"], "semi", maintain_order="left")

    if not (frames := list(moves())):
        return list(groups)
    found = pl.concat(frames).unique(["place", "text"], keep="first")
    joined = (rows.join(found, ["place", "text"], "left", maintain_order="left") for rows in asked)
    places = (rows["own"].fill_null(rows["place"]) for rows in joined)
    return [group.with_columns(place=place) for group, place in zip(groups, places, strict=True)]
