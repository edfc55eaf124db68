"""The end of a build: a plan of its files, which the guards see first, and then the files."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import polars as pl

from sitemapsmith.bulk.columns import page_marks
from sitemapsmith.bulk.spool import pack
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.parts import SECTION, WHOLE, Part
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import Outcome, Partitions
from sitemapsmith.pipeline.render import Render, Writer, folder_of, indexes
from sitemapsmith.pipeline.shard import FileGroup, Shard, bucket_depth, plan_file_groups, tally
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.xml import markup

_PLAIN_ROW_BYTES = 200


class Plan:
    def __init__(
        self, pipeline: Pipeline, tables: Partitions[Table], layout: LayoutOptions
    ) -> None:
        self.file_groups: list[FileGroup] = []
        self.urls: dict[str, int] = {}  # by output folder
        self.parts: Counter[Part] = Counter()  # the URLs of each whole, section and language
        self._pipeline, self._site, self._layout = pipeline, pipeline.site, layout
        self._blocks, summaries = pipeline.run(tables, self._shard)
        if not (found := list(filter(None, summaries))):
            return
        buckets = tally(pl.concat(totals for totals, _ in found))
        self.file_groups = plan_file_groups(buckets, layout.limits, self._depth)
        for root, count in buckets.group_by("root").agg(pl.sum("urls")).sort("root").rows():
            self.urls[folder_of(self._site, root)] = count
            self.parts[Part(WHOLE, folder_of(self._site, root))] = count
        for section, count in buckets.select("section", "urls").rows():
            self.parts[Part(SECTION, section)] += count
        for _, languages in found:
            self.parts.update(languages)
        self._weights = dict(buckets.select("bucket", pl.col("bytes") // _PLAIN_ROW_BYTES).rows())

    def _shard(self, rows: int) -> Shard:
        self._depth = bucket_depth(rows)
        return Shard(self._site, self._layout.limits, self._layout.split_by_language, self._depth)

    def marks(self, columns: Sequence[str]) -> pl.DataFrame:
        """These of the `page_marks` of every page that the plan lists."""
        return pl.concat(self._pipeline.map(partial(_marks, columns), self._blocks.preview())[1])

    def write(self, write: Writer) -> list[SitemapFile]:
        """Every file, each before any file that names it."""
        site, layout = self._site, self._layout
        by_bucket = {bucket: group for group in self.file_groups for bucket in group.buckets}
        render = Render(site, layout, by_bucket, write)
        groups = pack(self._weights, [group.buckets for group in self.file_groups])
        _, written = self._pipeline.map(render, self._blocks.parts(groups), "Writing", len(groups))
        files = sorted((file for part in written for file in part), key=lambda file: file.name)
        for root, address in enumerate(site.roots):
            folder = folder_of(site, root)
            children = [file for file in files if file.url.startswith(address)]
            if children and children[0].name != folder + ENTRY_POINT:
                for name, urls, data in reversed(list(indexes(children, folder, layout))):
                    path, changed = folder + name, write(folder + name, data)
                    index = SitemapFile(path, address + name, urls, len(data), None, changed, True)
                    files.append(index)
        return files

    def stylesheets(self) -> dict[str, bytes]:
        names = [folder + markup.STYLESHEET for folder in self.urls if self._layout.stylesheet]
        return {name: markup.stylesheet(name) for name in names}


def _marks(columns: Sequence[str], blocks: pl.DataFrame) -> Outcome[pl.DataFrame]:
    pages = blocks.select(url=markup.locs_in(pl.col("body")))
    return Outcome(pages.select(**page_marks(pl.col("url"))).select(columns))
