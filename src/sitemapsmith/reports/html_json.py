"""JSON that is too large to hold, compressed and in base64 for an HTML report."""

import base64
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from tempfile import SpooledTemporaryFile

import orjson
from zlib_ng import zlib_ng

from sitemapsmith.model.working_data import writing_working_data

HELD_BYTES = 1 << 20
_HELD_ITEMS = 2000


class LongList:
    """A list that is written as it grows, to a temporary file once it is large."""

    def __init__(self) -> None:
        self._waiting: list[int | str] = []
        self._file = SpooledTemporaryFile(HELD_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def extend(self, items: Iterable[int | str]) -> None:
        self._waiting += items
        if len(self._waiting) >= _HELD_ITEMS:
            self._write()

    def _write(self) -> None:
        if self._waiting:
            comma = b"," if self._file.tell() else b""
            with writing_working_data():
                self._file.write(comma + orjson.dumps(self._waiting)[1:-1])
                self._file.flush()
            self._waiting.clear()

    def json(self) -> Iterator[bytes]:
        self._write()
        self._file.seek(0)
        yield b"["
        yield from iter(partial(self._file.read, HELD_BYTES), b"")
        yield b"]"


def packed_json(value: object) -> Iterator[str]:
    """A `LongList` may stand in any of its dicts."""
    compressor, rest = zlib_ng.compressobj(7), b""
    for piece in _json(value):
        rest += compressor.compress(piece)
        whole = len(rest) - len(rest) % 3  # base64 pads anything else
        yield base64.b64encode(rest[:whole]).decode()
        rest = rest[whole:]
    yield base64.b64encode(rest + compressor.flush()).decode()


def _json(value: object) -> Iterator[bytes]:
    if isinstance(value, LongList):
        yield from value.json()
    elif isinstance(value, dict):
        yield b"{"
        for number, (key, item) in enumerate(value.items()):
            yield (b"," if number else b"") + orjson.dumps(key) + b":"
            yield from _json(item)
        yield b"}"
    else:
        yield orjson.dumps(value)
