"""Run the pipeline on Spark. The stages are the same, and only the shuffles are Spark's."""

import io
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from sitemapsmith.bulk import memory, spool
from sitemapsmith.bulk.issues import issue_rows
from sitemapsmith.clean.site import Site, SiteLike
from sitemapsmith.inputs.site_address import require_site
from sitemapsmith.jobs.build.destination import Destination
from sitemapsmith.jobs.progress import logged
from sitemapsmith.model.batch import BATCH_ROWS
from sitemapsmith.model.errors import IncompleteError, SitemapsmithError, UsageError, missing_extra
from sitemapsmith.model.keywords import checked
from sitemapsmith.model.limits import ENTRY_POINT, SEARCH_ENGINES
from sitemapsmith.model.options import (
    Acl,
    DateOrder,
    LayoutOptions,
    Profile,
    Progress,
    PublishOptions,
    StrPath,
    TableOptions,
)
from sitemapsmith.model.results import BuildResult
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.engine import Receiver, Stage, StageOutput, Summary
from sitemapsmith.pipeline.tables import Table, tabulate
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.frames import column_batches, named_header
from sitemapsmith.sources.selection import Selection
from sitemapsmith.text.messages import Message

try:
    import pyarrow
    from py4j.protocol import Py4JJavaError
    from pyspark import RDD, StorageLevel, TaskContext
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrame
except ImportError:
    raise missing_extra("spark", "Spark") from None

MAX_SUMMARY_BYTES = 16 << 20  # what one partition may tell the driver
_FANOUT = 1024
_TO_DRIVER = -1  # the key of a parcel for the driver; a bucket's key is its number
_BUFFER_BYTES = 200 << 20
_GROUPS_A_TASK = 6
_NAME = "<DataFrame>"

Parcel = tuple[int, bytes]


@checked
def build(
    frame: DataFrame,
    site: SiteLike,
    *,
    out: StrPath,
    name: str = ENTRY_POINT,
    link_sitemaps: Sequence[str] = (),
    files_url: str | None = None,
    cache_control: str | None = None,
    acl: Acl | None = None,
    profile: Profile = "default",
    max_urls: int | None = None,
    max_bytes: int | None = None,
    gzip: bool | None = None,
    split_by_language: bool = False,
    robots: bool = False,
    stylesheet: bool = False,
    allow_shrink: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    progress: Progress | None = None,
) -> BuildResult:
    """Build from a DataFrame with a table's columns. The options are `sitemapsmith.build`'s.

    `out` is s3://bucket/prefix, or a folder that the driver and every executor share. There is no
    `report`, `changes` or `only_section`, which would send rows through the driver.
    """
    options = PublishOptions(
        robots=robots,
        allow_shrink=allow_shrink,
        dry_run=dry_run,
        strict=strict,
        cache_control=cache_control,
        acl=acl,
    )
    layout = LayoutOptions(
        profile=profile,
        max_urls=max_urls,
        max_bytes=max_bytes,
        gzip=gzip,
        split_by_language=split_by_language,
        stylesheet=stylesheet,
        name=name,
        files_url=files_url,
        link_sitemaps=link_sitemaps,
    )
    _refuse_unsupported(frame, str(out))
    tables = TableOptions(columns=dict(columns or {}))
    header = named_header(frame.columns, [], _NAME, Choice(tables))
    frame = frame.toDF(*map(str, range(len(header.names)))).select(*map(str, header.used))
    kept: list[RDD[Parcel]] = []
    names = [header.names[index] for index in header.used]
    source = _Source(
        frame=frame,
        names=names,
        site=require_site(site),
        options=tables,
        engine=SEARCH_ENGINES[profile],
        kept=kept,
    )

    def tables_for(pipeline: Pipeline) -> _Source:
        pipeline.log.number(_NAME)
        pipeline.log.hints.update(dict.fromkeys(header.opening(_NAME).hints))
        return source

    try:
        with Destination(str(out), options, layout) as destination:
            return destination.build(require_site(site), date_order, logged(progress), tables_for)
    except (Py4JJavaError, PySparkException) as error:
        cause = next((line for line in str(error).splitlines() if "Error: " in line), str(error))
        raise IncompleteError(
            Message("A Spark job failed: {cause}", cause=cause.strip()[:500])
        ) from error
    finally:
        for parcels in kept:
            parcels.unpersist()


def _refuse_unsupported(frame: DataFrame, out: str) -> None:
    if frame.isStreaming or "connect" in type(frame).__module__:
        raise UsageError(
            Message("Spark builds need a batch DataFrame of a classic session, not Connect.")
        )
    context = frame.sparkSession.sparkContext
    is_shared = "://" in out or str(context.master).split("[")[0] == "local" or Path(out).is_dir()
    folder = str(Path(out).absolute()) if "://" not in out and Path(out).is_dir() else None
    tasks = context.parallelize(range(context.defaultParallelism), context.defaultParallelism)
    answers = tasks.map(lambda _: (_hash_probe(), not folder or Path(folder).is_dir())).collect()
    if not is_shared or not all(sees_folder for _, sees_folder in answers):
        raise UsageError(
            Message("{out} has to be a bucket, or on a disk that every executor shares.", out=out)
        )
    if any(probe != _hash_probe() for probe, _ in answers):
        raise UsageError(
            Message("Executors and the driver need the same Polars, on one kind of processor.")
        )


def _hash_probe() -> list[int]:
    """Rows meet by their hashes, which Polars keeps the same only within one build of itself."""
    return pl.Series([pl.__version__, _NAME * 9]).hash().to_list()


@dataclass
class _Source:
    frame: DataFrame
    names: list[str]
    site: Site
    options: TableOptions
    engine: str
    kept: list[RDD[Parcel]]  # every stage's output, until the build ends
    fanout: int = _FANOUT

    def map(self, stage: Stage[Table, Summary], receive: Receiver[Summary]) -> "_Buckets":
        names, site, options, engine = self.names, self.site, self.options, self.engine

        def clean(arrow_batches: Iterable[Any]) -> Iterator[Any]:
            outputs = _cleaned(stage, arrow_batches, names, site, options, engine)
            for key, data in _parcels(outputs):
                yield pyarrow.record_batch({"key": [key], "data": [data]})

        rows = self.frame.mapInArrow(clean, "key long, data binary").rdd
        return _received(rows.map(lambda row: (row[0], row[1])), receive, self.kept)


def _cleaned(
    stage: Stage[Table, Summary],
    arrow_batches: Iterable[Any],
    names: list[str],
    site: Site,
    options: TableOptions,
    engine: str,
) -> Iterator[StageOutput[Summary]]:
    def chunks() -> Iterator[list[pl.Series]]:
        held: list[pl.DataFrame] = []
        for arrow_batch in arrow_batches:
            held.append(pl.DataFrame(arrow_batch))
            if sum(map(len, held)) >= BATCH_ROWS:
                yield pl.concat(held).get_columns()
                held = []
        if held:
            yield pl.concat(held).get_columns()

    # A table with a column per language makes its groups from this name and the row's number.
    context = TaskContext.get()
    batches = column_batches(
        names, chunks(), f"{context and context.partitionId()}", Choice(options)
    )
    for batch in Selection(site, options, engine).batches(batches):
        if batch.rows:
            del batch.columns["line"]  # a DataFrame's rows have no order
            output = stage(tabulate(batch, lambda _: 0))
            output.issues += issue_rows((i._replace(line=None) for i in batch.issues), lambda _: 0)
            yield output


@dataclass
class _Buckets:
    """These are a stage's rows. With `groups` of buckets, they are the next stage's partitions."""

    rows: RDD[Parcel]
    kept: list[RDD[Parcel]]
    sizes: Counter[int] = field(default_factory=Counter)
    schema: pl.Schema = field(default_factory=pl.Schema)
    groups: Sequence[Sequence[int]] = ()
    fanout: int = _FANOUT

    def parts(self, groups: Sequence[Sequence[int]]) -> "_Buckets":
        return replace(self, groups=groups)

    def preview(self) -> "_Preview":
        return _Preview(self)

    def map(self, stage: Stage[pl.DataFrame, Summary], receive: Receiver[Summary]) -> "_Buckets":
        context, count = self.rows.context, len(self.groups)
        pairs = ((bucket, n) for n, group in enumerate(self.groups) for bucket in group)
        numbers = context.broadcast({bucket % (1 << 63): n for bucket, n in pairs})
        tasks = max(min(count, context.defaultParallelism), count // _GROUPS_A_TASK, 1)
        grouped = self.rows.map(lambda row: (numbers.value[row[0]], row[1])).partitionBy(tasks, int)
        parcels = grouped.mapPartitions(partial(_run_groups, stage, self.schema))
        return _received(parcels, receive, self.kept)


@dataclass
class _Preview:
    """These partitions are a stage's rows where they lie, so looking at them takes no shuffle."""

    buckets: _Buckets
    fanout: int = _FANOUT

    def map(self, stage: Stage[pl.DataFrame, Summary], receive: Receiver[Summary]) -> _Buckets:
        rows, schema = self.buckets.rows, self.buckets.schema
        parcels = rows.mapPartitions(partial(_run_in_place, stage, schema))
        return _received(parcels, receive, self.buckets.kept)


def _run_in_place(
    stage: Stage[pl.DataFrame, Summary], schema: pl.Schema, rows: Iterable[Parcel]
) -> Iterator[Parcel]:
    def frames() -> Iterator[pl.DataFrame]:
        held, size = [], 0
        for _, data in rows:
            held.append(pl.read_ipc_stream(bytes(data)))
            size += len(data)
            if size >= memory.part_bytes():
                yield spool.joined(held, schema)
                held, size = [], 0
        if held:
            yield spool.joined(held, schema)

    return _parcels(map(stage, frames()))


def _run_groups(
    stage: Stage[pl.DataFrame, Summary], schema: pl.Schema, rows: Iterable[Parcel]
) -> Iterator[Parcel]:
    groups: defaultdict[int, list[bytes]] = defaultdict(list)
    for number, data in rows:
        groups[number].append(bytes(data))
    frames = (spool.joined(map(pl.read_ipc_stream, groups.pop(n)), schema) for n in sorted(groups))
    return _parcels(map(stage, frames))


def _parcels(outputs: Iterator[StageOutput[Summary]]) -> Iterator[Parcel]:
    """Turn a task's outputs into parcels for the driver and for the next stage.

    Apart from staging files, a task has no other effect, so running it again does no harm.
    """
    held: list[pl.DataFrame] = []

    def flush() -> Iterator[Parcel]:
        if held:
            for bucket, start, end in spool.write_buckets(held, buffer := io.BytesIO()):
                yield bucket % (1 << 63), bytes(buffer.getbuffer()[start:end])
        held.clear()

    try:
        for output in outputs:
            rows, sizes = output.rows, Counter[int]()
            if rows.height:
                held.append(spool.slimmed(rows))
                sizes = spool.bucket_sizes(held[-1])
            examples = [found.sampled() for found in output.issues]
            told = pickle.dumps((StageOutput(output.summary, issues=examples), sizes, rows.schema))
            if len(told) > MAX_SUMMARY_BYTES:
                raise UsageError(
                    Message(
                        "Too many pages lie in several groups at once for the driver to join "
                        "them. Give each page one group, or use locale patterns."
                    )
                )
            yield _TO_DRIVER, told
            if sum(frame.estimated_size() for frame in held) > _BUFFER_BYTES:
                yield from flush()
        yield from flush()
    except SitemapsmithError as error:
        yield _TO_DRIVER, pickle.dumps(error)  # no retry would help; the user should see it plain


def _received(
    parcels: RDD[Parcel], receive: Receiver[Summary], kept: list[RDD[Parcel]]
) -> _Buckets:
    """Run a stage, hand its summaries to `receive`, and keep its rows on the executors."""
    kept.append(parcels.persist(StorageLevel.DISK_ONLY))
    buckets = _Buckets(parcels.filter(lambda row: row[0] != _TO_DRIVER), kept)
    for _, data in parcels.filter(lambda row: row[0] == _TO_DRIVER).collect():
        told = pickle.loads(data)
        if isinstance(told, SitemapsmithError):
            raise told
        output, sizes, schema = told
        receive(output)
        buckets.sizes.update(sizes)
        buckets.schema = schema if sizes else buckets.schema
    return buckets
