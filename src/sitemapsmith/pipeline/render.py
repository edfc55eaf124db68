"""Stage 6: blocks become files, and files are listed in an index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

import polars as pl
from zlib_ng import zlib_ng

from sitemapsmith.bulk.columns import latest
from sitemapsmith.clean.origins import folder_name
from sitemapsmith.clean.site import Site
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.stamp import child_name
from sitemapsmith.pipeline.engine import Outcome
from sitemapsmith.pipeline.shard import FileGroup, split
from sitemapsmith.xml import markup

# Takes a file's name and bytes, and says whether they differ from what is live.
Writer = Callable[[str, bytes], bool]

_GZIP_LEVEL, _GZIP_FORMAT = 2, 31
# Pieces that stay in the processor's cache between being joined and being compressed.
_PIECE_BYTES = 1 << 20


def folder_of(site: Site, root: int) -> str:
    """Where a root's files go, under the output folder."""
    return f"{folder_name(site.roots[root])}/" if len(site.roots) > 1 else ""


@dataclass(frozen=True)
class Render:
    """Its summary is the files that it wrote."""

    site: Site
    layout: LayoutOptions
    file_groups: Mapping[int, FileGroup]  # by bucket
    write: Writer

    def __call__(self, blocks: pl.DataFrame) -> Outcome[list[SitemapFile]]:
        buckets = blocks["bucket"]
        leaders = {bucket: self.file_groups[bucket].buckets[0] for bucket in buckets.unique()}
        blocks = blocks.with_columns(buckets.replace_strict(leaders, return_dtype=pl.UInt64))
        files = []
        for part in blocks.partition_by("bucket"):
            file_group = self.file_groups[part["bucket"][0]]
            for prefix, rows in split(part, self.layout.limits, file_group.prefix):
                section = file_group.section
                name = (
                    child_name(section, prefix, self.layout.limits.gzip) if section else ENTRY_POINT
                )
                # People read a lone sitemap, so it goes by URL. By position is far quicker.
                order = "position" if section else pl.col("body").str.replace("</loc>", " ")
                files.append(self._urlset(file_group.root, name, rows.sort(order)))
        return Outcome(files)

    def _urlset(self, root: int, name: str, blocks: pl.DataFrame) -> SitemapFile:
        path, urls = folder_of(self.site, root) + name, int(blocks["urls"].sum())
        start = markup.opening("urlset", path, urls, _prefixes(blocks), self.layout)
        end = b"</urlset>\n"
        pieces = _pieces(start, blocks, end)
        if name.endswith(".gz"):
            packer = zlib_ng.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
            packed = b"".join([*map(packer.compress, pieces), packer.flush()])
            data = packed[:9] + b"\xff" + packed[10:]  # byte 9 would name the operating system
        else:
            data = b"".join(pieces)
        return SitemapFile(
            name=path,
            url=self.site.roots[root] + name,
            urls=urls,
            bytes=len(start) + int(blocks["bytes"].sum()) + len(end),
            lastmod=blocks.select(latest(blocks["lastmod"])).item(),
            changed=self.write(path, data),
        )


def indexes(
    children: Sequence[SitemapFile], folder: str, layout: LayoutOptions
) -> Iterator[tuple[str, int, bytes]]:
    """The name, URL count and bytes of each index. They stand side by side, never nested."""
    entries = [markup.index_entry(child.url, child.lastmod) for child in children]
    limits = layout.index_limits
    most = min(limits.urls, (limits.bytes - markup.FRAME_BYTES) // max(map(len, entries)))
    for number, start in enumerate(range(0, len(entries), most), 1):
        name = ENTRY_POINT if number == 1 else f"sitemap_{number}.xml"
        urls = sum(child.urls for child in children[start : start + most])
        yield name, urls, markup.index(folder + name, urls, entries[start : start + most], layout)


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
