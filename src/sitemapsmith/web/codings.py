"""The content codings of HTTP. aiohttp has decoders, but they take a cut-off body for the whole."""

import sys
from collections.abc import Iterator
from typing import Any, Protocol

from zlib_ng import zlib_ng

from sitemapsmith.text.messages import Message

# The endings under which a server keeps a compressed copy beside a file.
CODINGS_BY_ENDING = {".gz": "gzip", ".br": "br", ".zst": "zstd"}
_PIECE_BYTES = 1 << 20  # no more is made at a time, however well the data was compressed
_GZIP, _GZIP_OR_ZLIB, _RAW = 31, 47, -15


class CodingError(ValueError):
    pass


class Decoder(Protocol):
    def decode(self, data: bytes) -> Iterator[bytes]: ...

    @property
    def is_whole(self) -> bool:
        """Tell whether the data so far ends as it should. An empty body does."""


def decoder_for(coding: str) -> Decoder | None:
    """Return None for a name that is no coding, as some servers put a charset there."""
    name = coding.strip().lower()
    if name in ("gzip", "x-gzip", "deflate"):
        return _Inflater(may_be_raw=name == "deflate")
    return _BrotliDecoder() if name == "br" else _ZstdDecoder() if name == "zstd" else None


def decoded(data: bytes, coding: str, most: int) -> bytes:
    """Return the whole, or a little over its first `most` bytes."""
    if (decoder := decoder_for(coding)) is None:
        return data
    found = bytearray()
    for piece in decoder.decode(data):
        found += piece
        if len(found) > most:
            return bytes(found)
    if not decoder.is_whole:
        raise CodingError(Message("the {coding} data is cut off", coding=coding))
    return bytes(found)


def encoded(data: bytes, coding: str) -> bytes:
    """Compress the data in one of `CODINGS_BY_ENDING`."""
    if coding == "gzip":
        return zlib_ng.compress(data, 9, wbits=_GZIP)
    return bytes((_brotli() if coding == "br" else _zstd()).compress(data))


class _Inflater:
    def __init__(self, may_be_raw: bool) -> None:
        self._may_be_raw, self._has_ended = may_be_raw, False
        self._inflater: Any = None

    def decode(self, data: bytes) -> Iterator[bytes]:
        while data and not self._has_ended:
            if self._inflater is None:
                # Servers send "deflate" both with zlib's header and without it.
                has_header = not self._may_be_raw or data[0] == 0x1F or data[0] & 0x0F == 8
                self._inflater = zlib_ng.decompressobj(wbits=_GZIP_OR_ZLIB if has_header else _RAW)
            elif self._inflater.eof:
                # Browsers pass over whatever follows the last member.
                self._has_ended = not data.startswith(b"\x1f")
                self._inflater = None
                continue
            try:
                yield self._inflater.decompress(data, _PIECE_BYTES)
                data = self._inflater.unconsumed_tail
                if not (data or self._inflater.eof):
                    yield self._inflater.decompress(b"", _PIECE_BYTES)  # raw data has no trailer
            except zlib_ng.error:  # type: ignore[misc]
                raise CodingError(Message("the body is no valid gzip data")) from None
            if self._inflater.eof:
                data = self._inflater.unused_data

    @property
    def is_whole(self) -> bool:
        return self._inflater is None or self._inflater.eof


class _BrotliDecoder:
    def __init__(self) -> None:
        self._decoder, self._is_empty = _brotli().Decompressor(), True

    def decode(self, data: bytes) -> Iterator[bytes]:
        self._is_empty &= not data
        try:
            while piece := self._decoder.process(data, output_buffer_limit=_PIECE_BYTES):
                yield piece
                data = b""
        except _brotli().error:
            raise CodingError(Message("the body is no valid Brotli data")) from None

    @property
    def is_whole(self) -> bool:
        return self._is_empty or bool(self._decoder.is_finished())


class _ZstdDecoder:
    def __init__(self) -> None:
        self._frame: Any = None

    def decode(self, data: bytes) -> Iterator[bytes]:
        while data or (self._frame and not self._frame.needs_input):
            self._frame = self._frame or _zstd().ZstdDecompressor()
            try:
                yield self._frame.decompress(data, _PIECE_BYTES)
            except _zstd().ZstdError:
                raise CodingError(Message("the body is no valid Zstandard data")) from None
            data = self._frame.unused_data
            if self._frame.eof:
                self._frame = None

    @property
    def is_whole(self) -> bool:
        return self._frame is None


def _brotli() -> Any:
    import brotli  # few jobs need it

    return brotli


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
