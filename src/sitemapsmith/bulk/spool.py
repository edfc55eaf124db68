"""The spool, in which rows wait while they are shuffled.

Each row has the number of a *bucket*, and a spool gives the rows of each bucket back together. It
holds them in memory while the process is within its budget. Past that, it sorts a few parts' worth
at a time into buckets, appends those to a temporary file, and notes the *extent* of each.
"""

import tempfile
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import IO

import polars as pl

from sitemapsmith.bulk import memory
from sitemapsmith.model.working_data import writing_working_data

_PARTS_A_WRITE = 3  # fewer would leave too little of each bucket for one write
_MOST_ROWS_A_STREAM = 50_000  # so that even a giant bucket can be looked at in parts
_VIEW_BYTES = 16  # what Polars keeps for each text besides its letters, and does not count

_Extent = tuple[IO[bytes], int, int]  # a file, and the start and the end of some rows in it


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    nulls = frame.null_count().row(0, named=True)
    return frame.drop(name for name, count in nulls.items() if count == frame.height)


def slimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Drop the empty columns and fields, for storing. `joined` puts them back."""
    frame = without_empty_columns(frame)
    lists = [frame[name] for name, dtype in frame.schema.items() if _is_list_of_structs(dtype)]
    return frame.with_columns(map(_without_empty_fields, lists)) if lists else frame


def _is_list_of_structs(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List) and dtype.inner == pl.Struct


def _without_empty_fields(lists: pl.Series) -> pl.Series:
    """Drop the fields that no item uses. A video has eighteen, and uses about five."""
    used = without_empty_columns(lists.explode().struct.unnest()).schema
    return lists.cast(pl.List(pl.Struct(used)), strict=False)


def conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Return just the schema's columns. One that the frame lacks is empty, and takes no memory."""
    present = frame.schema
    others = {
        name: pl.col(name).cast(dtype, strict=not _is_list_of_structs(dtype))
        if name in present
        else pl.lit(None, dtype)
        for name, dtype in schema.items()
        if present.get(name) != dtype
    }
    return frame.with_columns(**others)[schema.names()]


def joined(frames: Iterable[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """Return one frame, with the columns that `slimmed` took put back."""
    return conformed(pl.concat(frames, how="diagonal_relaxed", rechunk=True), schema)


def write_buckets(frames: list[pl.DataFrame], file: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """Write each bucket's rows as Arrow streams, and yield each one's bucket, start and end."""
    for rows in pl.concat(frames, how="diagonal_relaxed", rechunk=True).partition_by("bucket"):
        for part in rows.iter_slices(_MOST_ROWS_A_STREAM):
            start = file.tell()
            part.write_ipc_stream(file, compat_level=pl.CompatLevel.oldest())
            yield part["bucket"][0], start, file.tell()


def frame_bytes(frame: pl.DataFrame) -> int:
    return sum(map(_column_bytes, frame))


def _column_bytes(column: pl.Series) -> int:
    if column.dtype == pl.List:
        return 2 * _column_bytes(column.explode())  # as each item is to get tags of its own
    if column.dtype == pl.Struct:
        return frame_bytes(column.struct.unnest())
    views = _VIEW_BYTES * len(column) if column.dtype == pl.String else 0
    return int(column.estimated_size()) + views


def bucket_sizes(frame: pl.DataFrame) -> Counter[int]:
    """Return each bucket's bytes, as if all the frame's rows were of one size."""
    row_bytes = frame_bytes(frame) // frame.height
    counts = frame["bucket"].value_counts().rows()
    return Counter({bucket: rows * row_bytes for bucket, rows in counts})


def pack(sizes: Mapping[int, int], together: Iterable[Sequence[int]] = ()) -> list[list[int]]:
    """Put the buckets in groups of a handy size. Each list in `together` stays in one group."""
    groups: list[list[int]] = []
    size = 0
    for buckets in together or ([bucket] for bucket in sorted(sizes)):
        more = sum(sizes[bucket] for bucket in buckets)
        if not groups or size + more > memory.part_bytes():
            groups.append([])
            size = 0
        groups[-1] += buckets
        size += more
    return groups


def _write_bytes() -> int:
    return _PARTS_A_WRITE * memory.part_bytes()


class Spool:
    """A spool takes frames that have a `bucket` column, and gives each bucket's rows back together.

    Several threads may add at once, and then load at once.
    """

    def __init__(self, is_large: bool = False) -> None:
        self.sizes: Counter[int] = Counter()
        self.is_large = is_large  # then all its rows go to disk
        self._lock = threading.Lock()
        self._schema = pl.Schema()
        self._frames: list[tuple[pl.DataFrame, int]] = []  # each with its bytes
        self._new_bytes = 0  # since the last write
        self._files: dict[int, IO[bytes]] = {}  # by thread, so that no writer waits for another
        self._extents: defaultdict[int, list[_Extent]] = defaultdict(list)

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        sizes = bucket_sizes(compact := slimmed(frame))
        with self._lock:
            self._schema = frame.schema
            self.sizes.update(sizes)
            self._frames.append((compact, sizes.total()))
            self._new_bytes += sizes.total()
            self.is_large |= self.sizes.total() > memory.held_bytes()
            if self._new_bytes < _write_bytes() or not (self.is_large or memory.is_tight()):
                return
            self.is_large |= memory.is_nearly_spent()
            self._new_bytes, latest = 0, self._take_latest()
        self._write(latest)
        # Rows that only just do not fit stay where they are. A large job needs the room.
        while self.is_large and sum(size for _, size in self._frames) >= _write_bytes():
            with self._lock:
                latest = self._take_latest()
            self._write(latest)

    def move_to_disk(self) -> None:
        self.is_large = True
        while self._frames:
            self._write(self._take_latest())

    def parts(self, groups: Sequence[Sequence[int]]) -> Iterator[Callable[[], pl.DataFrame]]:
        """Yield a function to load each group of buckets. The spool is spent afterwards."""
        numbers = {bucket: number for number, group in enumerate(groups) for bucket in group}
        number = pl.col("bucket").replace_strict(numbers, return_dtype=pl.UInt32)
        pieces: defaultdict[int, list[pl.DataFrame]] = defaultdict(list)
        if self.is_large:
            self.move_to_disk()
        while self._frames and len(groups) == 1:
            pieces[0].append(self._frames.pop()[0])
        while self._frames:
            rows = self._frames.pop()[0].with_columns(part=number)
            for key, piece in rows.partition_by("part", as_dict=True, include_key=False).items():
                pieces[key[0]].append(piece)
        for index, group in enumerate(groups):
            extents = [extent for bucket in group for extent in self._extents[bucket]]
            yield partial(self._load, extents, pieces.pop(index, []))

    def preview(self) -> Iterator[Callable[[], pl.DataFrame]]:
        """Yield functions that load every row once, in no order, without spending the spool."""
        yield from (partial(self._load, [], [frame]) for frame, _ in self._frames)
        extents = list(chain.from_iterable(self._extents.values()))
        for group in pack({n: end - start for n, (_, start, end) in enumerate(extents)}):
            yield partial(self._load, [extents[number] for number in group], [])

    def _load(self, extents: list[_Extent], frames: list[pl.DataFrame]) -> pl.DataFrame:
        for file, start, end in extents:
            with self._lock:
                file.seek(start)
                data = file.read(end - start)
            frames.append(pl.read_ipc_stream(data))
        rows = joined(frames, self._schema)
        frames.clear()  # whoever holds the loader no longer holds the rows
        return rows

    def _take_latest(self) -> list[pl.DataFrame]:
        """Take enough for one write, but no more, since sorting them into buckets copies them."""
        frames, taken = [], 0
        while self._frames and taken < _write_bytes():
            frame, size = self._frames.pop()
            frames.append(frame)
            taken += size
        return frames

    def _write(self, frames: list[pl.DataFrame]) -> None:
        with writing_working_data():
            file = self._own_file()
            extents = list(write_buckets(frames, file)) if frames else []
            with self._lock:
                for bucket, start, end in extents:
                    self._extents[bucket].append((file, start, end))

    def _own_file(self) -> IO[bytes]:
        thread = threading.get_ident()
        if thread not in self._files:
            # It has no name, so nothing is left behind even after kill -9.
            self._files[thread] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._files[thread].close)
        return self._files[thread]
