"""Rows sorted into buckets: in memory while they are few, then in a temporary file."""

import tempfile
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import IO

import polars as pl

from sitemapsmith.model.errors import IncompleteError

MEMORY_BYTES = 340 << 20
FLUSH_BYTES = 64 << 20
PART_ROWS = 80_000
_FRAMES_A_WRITE = 8


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    nulls = frame.null_count().row(0, named=True)
    return frame.drop(name for name, count in nulls.items() if count == frame.height)


def conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Just the schema's columns. One that the frame lacks is empty, and takes no memory."""
    present = frame.schema
    others = {
        name: pl.col(name).cast(dtype) if name in present else pl.lit(None, dtype)
        for name, dtype in schema.items()
        if present.get(name) != dtype
    }
    return frame.with_columns(**others)[schema.names()]


def joined(frames: Iterable[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """One frame, with the columns that `without_empty_columns` took put back."""
    return conformed(pl.concat(frames, how="diagonal", rechunk=True), schema)


def write_buckets(frames: list[pl.DataFrame], file: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """Each bucket's rows as an Arrow stream. Yields the bucket, and its start and end in `file`."""
    for part in pl.concat(frames, how="diagonal", rechunk=True).partition_by("bucket"):
        start = file.tell()
        part.write_ipc_stream(file, compat_level=pl.CompatLevel.oldest())
        yield part["bucket"][0], start, file.tell()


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
    """Takes frames that have a `bucket` column, and gives each bucket's rows back together.

    Several threads may add at once, and then load at once.
    """

    def __init__(self, memory_bytes: int | None = None) -> None:
        self.sizes: Counter[int] = Counter()
        self.has_spilled = False
        self._memory_bytes = memory_bytes or MEMORY_BYTES
        self._lock = threading.Lock()
        self._schema = pl.Schema()
        self._frames: list[pl.DataFrame] = []
        self._held_bytes = 0
        self._files: dict[int, IO[bytes]] = {}  # by thread, so that no writer waits for another
        self._extents: defaultdict[int, list[tuple[IO[bytes], int, int]]] = defaultdict(list)

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        sizes, compact = bucket_sizes(frame), without_empty_columns(frame)
        # Polars counts only the text in a list or a struct, which is about a third of its memory.
        size = int(sum(c.estimated_size() * (3 if c.dtype.is_nested() else 1) for c in compact))
        with self._lock:
            self._schema = frame.schema
            self.sizes.update(sizes)
            self._frames.append(compact)
            self._held_bytes += size
            if self._held_bytes <= self._memory_bytes:
                return
            frames, self._frames, self._held_bytes = self._frames, [], 0
            self.has_spilled, self._memory_bytes = True, FLUSH_BYTES
        self._write(frames)

    def parts(self, groups: Sequence[Sequence[int]]) -> Iterator[Callable[[], pl.DataFrame]]:
        """A function that loads each group of buckets. The spool is spent afterwards."""
        frames, self._frames = self._frames, []
        if self.has_spilled:
            self._write(frames)
            yield from (partial(self._read, group) for group in groups)
            return
        numbers = {bucket: number for number, group in enumerate(groups) for bucket in group}
        number = pl.col("bucket").replace_strict(numbers, return_dtype=pl.UInt32)
        pieces: defaultdict[int, list[pl.DataFrame]] = defaultdict(list)
        while frames and len(groups) > 1:
            rows = frames.pop().with_columns(part=number)
            for key, piece in rows.partition_by("part", as_dict=True, include_key=False).items():
                pieces[key[0]].append(piece)
        for index in range(len(groups)):
            yield partial(joined, pieces.pop(index, frames), self._schema)

    def preview(self) -> Iterator[Callable[[], pl.DataFrame]]:
        """Every row once, in no order, without spending the spool."""
        yield from (frame.clone for frame in self._frames)
        yield from (partial(self._read, [bucket]) for bucket in list(self._extents))

    def _read(self, group: Sequence[int]) -> pl.DataFrame:
        frames = []
        for file, start, end in (extent for bucket in group for extent in self._extents[bucket]):
            with self._lock:
                file.seek(start)
                data = file.read(end - start)
            frames.append(pl.read_ipc_stream(data))
        return joined(frames, self._schema)

    def _write(self, frames: list[pl.DataFrame]) -> None:
        try:
            file = self._own_file()
            while frames:
                # A few at a time, since sorting them into buckets copies them.
                some = [frames.pop() for _ in range(min(len(frames), _FRAMES_A_WRITE))]
                extents = list(write_buckets(some, file))
                with self._lock:
                    for bucket, start, end in extents:
                        self._extents[bucket].append((file, start, end))
        except OSError as error:
            raise IncompleteError(
                f"Cannot write working data in {tempfile.gettempdir()}: {error.strerror or error}. "
                "Free some space there, or set TMPDIR to another folder."
            ) from error

    def _own_file(self) -> IO[bytes]:
        thread = threading.get_ident()
        if thread not in self._files:
            # It has no name, so nothing is left behind even after kill -9.
            self._files[thread] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._files[thread].close)
        return self._files[thread]
