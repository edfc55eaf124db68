"""A `Page` is what goes into a build, and what comes out of a read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

from sitemapsmith.model.plain import Plain

Links = tuple[tuple[str, str], ...]  # hreflang links as they were written: code and URL
REPEAT_SEPARATOR = "#"  # among a page's alternates, a second URL for `en` has the key `en#2`


@dataclass(slots=True)
class Video(Plain):
    """Google's video extension. One of `content_loc` and `player_loc` is required."""

    thumbnail_loc: str = ""
    title: str = ""
    description: str = ""
    content_loc: str | None = None
    player_loc: str | None = None
    duration: int | str | None = None
    expiration_date: date | str | None = None
    rating: float | str | None = None
    view_count: int | str | None = None
    publication_date: date | str | None = None
    tags: Sequence[str] = ()
    family_friendly: bool | str | None = None
    restriction: str | None = None  # "allow KR JP" or "deny US"
    requires_subscription: bool | str | None = None
    uploader: str | None = None
    uploader_info: str | None = None
    platform: str | None = None  # "allow web tv" or "deny mobile"
    live: bool | str | None = None


@dataclass(slots=True)
class News(Plain):
    """Google's news extension. `name` and `language` are the publication's."""

    name: str = ""
    language: str = ""
    publication_date: date | str = ""
    title: str = ""


@dataclass(slots=True)
class Page(Plain):
    """Pages with the same `group` are translations. `file` and `line` say where it was read."""

    loc: str
    lastmod: date | str | None = None
    lang: str | None = None
    group: str | int | None = None
    section: str | None = None
    changefreq: str | None = None
    priority: float | str | None = None
    alternates: Mapping[str, str] = field(default_factory=dict)
    images: Sequence[str] = ()
    videos: Sequence[Video] = ()
    news: News | None = None
    file: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True, repr=False)
class Source:
    """A file, folder or address to read pages from, where a plain string would be a page."""

    location: str


class _ArrowFrame(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _LazyFrame(Protocol):
    def collect_schema(self) -> object: ...


class _QueryResult(Protocol):
    def partitions(self) -> object: ...


# A frame of pandas, Polars or Arrow, or a result of SQLAlchemy's.
Frame = _ArrowFrame | _LazyFrame | _QueryResult
