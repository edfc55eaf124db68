"""A stamp is the comment by which a build knows its own files from other people's.

It names the file, so a copy under another name is no longer ours to replace or remove.
"""

import re
from typing import NamedTuple

from sitemapsmith.model.limits import ENTRY_POINT, STYLESHEET
from sitemapsmith.model.sections import DEFAULT_SECTION, plain_word

STAMP_VERSION = 1
HELD = "sitemap_held-"
STAMP_BYTES = 1024  # a file's stamp lies within these
_STAMP = re.compile(rb"(?:<!--|/\*) sitemapsmith 1 file=(\S+) urls=([0-9]+) ((?:[a-z]+=\S+ )*)")
_CHILD_ENDING = r"(?:\.[01]+)?\.xml(?:\.gz)?"
_CHILD_NAME = re.compile(f"(?:.*/)?sitemap-([a-z0-9-]+){_CHILD_ENDING}")
_INDEX_NAME = re.compile(r"^(.*?)(\.xml(?:\.gz)?)$")


class Stamp(NamedTuple):
    name: str  # under the output folder
    urls: int
    is_entry_point: bool = False
    # What an entry point has taken over from the generator's sitemap.
    kept: frozenset[str] = frozenset()
    # The key of its section, where its name is not just that: it may add news or a language.
    part_of: str | None = None
    links: int = 0  # how many of an index's last entries are other systems' sitemaps
    has_files_url: bool = False  # the index's children are not served beside it

    @property
    def section(self) -> str | None:
        """This is the section as the file's name has it."""
        return None if self.is_entry_point else section_in(self.name)

    @property
    def section_key(self) -> str:
        """This is the key of the section that the file belongs to."""
        return self.part_of or self.section or DEFAULT_SECTION

    def as_key(self, word: str | None) -> str | None:
        """Return the key of the file's section, if this is its word with nothing added."""
        whole = self.part_of
        return whole if whole and word == plain_word(whole) else word

    def __str__(self) -> str:
        has_usual_name = self.name.rpartition("/")[2] == ENTRY_POINT
        further = {
            "kept": ",".join(sorted(self.kept)),
            "role": "entry" if self.is_entry_point and not has_usual_name else None,
            "of": self.part_of,
            "links": self.links,
            "files": "elsewhere" if self.has_files_url else None,
        }
        ending = "".join(f" {key}={value}" for key, value in further.items() if value)
        # An XML comment cannot hold two hyphens in a row, and IDN hosts do.
        name = self.name.replace("--", "-~")
        return f"sitemapsmith {STAMP_VERSION} file={name} urls={self.urls}{ending}"


def read_stamp(head: bytes) -> Stamp | None:
    """Return the stamp of a file that starts with these (inflated) bytes."""
    found = _STAMP.search(head, 0, STAMP_BYTES)
    if not found:
        return None
    name = found[1].decode("latin-1").replace("-~", "--")
    further = dict(pair.split("=", 1) for pair in found[3].decode("latin-1").split())
    return Stamp(
        name,
        int(found[2]),
        is_entry_point=further.get("role") == "entry" or name.rpartition("/")[2] == ENTRY_POINT,
        kept=frozenset(filter(None, further.get("kept", "").split(","))),
        part_of=further.get("of"),
        links=int(links) if re.fullmatch("[0-9]+", links := further.get("links", "")) else 0,
        has_files_url="files" in further,
    )


def child_name(section: str, prefix: str, gzip: bool) -> str:
    """`prefix` is the bits that the keys of the file's pages start with."""
    return f"sitemap-{section}{'.' if prefix else ''}{prefix}.xml{'.gz' if gzip else ''}"


def index_name(entry_point: str, number: int) -> str:
    """The first index is the entry point. Any others stand beside it."""
    if number == 1:
        return entry_point
    return _INDEX_NAME.sub(rf"\1_{number}\2", entry_point, count=1)


def names_pattern(entry_point: str) -> str:
    """Return a regular expression for any file's name that goes with this entry point."""
    indexes = "(?:_[0-9]+)?".join(map(re.escape, _INDEX_NAME.split(entry_point)[1:3]))
    return f"{indexes}|{re.escape(STYLESHEET)}|(?:sitemap-|{HELD})[a-z0-9-]+{_CHILD_ENDING}"


def held_name(child: str) -> str:
    """Name the copy that is served for a child while the child is replaced."""
    folder, slash, name = child.rpartition("/")
    return f"{folder}{slash}{HELD}{name.removeprefix('sitemap-')}"


def real_name(name: str) -> str:
    """Undoes `held_name`."""
    folder, slash, last = name.rpartition("/")
    return f"{folder}{slash}sitemap-{last.removeprefix(HELD)}" if last.startswith(HELD) else name


def section_in(name: str) -> str | None:
    found = _CHILD_NAME.fullmatch(real_name(name))
    return found[1] if found else None


def prefix_in(name: str) -> str:
    """Return the prefix that `child_name` took. A section that has only one file has none."""
    found = re.search(r"\.([01]+)\.xml(?:\.gz)?$", name) if section_in(name) else None
    return found[1] if found else ""
