"""Naming sitemaps in robots.txt."""

import re
from collections.abc import Iterable


def with_sitemap_lines(robots: bytes, addresses: Iterable[str]) -> bytes:
    """The file with a line for each address that it lacks, and every other byte kept."""
    named = re.findall(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", robots)
    newline = b"\r\n" if b"\r\n" in robots else b"\n"
    for address in map(str.encode, addresses):
        if address not in named:
            if robots and not robots.endswith((b"\n", b"\r")):
                robots += newline
            robots += b"Sitemap: " + address + newline
    return robots
