"""Every source hands its pages on in batches, which have a column for each field."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Links
from sitemapsmith.model.records import Observation
from sitemapsmith.model.sections import DEFAULT_SECTION
from sitemapsmith.model.stamp import Stamp
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import hide_secrets

if TYPE_CHECKING:
    from polars import Series

BATCH_ROWS = 60_000
ROW_BYTES = 160  # a row that is larger than this counts as several in a batch
# A function gives a column that costs time to work out, and that not every job looks at.
Column: TypeAlias = "Sequence[object] | Series | Callable[[], Sequence[object] | Series]"


@dataclass
class Document:
    """A document is one file of a sitemap. Its counts are complete when it is yielded."""

    name: str  # as shown to the user
    address: str | None = None  # where it is served, if known
    depth: int = 0
    kind: str = ""  # urlset, sitemapindex, text, rss or feed
    entries: int = 0
    bytes: int = 0
    last_line: int = 1  # of the text that has been read
    entry_lines: int = 0  # how many lines its entries take
    stamp: Stamp | None = None  # of a file that we wrote
    is_whole: bool = True
    extensions: frozenset[str] = frozenset()  # those that its root declares
    is_in_order: bool = True  # no tag so far came before its turn

    @property
    def is_index(self) -> bool:
        return self.kind == "sitemapindex"

    @property
    def section(self) -> str | None:
        """This is the section in the file's name, less the word for news, which a build adds."""
        if not self.stamp or self.is_index:
            return None
        section, whole = self.stamp.section, self.stamp.part_of
        if section is None or whole is None:
            return section
        word = DEFAULT_SECTION if section == "news" else section.removesuffix("-news")
        return word if self.stamp.as_key(word) == whole else section

    @property
    def section_key(self) -> str | None:
        """This is the same section, by the key that a build knows it by."""
        return self.stamp.as_key(self.section) if self.stamp else None

    def shown(self) -> "Document":
        """Return a copy that holds no secret."""
        return replace(self, address=self.address and hide_secrets(self.address))


class Alias(NamedTuple):
    """An alias names the page that a URL stands for, if a folder or a crawl has it elsewhere."""

    url: str
    issue: Issue | None = None
    spares_default: bool = False  # an x-default link may name the URL as it is


# Takes a clean URL, and whether it is that of an hreflang link.
AliasOf = Callable[[str, bool], Alias | None]


class Coverage(Enum):
    """This says how much of a sitemap was read."""

    WHOLE = auto()
    LONE_FILE = auto()  # which may have siblings
    PARTIAL = auto()


@dataclass
class Batch:
    """A batch has some rows of one source, as they were written, and any remarks on the source.

    `columns` has some of the fields of `Page`, with `loc` among them. `alternates` holds
    `Links`, and a video may be a dict of its fields. A source that has seen the pages themselves
    adds `seen`, with an `Observation` of each. Further columns, named `KIND:NAME`, last only until
    `sources.selection` has used them.
    """

    file: str
    columns: dict[str, Column] = field(default_factory=dict)
    issues: list[Issue] = field(default_factory=list)
    hints: list[Message] = field(default_factory=list)  # advice for the summary
    documents: Sequence[Document] = ()  # the files of a sitemap that the rows lie in
    coverage: Coverage | None = None  # given with the last batch of a sitemap
    characters: int = 0  # of the XML that the rows were read from
    is_plain: bool = False  # no URL has a control character of ASCII
    date_column: str = "lastmod"
    has_every_page: bool = False  # so an alternate that is no row does not exist
    alias_of: AliasOf | None = None
    rows_left_out: int = 0  # those that only `issues` tell of
    is_carried: bool = False  # live pages of another section, which no glob of this build concerns
    is_counted: bool = True  # False where its rows only say more of another batch's
    matched_globs: Collection[str] = ()  # those that kept a crawl from following a link
    patterns: Mapping[str, str] = field(default_factory=dict)  # for its doubtful pages, by URL
    languages: Sequence[str] = ()  # of a sheet that has a column for each
    skipped: Issue | None = None  # what each of the rows gets in place of an entry

    @property
    def rows(self) -> int:
        return len(self.locs) if self.columns else 0

    @property
    def locs(self) -> Sequence[str]:
        return cast(Sequence[str], self.columns["loc"])

    @property
    def lines(self) -> Sequence[int]:
        return cast(Sequence[int], self.values("line"))

    @property
    def link_sets(self) -> Sequence[Links | None]:
        return cast(Sequence[Links | None], self.values("alternates"))

    @property
    def observations(self) -> Sequence[Observation]:
        return cast(Sequence[Observation], self.columns["seen"])

    @property
    def wholes(self) -> dict[str, str]:
        """Map each section that was read from a file's name to the one that it is a part of."""
        stamps = (document.stamp for document in self.documents if document.stamp)
        pairs = ((stamp.as_key(stamp.section), stamp.part_of) for stamp in stamps)
        return {section: whole for section, whole in pairs if section and whole}

    def values(self, name: str) -> Sequence[object]:
        """Return a field's values, which are all None if the source does not have it."""
        column = self.columns[name] if name in self.columns else [None] * self.rows
        if callable(column):
            column = self.columns[name] = column()
        return cast(Sequence[object], column)


# What reading a sitemap yields: entries, issues, and each file once it has ended.
Event = Batch | Issue | Document
Events = Iterator[Event]
