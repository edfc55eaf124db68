"""What reading a sitemap yields: entries, faults, and a summary as each file ends."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sitemapsmith.model.issues import Fault
from sitemapsmith.model.page import News, Video
from sitemapsmith.model.stamp import label_in
from sitemapsmith.text.secrets import hide_secrets

Links = tuple[tuple[str, str], ...]  # code and href


class Extensions(NamedTuple):
    links: Links = ()
    images: tuple[str, ...] = ()
    videos: tuple[Video, ...] = ()
    news: News | None = None


NO_EXTENSIONS = Extensions()


@dataclass
class Document:
    """One file of a sitemap. Its counts are complete when it is yielded."""

    name: str  # as shown to the user
    address: str | None = None  # where it is served, if known
    depth: int = 0
    kind: str = ""  # urlset, sitemapindex, text, rss or feed
    entries: int = 0
    bytes: int = 0
    stamped_name: str | None = None  # of a file that we wrote
    is_whole: bool = True
    extensions: frozenset[str] = frozenset()  # those that its root declares
    is_in_order: bool = True  # no tag so far came before its turn

    @property
    def is_index(self) -> bool:
        return self.kind == "sitemapindex"

    @property
    def section(self) -> str | None:
        return self.stamped_name and label_in(self.stamped_name)

    def shown(self) -> "Document":
        """A copy that holds no secret."""
        return replace(self, address=self.address and hide_secrets(self.address))


@dataclass
class Entries:
    """Some entries of one file, a column each. Lines and extensions are worked out on demand."""

    document: Document
    locs: Sequence[str]
    lastmods: Sequence[str | None]
    changefreqs: Sequence[str | None]
    priorities: Sequence[str | None]
    find_lines: Callable[[], Sequence[int]] = field(repr=False)
    # None when no entry has any. Entries with the same extensions may share one object.
    find_extensions: Callable[[], Sequence[Extensions]] | None = field(default=None, repr=False)

    @cached_property
    def lines(self) -> Sequence[int]:
        return self.find_lines()

    @cached_property
    def extensions(self) -> Sequence[Extensions]:
        return self.find_extensions() if self.find_extensions else [NO_EXTENSIONS] * len(self.locs)


Event = Entries | Fault | Document
Events = Iterator[Event]


class StopReadingError(Exception):
    """The rest of the file cannot be read. Its arguments are the rule, the message and the line."""
