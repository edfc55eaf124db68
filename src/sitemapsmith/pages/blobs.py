"""Putting aside what a job has read of its pages, until it is needed again.

A blob is a run of bytes. Blobs lie in memory while they are few, and then in a temporary file.
They never outlast the job, so none of this is a stored format.
"""

import pickle
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple
from weakref import finalize

from zlib_ng import zlib_ng

from sitemapsmith.model.working_data import writing_working_data

HELD_IN_MEMORY = 8 << 20


class BlobStore:
    """Holds blobs. Its file lasts for as long as any of them can be asked for."""

    def __init__(self) -> None:
        self.file: IO[bytes] = SpooledTemporaryFile(HELD_IN_MEMORY)  # noqa: SIM115
        finalize(self, _discard, self.file)
        self._end = 0

    def put(self, data: bytes) -> "Blob":
        with writing_working_data():
            self.file.seek(self._end)
            self.file.write(data)
            self.file.flush()
        self._end += len(data)
        return Blob(self, self._end - len(data), len(data))


class Blob(NamedTuple):
    store: BlobStore
    start: int
    length: int

    def read(self) -> bytes:
        self.store.file.seek(self.start)
        return self.store.file.read(self.length)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries the failed write again
        file.close()


def compressed(value: object) -> bytes:
    """Pack a value that has to wait. A site's URLs are so alike that they shrink to a tenth."""
    return zlib_ng.compress(pickle.dumps(value), 1)


def decompressed(data: bytes) -> Any:
    return pickle.loads(zlib_ng.decompress(data))
