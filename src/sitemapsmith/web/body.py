"""An answer's body: how much of it is wanted, and whether it came whole."""

import io
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from typing import IO, NamedTuple

import aiohttp
from zlib_ng import zlib_ng

ACCEPTED_CODINGS = "gzip"
_HELD_IN_MEMORY = 16 << 20
_PIECE_BYTES = 1 << 20
_GZIP_OR_ZLIB = 47


class Body(NamedTuple):
    """How much of an answer is wanted."""

    max_bytes: int
    timeouts: int = 1  # how many times --timeout the whole of it may take
    wanted: Callable[[str], bool] = lambda content_type: True
    may_cut: bool = False


NO_BODY = Body(0, wanted=lambda content_type: False)


async def receive(answer: aiohttp.ClientResponse, body: Body) -> IO[bytes] | None:
    """The body, inflated, or None if it is too large."""
    file: IO[bytes] = io.BytesIO()
    if body.max_bytes > _HELD_IN_MEMORY:
        file = tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115
    coding = answer.headers.get("Content-Encoding", "").strip().lower()
    pieces: AsyncIterator[bytes] = answer.content.iter_any()
    if coding in ("gzip", "x-gzip", "deflate", "br", "zstd"):
        pieces = _inflated(pieces)
    with ExitStack() as unless_returned:
        unless_returned.callback(file.close)
        async for piece in pieces:
            file.write(piece)
            if file.tell() > body.max_bytes:
                if body.may_cut:
                    break
                return None
        unless_returned.pop_all()
    file.seek(0)
    return file


async def _inflated(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """aiohttp would do this, but it takes gzip data that is cut off for the whole."""
    inflater = None
    async for data in pieces:
        while data:
            if inflater and inflater.eof and not data.startswith(b"\x1f"):
                return  # browsers pass over whatever follows the last member
            if inflater is None or inflater.eof:
                inflater = zlib_ng.decompressobj(wbits=_GZIP_OR_ZLIB)
            try:
                yield inflater.decompress(data, _PIECE_BYTES)
            except zlib_ng.error:  # type: ignore[misc]
                raise aiohttp.ClientPayloadError("the body is no valid gzip data") from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater and not inflater.eof:
        raise aiohttp.ClientPayloadError("the gzip body is cut off")
