"""The comment by which a build knows its own files from other people's.

It names the file, so a copy under another name is no longer ours to replace or remove.
"""

import re
from collections.abc import Collection

from sitemapsmith.model.limits import ENTRY_POINT

STAMP_VERSION = 1
DEFAULT_SECTION = "pages"
_HELD = "sitemap_held-"
_STAMP = re.compile(rb"(?:<!--|/\*) sitemapsmith 1 file=(\S+) urls=([0-9]+) ")
_CHILD_NAME = re.compile(r"(?:.*/)?sitemap-([a-z0-9-]+)(?:\.[01]+)?\.xml(?:\.gz)?")


def stamp(name: str, urls: int, kept: Collection[str] = ()) -> str:
    """`kept` names what an entry point has taken over from the generator's sitemap."""
    ending = f" kept={','.join(sorted(kept))}" if kept and is_entry_point(name) else ""
    # An XML comment cannot hold two hyphens in a row, and IDN hosts do.
    return f"sitemapsmith {STAMP_VERSION} file={name.replace('--', '-~')} urls={urls}{ending}"


def read_stamp(head: bytes) -> tuple[str, int] | None:
    """The name and the URL count in a file that starts with these (inflated) bytes."""
    found = _STAMP.search(head, 0, 1024)
    return (found[1].decode("latin-1").replace("-~", "--"), int(found[2])) if found else None


def kept_in(head: bytes) -> set[str]:
    found = re.search(rb" urls=[0-9]+ kept=([a-z,]+) ", head[:1024])
    return set(found[1].decode().split(",")) if found else set()


def child_name(section: str, prefix: str, gzip: bool) -> str:
    """`prefix` is the bits that the keys of the file's pages start with."""
    return f"sitemap-{section}{'.' if prefix else ''}{prefix}.xml{'.gz' if gzip else ''}"


def is_entry_point(name: str) -> bool:
    return name.rpartition("/")[2] == ENTRY_POINT


def held_name(child: str) -> str:
    """The name of the copy that stands in for a child while it is replaced."""
    folder, slash, name = child.rpartition("/")
    return f"{folder}{slash}{_HELD}{name.removeprefix('sitemap-')}"


def real_name(name: str) -> str:
    """Undoes `held_name`."""
    folder, slash, last = name.rpartition("/")
    return f"{folder}{slash}sitemap-{last.removeprefix(_HELD)}" if last.startswith(_HELD) else name


def section_in(name: str) -> str | None:
    found = _CHILD_NAME.fullmatch(real_name(name))
    return found[1] if found else None
