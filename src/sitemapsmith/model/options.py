"""Every option of a job, once. The command line, the settings and the docs are made from this."""

import codecs
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, Self

from sitemapsmith.clean.dates import DATE_ORDERS
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.limits import PROFILES, SEARCH_ENGINES, Limits

StrPath = str | PathLike[str]
# Called with a stage's name, the work done, the work in all if known, and a few words more.
Progress = Callable[[str, int, int | None, str], None]

_WEB = "build check read diff notify"
_PAGES = "build check tags"


def _option(default: Any, commands: str, value: Any, text: str, flag: str | None = None) -> Any:
    """`value` is a type, the choices, or the placeholder for a text value."""
    metadata = {"commands": commands.split(), "value": value, "help": text, "flag": flag}
    return field(default_factory=lambda: default, metadata=metadata)


def _no_progress(stage: str, done: int, total: int | None, detail: str) -> None:
    pass


@dataclass(frozen=True, kw_only=True, repr=False)
class Options:
    # fmt: off
    out: StrPath | None = _option(None, "build", "DIR",
        "The folder or s3://bucket/prefix to publish to. Default: a folder source itself, "
        "else public.")
    profile: str = _option("default", _PAGES, tuple(PROFILES),
        "Whose limits and robot count. naver: 49,999 URLs a file, under 10 MB, no gzip, and "
        "Yeti in place of Googlebot.")
    max_urls: int | None = _option(None, "build check", int, "Lower the limit of URLs a file.")
    max_bytes: int | None = _option(None, "build check", int, "Lower the limit of bytes a file.")
    gzip: bool | None = _option(None, "build", bool,
        "Compress the files of an index. Default: yes, except for Naver.")
    split_by_language: bool = _option(False, "build", bool, "Give each language its own files.")
    robots: bool = _option(False, "build", bool, "Add the Sitemap line to robots.txt.")
    stylesheet: bool = _option(False, "build", bool, "Add CSS for reading in a browser.")
    allow_shrink: bool = _option(False, "build", bool,
        "Publish even if many of the live URLs go, or many listed pages refuse or redirect.")
    dry_run: bool = _option(False, "build notify", bool, "Say what would be done; do nothing.")
    strict: bool = _option(False, "build check", bool,
        "Exit 1 on warnings and faulty rows; build then publishes nothing.")
    report: StrPath | None = _option(None, "build", "FILE",
        "List every row that was changed or left out, as JSON Lines.")

    encoding: str | None = _option(None, "build", "NAME",
        "The encoding of text sources, such as cp949. Default: UTF-8, or UTF-16 with a BOM.")
    columns: Mapping[str, str] = _option({}, "build", "FIELD=HEADER",
        "Say which column holds a field or a language, as in loc=Link.", "column")
    sheet: str | None = _option(None, "build", "NAME",
        "The one sheet of a workbook to read. Default: each that has URLs.")
    query: str | None = _option(None, "build", "SQL",
        "The query for a database, with the same columns as a table.")
    date_order: str | None = _option(None, "build", DATE_ORDERS, "How to read 03/09/2025.")

    lastmod: str = _option("declared", "build", ("declared", "content", "git", "mtime", "none"),
        "Where the dates of a folder's or a crawl's pages come from.")
    state: StrPath | None = _option(None, "build", "FILE",
        "The state of --lastmod content. A crawl keeps its progress beside it. "
        "Default: sitemapsmith-HOST.state.")
    images: bool = _option(False, "build", bool, "List the images in each page's main content.")
    drop_html: bool = _option(False, _PAGES, bool, "The host serves about.html as /about.")
    ignore_canonical: bool = _option(False, _PAGES, bool, "Take no notice of canonical links.")

    pages: bool = _option(False, "check", bool, "Check the pages too, in the folder or live.")
    sample: int | None = _option(None, "check", int, "Fetch only this many of the listed pages.")
    children: Sequence[str] = _option((), "read check diff", "GLOB",
        "Read only the children of an index whose names match, as in *product*.")
    ignore: Sequence[str] = _option((), "check", "RULE", "Do not report a rule.")

    headers: Sequence[str] = _option((), _WEB, "'NAME: VALUE'",
        "A request header, sent only to the origin that you name.", "header")
    auth: str | None = _option(None, _WEB, "USER:PASSWORD",
        "Basic authentication for that origin. Also read from SITEMAPSMITH_AUTH.")
    timeout: float = _option(30, _WEB, float,
        "Seconds allowed for a page. A sitemap gets ten times as long.")
    concurrency: int = _option(4, "build check", int, "Requests at once.")
    rate: float | None = _option(None, "build check", float, "Most requests a second to a host.")
    max_pages: int = _option(500_000, "build check", int, "Most pages to fetch in a crawl.")
    allow_partial: bool = _option(False, "build", bool,
        "Publish a crawl that was cut short or met many failures.")
    ignore_robots: bool = _option(False, "build check", bool,
        "Take no notice of staging's robots.txt and X-Robots-Tag.")
    render: bool = _option(False, "build check", bool, "Run each page's scripts in Chromium.")
    chromium: str | None = _option(None, "build check", "PATH",
        "The browser for --render. Default: Chromium or Chrome, where it is installed.")

    key: str | None = _option(None, "notify", "KEY",
        "The site's IndexNow key. Also read from SITEMAPSMITH_KEY.")
    key_location: str | None = _option(None, "notify", "URL",
        "Where the key's file is served, if not at /KEY.txt. A path is from the site's root.")
    endpoint: str | None = _option(None, "notify", "URL",
        "The search engine's address. Default: IndexNow's own, which tells them all.")
    # fmt: on
    progress: Progress = _no_progress
    standing: frozenset[str] = frozenset()  # the options that settings give to every run

    @classmethod
    def of(cls, command: str, given: Mapping[str, Any]) -> Self:
        """The options of one command, from keyword arguments."""
        known = [
            option.name
            for option in fields(cls)
            if command in option.metadata.get("commands", [command])
        ]
        for name in given:
            if name not in known:
                raise UsageError(f"{command}() has no option '{name}'.{did_you_mean(name, known)}")
        return cls(**given)

    def __post_init__(self) -> None:
        for option in fields(self):
            value, kind = getattr(self, option.name), option.metadata.get("value")
            flag = flag_of(option.name)
            if value is None:
                continue
            if isinstance(value, str) and option.type == Sequence[str]:
                object.__setattr__(self, option.name, [value])
            if isinstance(kind, tuple) and value not in kind:
                raise UsageError(f"{flag} is one of {', '.join(kind)}, not '{value}'.")
            if kind in (int, float) and not (isinstance(value, int | float) and value > 0):
                raise UsageError(f"{flag} is a number above zero, not '{value}'.")
        allowed = PROFILES[self.profile]
        if self.limits.urls > allowed.urls or self.limits.bytes > allowed.bytes:
            raise UsageError(
                "--max-urls and --max-bytes can only lower the limits, "
                f"which are {allowed.urls:,} URLs and {allowed.bytes:,} bytes."
            )
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(f"--encoding {self.encoding} is unknown. Try cp949.") from None

    @property
    def limits(self) -> Limits:
        profile = PROFILES[self.profile]
        gzip = profile.gzip if self.gzip is None else self.gzip
        return Limits(self.max_urls or profile.urls, self.max_bytes or profile.bytes, gzip)

    @property
    def engine(self) -> str:
        """The robot whose view of the pages counts."""
        return SEARCH_ENGINES[self.profile]

    @property
    def index_limits(self) -> Limits:
        """--max-urls and --max-bytes are for urlsets: a small one must not split the index."""
        return PROFILES[self.profile]


def flag_of(name: str) -> str:
    about = Options.__dataclass_fields__[name].metadata
    return "--" + str(about.get("flag") or name).replace("_", "-")
