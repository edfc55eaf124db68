"""A build ends with a plan of its files. The guards see the plan first, and then it is written."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from sitemapsmith.bulk.columns import lasting_keys
from sitemapsmith.bulk.spool import pack
from sitemapsmith.clean.addresses import roots_of
from sitemapsmith.model.limits import STYLESHEET
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.sections import SECTION, WHOLE, Part, Taken, file_words, names_apart
from sitemapsmith.model.stamp import real_name
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import Partitions, StageOutput
from sitemapsmith.pipeline.render import Render, Writer, indexes
from sitemapsmith.pipeline.shard import (
    OWNER,
    POSITION_BITS,
    Shard,
    bucket_depth,
    plan_file_groups,
    tally,
)
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.xml import markup


@dataclass
class Beside:
    """A root's index names these besides the files of this build."""

    files: list[SitemapFile] = field(default_factory=list)  # of other sections
    links: list[str] = field(default_factory=list)


class Plan:
    def __init__(
        self, pipeline: Pipeline, tables: Partitions[Table], layout: LayoutOptions, taken: Taken
    ) -> None:
        """`taken` need not be filled until the tables are read."""
        self._taken = taken
        self.roots = roots_of(pipeline.site, layout.files_url)
        self.urls: dict[str, int] = {}  # by output folder
        self.parts: Counter[Part] = Counter()  # the URLs of each whole, section and language
        self.sections: set[str] = set()  # their keys
        self._pipeline, self._site, self._layout = pipeline, pipeline.site, layout
        self._blocks, summaries = pipeline.run(tables, self._shard)
        if not (found := list(filter(None, summaries))):
            return
        buckets = tally(pl.concat(totals for totals, _ in found))
        self._buckets = buckets = _with_names_apart(buckets, taken)
        for root, count in buckets.group_by("root").agg(pl.sum("urls")).sort("root").rows():
            self.urls[self.roots[root].folder] = count
            self.parts[Part(WHOLE, self.roots[root].folder)] = count
        for section, owner, count in buckets.select("section", OWNER, "urls").rows():
            self.parts[Part(SECTION, section)] += count
            self.sections.add(owner)
        for _, languages in found:
            self.parts.update(languages)

    def _shard(self, size: int) -> Shard:
        self._depth = bucket_depth(size)
        layout, wholes = self._layout, self._pipeline.wholes
        words = file_words(self._pipeline.sections, self._taken.words)
        return Shard(
            site=self._site,
            limits=layout.limits,
            split_by_language=layout.split_by_language,
            depth=self._depth,
            wholes=wholes,
            words=words,
        )

    def lasting_keys(self, columns: Sequence[str], prefixes: Mapping[str, str]) -> pl.DataFrame:
        """Return these `columns` of hashes for the pages that the plan lists.

        Of a section in `prefixes`, only the pages count that a file with that run of zeros holds.
        """
        last_positions = {
            bucket: (1 << (POSITION_BITS - len(prefixes.get(section, "")))) - 1
            for bucket, section in self._buckets.select("bucket", "section").iter_rows()
        }
        stage = partial(_page_hashes, columns, last_positions)
        return pl.concat(self._pipeline.look(stage, self._blocks)[1])

    def write(self, write: Writer, beside: Mapping[str, Beside]) -> list[SitemapFile]:
        """Write every file, each before any file that names it. `beside` is by output folder."""
        files = self._write_urlsets(write, beside)
        files += (file for others in beside.values() for file in others.files)
        files.sort(key=lambda file: real_name(file.name))
        for root in self.roots:
            children = [file for file in files if file.name.startswith(root.folder)]
            if children and children[0].name != root.folder + self._layout.name:
                files += indexes(root, children, beside[root.folder].links, self._layout, write)
        return files

    def _write_urlsets(self, write: Writer, beside: Mapping[str, Beside]) -> list[SitemapFile]:
        indexed = [
            number
            for number, root in enumerate(self.roots)
            if beside[root.folder] != Beside() or root.files_url != root.url
        ]
        file_groups = plan_file_groups(self._buckets, self._layout.limits, self._depth, indexed)
        by_bucket = {bucket: group for group in file_groups for bucket in group.buckets}
        render = Render(self.roots, self._layout, by_bucket, write)
        groups = pack(self._blocks.sizes, [group.buckets for group in file_groups])
        _, written = self._pipeline.map(render, self._blocks.parts(groups), "Writing", len(groups))
        return [file for part in written for file in part]

    def stylesheets(self) -> dict[str, bytes]:
        names = [folder + STYLESHEET for folder in self.urls if self._layout.stylesheet]
        return {name: markup.stylesheet(name) for name in names}


def _with_names_apart(buckets: pl.DataFrame, taken: Taken) -> pl.DataFrame:
    """No file holds two sections, or a later build of one would drop the other's pages."""
    wanted = buckets.select(OWNER, "section").rows()
    names = names_apart(set(wanted), taken.names)
    given = pl.Series([names[pair] for pair in wanted])
    part_of = pl.when(pl.col("section") == given).then("part_of").otherwise(OWNER)
    return buckets.with_columns(section=given, part_of=part_of)


def _page_hashes(
    columns: Sequence[str], last_positions: Mapping[int, int], blocks: pl.DataFrame
) -> StageOutput[pl.DataFrame]:
    last = pl.col("bucket").replace_strict(last_positions, return_dtype=pl.UInt64)
    blocks = blocks.filter(pl.col("position") <= last)
    pages = blocks.select(url=markup.locs_in(pl.col("body")))
    keys = lasting_keys(pl.col("url"))
    return StageOutput(pages.select(keys[name].alias(name) for name in columns))
