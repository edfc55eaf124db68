"""Rows sorted into buckets: in memory while they are few, then in a temporary file."""

import io
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

import polars as pl

from sitemapsmith.core.errors import IncompleteError

MEMORY_BYTES = 340 << 20
FLUSH_BYTES = 100 << 20
PART_ROWS = 100_000


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.drop(column.name for column in frame if column.null_count() == frame.height)


def joined(frames: Iterable[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """One frame, with the columns that `without_empty_columns` took put back."""
    frame = pl.concat(frames, how="diagonal", rechunk=True)
    return frame.select(
        name if name in frame else pl.lit(None, dtype).alias(name) for name, dtype in schema.items()
    )


def serialized_buckets(frame: pl.DataFrame) -> Iterator[tuple[int, bytes]]:
    for part in frame.partition_by("bucket"):
        buffer = io.BytesIO()
        part.write_ipc_stream(buffer, compat_level=pl.CompatLevel.newest())
        yield part["bucket"][0], buffer.getvalue()


def bucket_sizes(frame: pl.DataFrame) -> Counter[int]:
    return Counter(dict(frame["bucket"].value_counts().rows()))


def pack(sizes: Mapping[int, int], together: Iterable[Sequence[int]] = ()) -> list[list[int]]:
    """Buckets in groups of a handy size. Each list in `together` stays in one group."""
    groups: list[list[int]] = []
    rows = 0
    for buckets in together or ([bucket] for bucket in sorted(sizes)):
        more = sum(sizes[bucket] for bucket in buckets)
        if not groups or rows + more > PART_ROWS:
            groups.append([])
            rows = 0
        groups[-1] += buckets
        rows += more
    return groups


class Spool:
    """Takes frames that have a `bucket` column, and gives each bucket's rows back together."""

    def __init__(self) -> None:
        self.sizes: Counter[int] = Counter()
        self._schema = pl.Schema()
        self._frames: list[pl.DataFrame] = []
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._extents: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        self._schema = frame.schema
        self.sizes += bucket_sizes(frame)
        self._frames.append(without_empty_columns(frame))
        self._held_bytes += int(self._frames[-1].estimated_size())
        if self._held_bytes > (FLUSH_BYTES if self._file else MEMORY_BYTES):
            self._flush()

    def parts(self, groups: Sequence[Sequence[int]]) -> Iterator[pl.DataFrame]:
        """One frame for each group of buckets. The spool is spent afterwards."""
        if self._file is None:
            frames, self._frames = self._frames, []
            rows = pl.concat(frames, how="diagonal") if frames else pl.DataFrame()
            for group in groups:
                wanted = rows["bucket"].is_in(pl.Series(group, dtype=pl.UInt64).implode())
                yield joined([rows.filter(wanted)], self._schema)
            return
        self._flush()
        with self._file as file:
            for group in groups:
                frames = []
                for start, length in (extent for key in group for extent in self._extents[key]):
                    file.seek(start)
                    frames.append(pl.read_ipc_stream(file.read(length), rechunk=False))
                yield joined(frames, self._schema)

    def _flush(self) -> None:
        if not self._frames:
            return
        rows = pl.concat(self._frames, how="diagonal")
        self._frames, self._held_bytes = [], 0
        try:
            # The file has no name, so nothing is left behind even after kill -9.
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            for bucket, data in serialized_buckets(rows):
                self._extents[bucket].append((self._file.tell(), len(data)))
                self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise IncompleteError(
                f"Cannot write working data in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space there, or set TMPDIR to another folder."
            ) from error
