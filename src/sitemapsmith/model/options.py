"""Each job's options come in small groups, so that a stage takes only those that it uses.

`sitemapsmith.api` says what each one means.
"""

import codecs
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT, PROFILES, SEARCH_ENGINES, Limits
from sitemapsmith.model.stamp import HELD
from sitemapsmith.text.messages import Message

StrPath = str | PathLike[str]
Profile = Literal["default", "naver"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Language = Literal["en", "ko"]
ReportFormat = Literal["text", "json", "junit", "github", "markdown", "html", "csv", "xlsx"]
DiffFormat = Literal["text", "json", "markdown", "csv", "xlsx"]
Acl = Literal["private", "public-read", "bucket-owner-read", "bucket-owner-full-control"]
LastmodMode = Literal["declared", "content", "git", "mtime", "none"]
# Called with a stage's name, the work done, the work in all if known, and a few words more.
Progress = Callable[[str, int, int | None, str], None]

_SINGULAR_FLAGS = ("columns", "headers", "locales", "keep_params", "drop_params", "link_sitemaps")
_FILE_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}\.xml(?:\.gz)?", re.ASCII)


def flag_of(keyword: str) -> str:
    name = keyword.removesuffix("s") if keyword in _SINGULAR_FLAGS else keyword
    return "--" + name.replace("_", "-")


@dataclass(eq=False, kw_only=True)
class LayoutOptions:
    """These say how entries are laid out in files."""

    profile: Profile = "default"
    max_urls: int | None = None
    max_bytes: int | None = None
    gzip: bool | None = None
    split_by_language: bool = False
    stylesheet: bool = False
    name: str = ENTRY_POINT
    files_url: str | None = None
    link_sitemaps: Sequence[str] = ()
    kept: set[str] = field(default_factory=set)  # for the stamp; a folder fills it in as it is read

    def __post_init__(self) -> None:
        if not _FILE_NAME.fullmatch(self.name) or self.name.startswith(HELD):
            raise UsageError(
                Message(
                    "--name is a file name of ASCII letters, digits, dots, hyphens and "
                    "underscores that ends in .xml or .xml.gz, such as sitemap_index.xml. It has "
                    "no folder."
                )
            )
        allowed = PROFILES[self.profile]
        if self.limits.urls > allowed.urls or self.limits.bytes > allowed.bytes:
            raise UsageError(
                Message(
                    "--max-urls and --max-bytes can only lower the limits, which are {urls} URLs "
                    "and {bytes} bytes.",
                    urls=allowed.urls,
                    bytes=allowed.bytes,
                )
            )

    @property
    def limits(self) -> Limits:
        profile = PROFILES[self.profile]
        gzip = profile.gzip if self.gzip is None else self.gzip
        return Limits(self.max_urls or profile.urls, self.max_bytes or profile.bytes, gzip)

    @property
    def index_limits(self) -> Limits:
        """--max-urls and --max-bytes are for urlsets: a small one must not split the index."""
        return PROFILES[self.profile]


@dataclass(eq=False, kw_only=True)
class PublishOptions:
    robots: bool = False
    allow_shrink: bool = False
    dry_run: bool = False
    strict: bool = False
    report: StrPath | None = None
    language: Language = "en"  # of the report
    cache_control: str | None = None
    acl: Acl | None = None
    only_section: str | None = None
    changes: StrPath | None = None

    def __post_init__(self) -> None:
        if self.cache_control is not None and not re.fullmatch("[!-~][ -~]*", self.cache_control):
            raise UsageError(Message("--cache-control is one line of ASCII, such as max-age=3600."))

    @property
    def files(self) -> dict[str, StrPath]:
        """These files are written besides the sitemap. They are given by their flags."""
        given = {"--report": self.report, "--changes": self.changes}
        return {flag: file for flag, file in given.items() if file is not None}

    @property
    def headers(self) -> dict[str, str]:
        """These are the headers for a bucket's objects."""
        given = {"CacheControl": self.cache_control, "ACL": self.acl}
        return {name: value for name, value in given.items() if value}


@dataclass(eq=False, kw_only=True)
class TableOptions:
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    query: str | None = None
    date_order: DateOrder | None = None
    where: Sequence[str] | Mapping[str, str] = ()
    images: bool = False
    documents: bool = False
    keeps_cells: bool = False  # all those of a sheet with a column for each language

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(
                Message("--encoding {encoding} is unknown. Try cp949.", encoding=str(self.encoding))
            ) from None


@dataclass(eq=False, kw_only=True)
class PageOptions:
    """These say how HTML pages are read, in a folder or on the web."""

    profile: Profile = "default"
    drop_html: bool = False
    ignore_canonical: bool = False
    ignore_robots: bool = False
    images: bool = False
    lastmod: LastmodMode = "declared"
    state: StrPath | None = None
    documents: bool = False
    traits: bool = False
    content: str | None = None  # a CSS selector

    @property
    def engine(self) -> str:
        """This is the robot whose view of the pages counts."""
        return SEARCH_ENGINES[self.profile]


@dataclass(eq=False, kw_only=True, repr=False)
class HttpOptions:
    headers: Sequence[str] = ()
    auth: str | None = None
    timeout: float = 30
    rate: float | None = None


@dataclass(eq=False, kw_only=True)
class CrawlOptions:
    concurrency: int = 4
    max_pages: int = 500_000
    render: bool = False
    chromium: str | None = None
    allow_partial: bool = False
    sample: int | None = None
    max_depth: int | None = None
    verify: bool = False
    render_wait: float = 10


@dataclass(eq=False, kw_only=True)
class BuildOptions:
    """`match` and `tags` read their sources as a build does, and leave the rest as it is."""

    tables: TableOptions
    pages: PageOptions
    standing: Collection[str]
    progress: Progress
    http: HttpOptions = field(default_factory=HttpOptions)
    crawl: CrawlOptions = field(default_factory=CrawlOptions)
    publish: PublishOptions = field(default_factory=PublishOptions)
    layout: LayoutOptions = field(default_factory=LayoutOptions)


@dataclass(eq=False, kw_only=True)
class CheckOptions:
    layout: LayoutOptions
    pages: PageOptions
    http: HttpOptions
    crawl: CrawlOptions
    checks_pages: bool
    keeps_pages: bool  # for a report that shows them
    baseline: StrPath | None
    children: Sequence[str]
    ignore: Sequence[str]
    strict: bool
    standing: Collection[str]
    progress: Progress


@dataclass(eq=False, kw_only=True)
class ReadOptions:
    http: HttpOptions
    children: Sequence[str]
    progress: Progress


@dataclass(eq=False, kw_only=True)
class DiffOptions:
    sources: BuildOptions  # a side that is no sitemap is read as a build reads it
    children: Sequence[str]
