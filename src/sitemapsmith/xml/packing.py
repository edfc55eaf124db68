"""This module packs a file's bytes as they are stored: compressed if its name ends in .gz."""

from collections.abc import Iterable
from contextlib import suppress

from zlib_ng import zlib_ng

_GZIP_LEVEL, _GZIP_FORMAT = 2, 31
_GZIP_LEVEL_FOR_LINKS = 3  # they repeat so much that it takes a fifth off the size


def packed(name: str, pieces: Iterable[bytes], has_links: bool = False) -> bytes:
    if not name.endswith(".gz"):
        return b"".join(pieces)
    packer = zlib_ng.compressobj(
        _GZIP_LEVEL_FOR_LINKS if has_links else _GZIP_LEVEL, wbits=_GZIP_FORMAT
    )
    data = b"".join([*map(packer.compress, pieces), packer.flush()])
    return data[:9] + b"\xff" + data[10:]  # byte 9 would name the operating system


def is_packed(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b")


def unpacked(data: bytes, most: int) -> bytes:
    """Return up to `most` bytes, also of a file's mere start. A damaged file gives none."""
    if not is_packed(data):
        return data[:most]
    with suppress(zlib_ng.error):  # type: ignore[arg-type]
        return zlib_ng.decompressobj(wbits=_GZIP_FORMAT).decompress(data, most)
    return b""


def unpacked_size(name: str, data: bytes) -> int:
    return int.from_bytes(data[-4:], "little") if name.endswith(".gz") else len(data)
