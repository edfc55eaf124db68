"""This module gives the entries of a urlset of ours, each as the one line that we write for it.

The lines are not parsed or checked. That lets --changes compare two files as text, and lets the
guard and --only-section cut out just the URLs, which the full reader does more slowly.
"""

import io
import re
from collections.abc import Iterator
from typing import IO

import polars as pl
from zlib_ng import gzip_ng, zlib_ng

from sitemapsmith.xml.packing import is_packed, unpacked

_PIECE_BYTES, _HEAD_BYTES = 4 << 20, 4096
_START, _END = "<url><loc>", b"</urlset>"
_AS_WE_WRITE = re.compile(rb'">\r?\n<url><loc>[^\s<]')
_NAMESPACES = re.compile(rb"^<url [^>]*>")
# This gives a `line`'s URL, still escaped.
LOC_IN_LINE = pl.col("line").str.slice(
    len(_START), pl.col("line").str.find("</loc>", literal=True) - len(_START)
)


class DamagedFileError(Exception):
    pass


def entry_lines(data: bytes, must_be_whole: bool = False) -> Iterator[pl.DataFrame]:
    """Yield the lines a few megabytes at a time, up to any damage."""
    yield pl.DataFrame(schema={"line": pl.String})
    file: IO[bytes] = io.BytesIO(data)
    if is_packed(data):
        file = gzip_ng.open(file)  # type: ignore[no-untyped-call]
    is_as_written = _AS_WE_WRITE.search(unpacked(data, _HEAD_BYTES))
    try:
        for piece in _as_written(file) if is_as_written else _as_parsed(file):
            yield pl.read_lines(piece).filter(pl.col("line").str.starts_with(_START))
    except (OSError, EOFError, SyntaxError, zlib_ng.error, pl.exceptions.PolarsError):  # type: ignore[misc]
        if must_be_whole:
            raise DamagedFileError from None


def _as_written(file: IO[bytes]) -> Iterator[bytes]:
    ending = b""
    while piece := file.read(_PIECE_BYTES):
        yield (piece := piece + file.readline())
        ending = ending[-_HEAD_BYTES:] + piece[-_HEAD_BYTES:]
    if _END not in ending:
        raise EOFError


def _as_parsed(file: IO[bytes]) -> Iterator[bytes]:
    """Write the lines again, for a file that a deployment has minified or indented."""
    from lxml import etree  # most builds need no XML parser

    lines = bytearray()
    for _, entry in etree.iterparse(file, tag="{*}url", resolve_entities=False):
        for element in entry.iter():
            element.text, element.tail = (element.text or "").strip() or None, None
        line = etree.tostring(entry, encoding="utf-8").replace(b"\n", b"&#10;")
        lines += _NAMESPACES.sub(b"<url>", line).replace(b"'", b"&apos;") + b"\n"
        entry.getparent().remove(entry)
        if len(lines) > _PIECE_BYTES:
            yield bytes(lines)
            lines.clear()
    yield bytes(lines) + b"\n"
