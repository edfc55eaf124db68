"""The engine runs a stage on each partition, and shuffles its rows into buckets for the next one.

A stage turns one partition into a `StageOutput`, and knows of no other partition. This module does
so with threads, and `contrib.spark` does the same with Spark.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, TypeVar

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.issues import IssueRows
from sitemapsmith.bulk.spool import Spool
from sitemapsmith.bulk.workers import WORKERS, map_in_threads

Input = TypeVar("Input", covariant=True)
Summary = TypeVar("Summary")

FANOUT = 128
_PARTS_AT_ONCE = 4  # of the usual size. Where they are larger, fewer workers run


@dataclass
class StageOutput(Generic[Summary]):
    """`rows` go on to the next stage by their `bucket`; the rest, all small, go to the driver."""

    summary: Summary
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    issues: list[IssueRows] = field(default_factory=list)


Stage = Callable[[Input], StageOutput[Summary]]
Receiver = Callable[[StageOutput[Summary]], None]


class Partitions(Protocol[Input]):
    """These are the partitions that a stage is to take, on this machine or on Spark."""

    fanout: int  # how many buckets to spread a hash over

    def map(self, stage: Stage[Input, Summary], receive: Receiver[Summary]) -> "Buckets": ...


class Buckets(Protocol):
    """These are the rows that a stage gave, wherever they are kept."""

    @property
    def sizes(self) -> Mapping[int, int]:
        """Return the number of bytes in each bucket."""

    def parts(self, groups: Sequence[Sequence[int]]) -> Partitions[pl.DataFrame]:
        """Make one partition of each group of buckets. The rows cannot be used again."""

    def preview(self) -> Partitions[pl.DataFrame]:
        """Give the rows in any partitions, to a stage that only looks. `parts` can follow."""


@dataclass
class LocalPartitions(Generic[Input]):
    loaders: Iterable[Callable[[], Input]]
    is_large: bool = False  # an earlier stage had to use the disk, so this one will too
    workers: int = WORKERS
    fanout: int = FANOUT

    def map(self, stage: Stage[Input, Summary], receive: Receiver[Summary]) -> Buckets:
        spool = Spool(self.is_large)

        def work(load: Callable[[], Input]) -> StageOutput[Summary]:
            output = stage(load())
            spool.add(output.rows)
            return replace(output, rows=pl.DataFrame())

        for output in map_in_threads(work, self.loaders, self.workers):
            receive(output)
        # A very large bucket needs all the room, and so does what becomes of it.
        if max(spool.sizes.values(), default=0) > _PARTS_AT_ONCE * memory.part_bytes():
            spool.move_to_disk()
        return _Spooled(spool, spool.sizes)


@dataclass
class _Spooled:
    spool: Spool
    sizes: Mapping[int, int]

    def parts(self, groups: Sequence[Sequence[int]]) -> Partitions[pl.DataFrame]:
        largest = max((sum(map(self.sizes.__getitem__, group)) for group in groups), default=1)
        # Rows that lie on disk leave room for a spare worker, which runs while another waits.
        most = WORKERS + 1 if self.spool.is_large else WORKERS
        workers = min(max(_PARTS_AT_ONCE * memory.part_bytes() // largest, 1), most)
        return LocalPartitions(
            self.spool.parts(groups), is_large=self.spool.is_large, workers=workers
        )

    def preview(self) -> Partitions[pl.DataFrame]:
        return LocalPartitions(self.spool.preview(), is_large=self.spool.is_large)
