"""How stages are run. A stage turns one partition into an `Outcome` and knows of no other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import polars as pl

from sitemapsmith.bulk.spool import FLUSH_BYTES, Spool
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.pipeline.journal import NoteRows


@dataclass
class Outcome:
    """`rows` go on to the next stage by their `bucket`; the rest, all small, go to the driver."""

    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    notes: list[NoteRows] = field(default_factory=list)
    facts: Any = None


Stage = Callable[[Any], Outcome]


class Buckets(Protocol):
    """A stage's rows, wherever they are."""

    @property
    def sizes(self) -> Mapping[int, int]: ...

    def parts(self, groups: Sequence[Sequence[int]]) -> Any:
        """Input for the next stage: one partition for each group of buckets."""

    def preview(self) -> Any:
        """Input for a stage that only looks, in any partitions. `parts` can still follow."""


class Engine(Protocol):
    fanout: int  # how many buckets a hash is spread over

    def run(self, stage: Stage, parts: Any, receive: Callable[[Outcome], None]) -> Buckets: ...


class LocalEngine:
    fanout = 128

    def __init__(self) -> None:
        self._is_large = False

    def run(self, stage: Stage, parts: Any, receive: Callable[[Outcome], None]) -> Buckets:
        spool = Spool(FLUSH_BYTES if self._is_large else None)

        def work(part: Any) -> Outcome:
            outcome = stage(part() if callable(part) else part)
            spool.add(outcome.rows)
            return Outcome(notes=outcome.notes, facts=outcome.facts)

        for outcome in map_in_threads(work, parts):
            receive(outcome)
        self._is_large |= spool.has_spilled
        return spool
