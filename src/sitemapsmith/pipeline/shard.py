"""This stage decides which file each entry goes to.

A block is the entries of one cluster that share a file. Its position is a hash of its least URL,
and a file holds the blocks whose positions start with its prefix of bits. A file that is too full
splits by the next bit. So the order of the rows cannot matter, and a new page moves no other,
unless its file has to split. A bucket holds the positions that start alike, so a file is whole
buckets, or part of one. The driver can therefore plan the files from the buckets' totals alone.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
from xxhash import xxh3_64_intdigest

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.columns import count_parts, latest
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import MAX_NEWS, Limits
from sitemapsmith.model.sections import DEFAULT_SECTION, LANGUAGE, Part
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.pipeline.link import Linked
from sitemapsmith.pipeline.schemas import BLOCKS
from sitemapsmith.text.messages import Message
from sitemapsmith.xml import markup

POSITION_BITS = 64
OWNER = pl.coalesce("part_of", "section").alias("owner")  # the key of a file's section
_MAX_DEPTH = 24
_LANGUAGE = pl.col("language").str.to_lowercase()
_SIZES = ("urls", "bytes", "news")


class FileGroup(NamedTuple):
    """These buckets make one or more whole files. With no section, they make the entry point."""

    root: int
    section: str | None
    prefix: str
    buckets: list[int]
    part_of: str | None = None  # as in a stamp


def bucket_depth(size: int) -> int:
    """Return how many leading bits of a position choose its bucket. It never changes the files."""
    return min((size // memory.part_bytes()).bit_length(), _MAX_DEPTH)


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


def plan_file_groups(
    tally: pl.DataFrame, limits: Limits, depth: int, indexed: Collection[int]
) -> list[FileGroup]:
    """The roots that are `indexed` get an index however few their pages are."""
    file_groups = []
    for site in tally.sort("root", "section").partition_by("root"):
        root = site["root"][0]
        needs_index = root in indexed or site["named"].any()
        if not needs_index and fits(site.select(_SIZES).sum().row(0), limits):
            file_groups.append(FileGroup(root, None, "", site["bucket"].to_list()))
            continue
        for buckets in site.partition_by("section"):
            section, part_of = buckets.select(pl.first("section"), pl.min("part_of")).row(0)
            for prefix, part in split(buckets, limits, depth=depth):
                members = part["bucket"].to_list()
                file_groups.append(FileGroup(root, section, prefix, members, part_of))
    return file_groups


def tally(blocks: pl.DataFrame) -> pl.DataFrame:
    """Add up what each bucket holds, from blocks or from earlier tallies."""
    firsts, sums = pl.col("root", "section", "position").first(), pl.col(_SIZES).sum()
    return blocks.group_by("bucket").agg(firsts, pl.min("part_of"), pl.col("named").any(), sums)


@dataclass(frozen=True)
class Shard:
    """This stage turns entries into blocks. Its summary is their tally and pages by language."""

    site: Site
    limits: Limits
    split_by_language: bool
    depth: int
    wholes: Mapping[str, str]  # as `Batch.wholes`
    words: Mapping[str, str]  # as `file_words` gives them

    def __call__(self, linked: Linked) -> StageOutput[tuple[pl.DataFrame, Counter[Part]] | None]:
        entries, links = linked
        if entries.is_empty():
            return StageOutput(None)
        languages = count_parts(entries.select(_LANGUAGE.alias(LANGUAGE)), [LANGUAGE])
        entries = self._with_file_sets(entries).select(
            "cluster",
            "root",
            "section",
            "part_of",
            "named",
            file_set=pl.col("root").hash() ^ pl.col("section").hash(1) ^ OWNER.hash(2),
            least_url="url",
            body=markup.entries(entries),
            lastmod="lastmod",
            urls=pl.lit(1, pl.Int64),
            news=pl.col("news").is_not_null().cast(pl.Int64),
            image=pl.col("images").is_not_null(),
            video=pl.col("videos").is_not_null(),
        )
        blocks = _sized(entries.filter(pl.col("cluster").is_null()), None)
        if links.height:
            # Both are in the order of their clusters, and Polars groups sooner for knowing it.
            linked_entries = entries.drop_nulls("cluster").set_sorted("cluster")
            link_sets = markup.link_sets(links.set_sorted("cluster"))
            parts = self._cluster_blocks(linked_entries, link_sets)
            blocks = pl.concat([blocks, *(part.select(blocks.columns) for part in parts)])
        self._refuse_oversized(blocks)

        least_urls = blocks["least_url"].cast(pl.Binary).to_list()
        position = pl.Series(list(map(xxh3_64_intdigest, least_urls)), dtype=pl.UInt64)
        leading_bits = position // (1 << (POSITION_BITS - self.depth)) if self.depth else 0
        bucket = pl.col("file_set") // (1 << _MAX_DEPTH) * (1 << _MAX_DEPTH) + leading_bits
        blocks = blocks.with_columns(position=position, bucket=bucket)
        return StageOutput((tally(blocks), languages), conformed(blocks, BLOCKS))

    def _with_file_sets(self, entries: pl.DataFrame) -> pl.DataFrame:
        """Add the `root` and the `section` that name an entry's files.

        `named` says whether the entry asked for a section. `part_of` is the section that the files
        belong to, where their name does not tell.
        """
        root = pl.lit(0, pl.UInt16)
        for number, address in enumerate(self.site.roots[1:], 1):
            root = pl.when(pl.col("url").str.starts_with(address)).then(number).otherwise(root)
        if not (self.split_by_language or entries["section"].count() or entries["news"].count()):
            plain = {"section": pl.lit(DEFAULT_SECTION), "part_of": pl.lit(None, pl.String)}
            return entries.with_columns(root=root, named=False, **plain)

        key = pl.col("section").replace(DEFAULT_SECTION, None)
        section = key.replace(self.words)
        language = pl.when(self.split_by_language, _LANGUAGE.ne(X_DEFAULT)).then(_LANGUAGE)
        news = pl.when(pl.col("news").is_not_null()).then(pl.lit("news"))
        suffix = pl.concat_str(news, language, separator="-", ignore_nulls=True).replace("", None)
        # A section that was read from one of our file names has its suffix already.
        has_suffix = ("-" + section).str.ends_with("-" + suffix)
        name = pl.when(has_suffix).then(section).otherwise(section + "-" + suffix)
        stamped = key.replace_strict(self.wholes, default=None, return_dtype=pl.String)
        may_have_suffix = suffix.is_not_null() | self.split_by_language
        whole = pl.when(may_have_suffix | (section != key)).then(key.fill_null(DEFAULT_SECTION))
        return entries.with_columns(
            root=root,
            part_of=pl.coalesce(stamped, whole),
            section=pl.coalesce(name, section, suffix, pl.lit(DEFAULT_SECTION)),
            named=section.is_not_null() | language.is_not_null(),
        )

    def _cluster_blocks(self, entries: pl.DataFrame, link_sets: pl.DataFrame) -> list[pl.DataFrame]:
        keys = ["cluster", "file_set"]
        is_one_file_set = entries["file_set"].min() == entries["file_set"].max()
        blocks = entries.group_by("cluster" if is_one_file_set else keys).agg(
            pl.col("root", "section", *(["file_set"] if is_one_file_set else [])).first(),
            pl.col("named", "image", "video").any(),
            pl.col("urls", "news").sum(),
            pl.col("least_url", "part_of").min(),
            latest(entries["lastmod"]),
            "body",
        )
        blocks = _sized(blocks.with_columns(pl.col("body").list.join("")), link_sets)
        too_big = self._too_big()
        if not blocks.select(too_big.any()).item():
            return [blocks]
        apart = entries.join(blocks.filter(too_big), keys, "semi")
        return [blocks.filter(~too_big), _sized(apart, link_sets)]

    def _too_big(self) -> pl.Expr:
        has_much_news = (pl.col("news") > 0) & (pl.col("urls") > MAX_NEWS)
        is_large = pl.col("bytes") + markup.FRAME_BYTES > self.limits.bytes
        return is_large | has_much_news | (pl.col("urls") > self.limits.urls)

    def _refuse_oversized(self, blocks: pl.DataFrame) -> None:
        oversized = blocks.filter(self._too_big())
        if oversized.height:
            url, size = oversized.select("least_url", "bytes").row(0)
            raise UsageError(
                Message(
                    "A file with only the entry for {url} needs {size} bytes, and the limit is "
                    "{limit}. Raise --max-bytes or shorten the entry.",
                    url=url,
                    size=size + markup.FRAME_BYTES,
                    limit=self.limits.bytes,
                )
            )


def _sized(blocks: pl.DataFrame, link_sets: pl.DataFrame | None) -> pl.DataFrame:
    """Add the `links` that fill each entry's slot, and the `bytes` of the whole."""
    size = pl.col("body").str.len_bytes().cast(pl.Int64)
    if link_sets is None:
        return blocks.with_columns(links=pl.lit(None, pl.String), bytes=size)
    filling = pl.col("links").str.len_bytes().cast(pl.Int64) - len(markup.LINKS_SLOT)
    return blocks.join(link_sets, "cluster").with_columns(bytes=size + pl.col("urls") * filling)
