"""Naming sitemaps in robots.txt."""

import gzip
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

from sitemapsmith.model.errors import UsageError


def inflated_robots(data: bytes) -> bytes:
    """A bucket may hold the file compressed, to be served with Content-Encoding: gzip."""
    with suppress(OSError, EOFError, zlib.error):
        return gzip.decompress(data)
    return data


def with_sitemap_lines(stored: bytes, addresses: Sequence[str], where: str) -> bytes:
    """The file with a line for each address that it lacks, and every other byte kept."""
    before = robots = inflated_robots(stored)
    if re.search(rb"[\x00-\x08]", robots):
        raise UsageError(
            f"{where} is not plain text, so --robots would damage it. Nothing was published. "
            f"Add this line to it yourself: Sitemap: {addresses[0]}"
        )
    named = re.findall(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", robots)
    newline = b"\r\n" if b"\r\n" in robots else b"\n"
    for address in map(str.encode, addresses):
        if address not in named:
            if robots and not robots.endswith((b"\n", b"\r")):
                robots += newline
            robots += b"Sitemap: " + address + newline
    if robots == before:
        return stored
    return robots if before == stored else gzip.compress(robots, mtime=0)
