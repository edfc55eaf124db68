"""What a build did."""

from collections.abc import Sequence
from dataclasses import dataclass

from sitemapsmith.model.issues import NoteGroup


@dataclass(frozen=True)
class SitemapFile:
    name: str  # under the output folder
    url: str
    urls: int  # for an index, of all its children
    bytes: int  # uncompressed
    lastmod: str | None
    changed: bool
    is_index: bool = False


@dataclass(frozen=True)
class BuildResult:
    out: str
    urls_before: int  # in the sitemap that was live
    rows: int
    files: Sequence[SitemapFile]
    removed: Sequence[str]
    submit: Sequence[str]  # the addresses to give to search engines
    notes: Sequence[NoteGroup]
    hints: Sequence[str]
    published: bool  # False after a dry run

    @property
    def urls(self) -> int:
        return sum(file.urls for file in self.files if not file.is_index)
