"""Data that is not needed for now: in memory while it is little, then in a temporary file."""

from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple
from weakref import finalize

from sitemapsmith.model.working_data import writing_working_data

HELD_IN_MEMORY = 8 << 20


class Shelf:
    """Its file lasts for as long as anything on it can be asked for."""

    def __init__(self) -> None:
        self.file: IO[bytes] = SpooledTemporaryFile(HELD_IN_MEMORY)  # noqa: SIM115
        finalize(self, _discard, self.file)
        self._end = 0

    def put(self, data: bytes) -> "Shelved":
        with writing_working_data():
            self.file.seek(self._end)
            self.file.write(data)
            self.file.flush()
        self._end += len(data)
        return Shelved(self, self._end - len(data), len(data))


class Shelved(NamedTuple):
    shelf: Shelf
    start: int
    length: int

    def read(self) -> bytes:
        self.shelf.file.seek(self.start)
        return self.shelf.file.read(self.length)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries the failed write again
        file.close()
