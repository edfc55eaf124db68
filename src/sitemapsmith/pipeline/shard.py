"""Stage 4: which file each entry goes to.

A block is the entries of one cluster that share a file. Its position is a hash of its least URL,
and a file holds the blocks whose positions start with its prefix of bits. A file that is too full
splits by the next bit. So a page's file depends on no other page's order or labels.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
from xxhash import xxh3_64_intdigest

from sitemapsmith.bulk.columns import count_parts, recency
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import MAX_NEWS, Limits
from sitemapsmith.model.parts import LANGUAGE
from sitemapsmith.model.stamp import DEFAULT_SECTION
from sitemapsmith.pipeline import markup
from sitemapsmith.pipeline.cluster import cluster
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.pipeline.journal import NoteRows

POSITION_BITS = 64
_MAX_DEPTH = 24
_CELL_ROWS = 80_000
_SIZES = ("urls", "bytes", "news")


class FileGroup(NamedTuple):
    """Buckets that make one or more whole files. With no label, the entry point itself."""

    root: int
    label: str | None
    prefix: str
    buckets: list[int]


def cell_depth(rows: int) -> int:
    """How many leading bits of a position choose its bucket. It never changes the files."""
    return min((rows // _CELL_ROWS).bit_length(), _MAX_DEPTH)


def fits(totals: Sequence[int], limits: Limits) -> bool:
    urls, size, news = totals
    most = min(limits.urls, MAX_NEWS) if news else limits.urls
    return urls <= most and size + markup.FRAME_BYTES <= limits.bytes


def split(
    rows: pl.DataFrame, limits: Limits, prefix: str = "", depth: int = POSITION_BITS
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Halve the rows until each part fits, or its prefix is `depth` bits long."""
    if fits(rows.select(_SIZES).sum().row(0), limits):
        yield prefix, rows
        return
    rows = rows.sort("position")
    positions = rows["position"]
    totals = [rows[name].cum_sum() for name in _SIZES]

    waiting = [(prefix, 0, rows.height)]
    while waiting:
        prefix, start, end = waiting.pop()
        if start == end:
            continue
        sizes = [sums[end - 1] - (sums[start - 1] if start else 0) for sums in totals]
        if len(prefix) >= depth or fits(sizes, limits):
            yield prefix, rows.slice(start, end - start)
            continue
        middle = bisect_left(positions, int(f"{prefix}1".ljust(POSITION_BITS, "0"), 2), start, end)
        waiting += [(prefix + "1", middle, end), (prefix + "0", start, middle)]


def plan_file_groups(tally: pl.DataFrame, limits: Limits, depth: int) -> list[FileGroup]:
    file_groups = []
    for site in tally.sort("root", "label").partition_by("root"):
        root = site["root"][0]
        if not site["named"].any() and fits(site.select(_SIZES).sum().row(0), limits):
            file_groups.append(FileGroup(root, None, "", site["bucket"].to_list()))
            continue
        for cells in site.partition_by("label"):
            for prefix, part in split(cells, limits, depth=depth):
                file_groups.append(
                    FileGroup(root, part["label"][0], prefix, part["bucket"].to_list())
                )
    return file_groups


def tally(blocks: pl.DataFrame) -> pl.DataFrame:
    """What each bucket holds. It adds up tallies as well as blocks."""
    return blocks.group_by("bucket").agg(
        pl.col("root", "label", "position").first(), pl.col("named").any(), pl.col(_SIZES).sum()
    )


@dataclass(frozen=True)
class Shard:
    """Clusters a partition and turns it into blocks. Its facts are their tally, and
    the pages of each language.
    """

    site: Site
    limits: Limits
    split_by_language: bool
    depth: int

    def __call__(self, rows: pl.DataFrame) -> Outcome:
        notes: list[NoteRows] = []
        entries, links = cluster(rows, self.site, notes)
        if entries.is_empty():
            return Outcome(notes=notes)
        languages = count_parts(
            entries.select(pl.col("code").str.to_lowercase().alias(LANGUAGE)), [LANGUAGE]
        )
        entries = self._labelled(entries).select(
            "group",
            "root",
            "label",
            "named",
            lead="url",
            body=markup.entries(entries),
            newest=recency(entries["lastmod"]),
            urls=pl.lit(1, pl.Int64),
            news=pl.col("news").is_not_null().cast(pl.Int64),
            image=pl.col("images").is_not_null(),
            video=pl.col("videos").is_not_null(),
        )
        blocks = _sized(entries.filter(pl.col("group").is_null()), None)
        if links.height:
            linked = self._cluster_blocks(entries.drop_nulls("group"), markup.link_sets(links))
            blocks = pl.concat([blocks, *(part.select(blocks.columns) for part in linked)])
        self._refuse_oversized(blocks)

        leads = blocks["lead"].cast(pl.Binary).to_list()
        position = pl.Series(list(map(xxh3_64_intdigest, leads)), dtype=pl.UInt64)
        cell = position // (1 << (POSITION_BITS - self.depth)) if self.depth else 0
        file_set = (pl.col("label").hash() ^ pl.col("root").hash()) // (1 << _MAX_DEPTH)
        blocks = blocks.with_columns(position=position, bucket=file_set * (1 << _MAX_DEPTH) + cell)
        facts = tally(blocks), languages
        return Outcome(blocks.drop("group", "lead", "root", "label", "named"), notes, facts)

    def _labelled(self, entries: pl.DataFrame) -> pl.DataFrame:
        root = pl.lit(0, pl.UInt16)
        for number, address in enumerate(self.site.roots[1:], 1):
            root = pl.when(pl.col("url").str.starts_with(address)).then(number).otherwise(root)
        if not (self.split_by_language or entries["section"].count() or entries["news"].count()):
            return entries.with_columns(root=root, label=pl.lit(DEFAULT_SECTION), named=False)

        section = pl.col("section").replace(DEFAULT_SECTION, None)
        language = pl.when(self.split_by_language, pl.col("code") != X_DEFAULT).then(
            pl.col("code").str.to_lowercase()
        )
        news = pl.when(pl.col("news").is_not_null()).then(pl.lit("news"))
        suffix = pl.concat_str(news, language, separator="-", ignore_nulls=True).replace("", None)
        # A section that was read from one of our file names has its suffix already.
        has_suffix = ("-" + section).str.ends_with("-" + suffix)
        label = pl.when(has_suffix).then(section).otherwise(section + "-" + suffix)
        return entries.with_columns(
            root=root,
            label=pl.coalesce(label, section, suffix, pl.lit(DEFAULT_SECTION)),
            named=section.is_not_null() | language.is_not_null(),
        )

    def _cluster_blocks(self, entries: pl.DataFrame, link_sets: pl.DataFrame) -> list[pl.DataFrame]:
        keys = ["group", "root", "label"]
        is_one_file_set = all(entries[key].min() == entries[key].max() for key in keys[1:])
        blocks = entries.group_by("group" if is_one_file_set else keys).agg(
            *([pl.col("root", "label").first()] if is_one_file_set else []),
            pl.col("named", "image", "video").any(),
            pl.col("urls", "news").sum(),
            pl.col("lead").min(),
            pl.col("newest").max(),
            "body",
        )
        blocks = _sized(blocks.with_columns(pl.col("body").list.join("")), link_sets)
        too_big = self._too_big()
        if not blocks.select(too_big.any()).item():
            return [blocks]
        apart = entries.join(blocks.filter(too_big), keys, "semi")
        return [blocks.filter(~too_big), _sized(apart, link_sets)]

    def _too_big(self) -> pl.Expr:
        return (
            (pl.col("urls") > self.limits.urls)
            | (pl.col("bytes") + markup.FRAME_BYTES > self.limits.bytes)
            | ((pl.col("news") > 0) & (pl.col("urls") > MAX_NEWS))
        )

    def _refuse_oversized(self, blocks: pl.DataFrame) -> None:
        oversized = blocks.filter(self._too_big())
        if oversized.height:
            lead, size = oversized.select("lead", "bytes").row(0)
            raise UsageError(
                f"A file with only the entry for {lead} needs {size + markup.FRAME_BYTES:,} bytes, "
                f"and the limit is {self.limits.bytes:,}. Raise --max-bytes or shorten the entry."
            )


def _sized(blocks: pl.DataFrame, link_sets: pl.DataFrame | None) -> pl.DataFrame:
    """Adds the `links` that fill each entry's slot, and the `bytes` of the whole."""
    size = pl.col("body").str.len_bytes().cast(pl.Int64)
    if link_sets is None:
        return blocks.with_columns(links=pl.lit(None, pl.String), bytes=size)
    filling = pl.col("links").str.len_bytes().cast(pl.Int64) - len(markup.LINKS_SLOT)
    return blocks.join(link_sets, "group").with_columns(bytes=size + pl.col("urls") * filling)
