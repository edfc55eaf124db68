"""An answer's body: how much of it is wanted, and whether it came whole."""

import io
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from typing import IO, NamedTuple

import aiohttp

from sitemapsmith.web.codings import CodingError, Decoder, decoder_for

ACCEPTED_CODINGS = "gzip"
_HELD_IN_MEMORY = 16 << 20
_MOST_CODINGS = 3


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
    pieces: AsyncIterator[bytes] = answer.content.iter_any()
    for coding in reversed(answer.headers.get("Content-Encoding", "").split(",")[:_MOST_CODINGS]):
        if decoder := decoder_for(coding):
            pieces = _decoded(pieces, decoder, coding.strip())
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


async def _decoded(
    pieces: AsyncIterator[bytes], decoder: Decoder, coding: str
) -> AsyncIterator[bytes]:
    try:
        async for data in pieces:
            for piece in decoder.decode(data):
                yield piece
    except CodingError as error:
        raise aiohttp.ClientPayloadError(str(error)) from None
    if not decoder.is_whole:
        raise aiohttp.ClientPayloadError(f"the {coding} body is cut off")
