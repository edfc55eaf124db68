"""In this stage, blocks become files, and files are listed in an index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

import polars as pl

from sitemapsmith.bulk.columns import latest
from sitemapsmith.clean.addresses import Root
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.stamp import Stamp, child_name, index_name
from sitemapsmith.pipeline.engine import StageOutput
from sitemapsmith.pipeline.shard import FileGroup, split
from sitemapsmith.text.messages import Message
from sitemapsmith.xml import markup
from sitemapsmith.xml.packing import packed

# Takes a file's name and bytes, and says whether they differ from what is live.
Writer = Callable[[str, bytes], bool]

# Pieces that stay in the processor's cache between being joined and being compressed.
_PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Render:
    """This stage writes the files of some buckets. Its summary lists them."""

    roots: Sequence[Root]
    layout: LayoutOptions
    file_groups: Mapping[int, FileGroup]  # by bucket
    write: Writer

    def __call__(self, blocks: pl.DataFrame) -> StageOutput[list[SitemapFile]]:
        buckets = blocks["bucket"]
        leaders = {bucket: self.file_groups[bucket].buckets[0] for bucket in buckets.unique()}
        blocks = blocks.with_columns(buckets.replace_strict(leaders, return_dtype=pl.UInt64))
        files = []
        for part in blocks.partition_by("bucket"):
            group = self.file_groups[part["bucket"][0]]
            # Alike URLs compress best side by side. People read a lone sitemap, so there a
            # page also comes before the pages below it, which takes longer.
            order = pl.col("body") if group.section else pl.col("body").str.replace("</loc>", " ")
            for prefix, rows in split(part, self.layout.limits, group.prefix):
                files.append(self._urlset(group, self._name(group, prefix), rows.sort(order)))
        return StageOutput(files)

    def _name(self, group: FileGroup, prefix: str) -> str:
        if not group.section:
            return self.layout.name
        name = child_name(group.section, prefix, self.layout.limits.gzip)
        if name == self.layout.name:
            raise UsageError(
                Message(
                    "--name {name} is the file of the section {section} as well. Give the section "
                    "or the sitemap another name.",
                    name=name,
                    section=group.section,
                )
            )
        return name

    def _urlset(self, group: FileGroup, name: str, blocks: pl.DataFrame) -> SitemapFile:
        root, urls = self.roots[group.root], int(blocks["urls"].sum())
        stamp = Stamp(
            root.folder + name, urls, is_entry_point=not group.section, part_of=group.part_of
        )
        start, end = markup.opening("urlset", stamp, _prefixes(blocks), self.layout), b"</urlset>\n"
        data = packed(name, _pieces(start, blocks, end), has_links=blocks["links"].count() > 0)
        return SitemapFile(
            name=stamp.name,
            url=(root.files_url if group.section else root.url) + name,
            urls=urls,
            bytes=len(start) + int(blocks["bytes"].sum()) + len(end),
            lastmod=blocks.select(latest(blocks["lastmod"])).item(),
            changed=self.write(stamp.name, data),
        )


def indexes(
    root: Root,
    children: Sequence[SitemapFile],
    links: Sequence[str],
    layout: LayoutOptions,
    write: Writer,
) -> Iterator[SitemapFile]:
    """Write a root's indexes, which are never nested. The last is the entry point, with the
    `links`.
    """
    entries = [markup.index_entry(child.url, child.lastmod) for child in children]
    linked = [markup.index_entry(link, None) for link in links]
    limits = layout.index_limits
    room = limits.bytes - markup.FRAME_BYTES - sum(map(len, linked))
    most = min(limits.urls - len(linked), room // max(map(len, entries)))
    for number, start in reversed(list(enumerate(range(0, len(entries), most), 1))):
        name, others = index_name(layout.name, number), linked if number == 1 else []
        urls = sum(child.urls for child in children[start : start + most])
        stamp = Stamp(root.folder + name, urls, is_entry_point=number == 1, links=len(others))
        stamp = stamp._replace(has_files_url=root.files_url != root.url)
        data = markup.index(stamp, entries[start : start + most] + others, layout)
        changed = write(stamp.name, packed(name, [data]))
        yield SitemapFile(
            name=stamp.name,
            url=root.url + name,
            urls=urls,
            bytes=len(data),
            lastmod=None,
            changed=changed,
            is_index=True,
        )


def _prefixes(blocks: pl.DataFrame) -> list[str]:
    used = ["xhtml"] if blocks["links"].count() else []
    return used + [prefix for prefix in ("image", "video", "news") if blocks[prefix].sum()]


def _pieces(start: bytes, blocks: pl.DataFrame, end: bytes) -> Iterator[bytes]:
    yield start
    step = max(1, _PIECE_BYTES * blocks.height // int(blocks["bytes"].sum()))
    bodies = blocks["body"].cast(pl.Binary)
    links = blocks["links"].fill_null("").cast(pl.Binary) if blocks["links"].count() else None
    for first in range(0, blocks.height, step):
        texts = bodies.slice(first, step).to_list()
        if links is not None:
            slots = repeat(markup.LINKS_SLOT.encode())
            texts = list(map(bytes.replace, texts, slots, links.slice(first, step).to_list()))
        yield b"".join(texts)
    yield end
