"""These are the results that the jobs return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from shlex import quote

from sitemapsmith.model.issues import NoteGroup
from sitemapsmith.model.plain import Plain


@dataclass(frozen=True)
class SitemapFile(Plain):
    name: str  # under the output folder
    url: str
    urls: int  # for an index, of all its children
    bytes: int  # uncompressed
    lastmod: str | None
    changed: bool
    is_index: bool = False


@dataclass(frozen=True)
class LanguageCount(Plain):
    pages: int
    untranslated: int  # those that are linked to no page of another language


@dataclass(frozen=True)
class ChangeCount(Plain):
    """This counts the URLs that a build has changed, and all that now wait to be sent."""

    added: int
    removed: int
    changed: int
    unsent: int


@dataclass(frozen=True)
class Doubtful(Plain):
    """These pages seem not to belong in a sitemap, though the site does not say so."""

    derived = ("settle",)

    pattern: str  # a glob
    count: int
    example: str
    listed: bool
    reason: str

    @property
    def settle(self) -> str:
        """This is the option that decides the other way."""
        return f"{'--exclude' if self.listed else '--keep'} {quote(self.pattern)}"


class RowNoun(StrEnum):
    """People call the things that a source holds by one of these."""

    ROW = "row"
    PAGE = "page"
    ENTRY = "entry"
    ITEM = "item"  # for sources of several kinds


@dataclass(frozen=True)
class BuildResult(Plain):
    derived = ("urls",)
    for_people = ("row_noun",)

    out: str
    urls_before: int = 0  # in the sitemap that was live
    rows: int = 0
    files: Sequence[SitemapFile] = ()
    removed: Sequence[str] = ()
    submit: Sequence[str] = ()  # the addresses to give to search engines
    notes: Sequence[NoteGroup] = ()
    doubtful: Sequence[Doubtful] = ()
    hints: Sequence[str] = ()
    published: bool = False  # not after a dry run, nor after an error
    # By code; empty unless the site has locales.
    languages: Mapping[str, LanguageCount] = field(default_factory=dict)
    changes: ChangeCount | None = None
    row_noun: RowNoun = RowNoun.ROW

    @property
    def urls(self) -> int:
        return sum(file.urls for file in self.files if not file.is_index)


class MoveOutcome(StrEnum):
    """This says what became of a URL that left the sitemap. Those that need work come first."""

    BROKEN = "broken"
    TO_HOME = "to-home"
    TO_UNINDEXABLE = "to-unindexable"
    TO_UNLISTED = "to-unlisted"
    TEMPORARY = "temporary"
    STILL_LIVE = "still-live"
    NOT_CHECKED = "not-checked"
    GONE = "gone"
    MOVED = "moved"

    @property
    def is_right(self) -> bool:
        return self in (MoveOutcome.GONE, MoveOutcome.MOVED)


@dataclass(frozen=True, slots=True)
class Hop(Plain):
    url: str
    status: int | None  # None if there was no answer


@dataclass(frozen=True, slots=True)
class Move(Plain):
    url: str
    outcome: MoveOutcome
    target: str | None  # where its redirects end
    hops: list[Hop]  # each request, from the URL itself on
    reason: str | None = None


@dataclass(frozen=True)
class Tags(Plain):
    """`links` is by file, for translated pages. `outdated` files differ, or did before writing."""

    links: dict[str, dict[str, str]]
    outdated: list[str]
    notes: list[NoteGroup]
    hints: list[str]
    languages: Mapping[str, LanguageCount]


@dataclass(frozen=True)
class Submission(Plain):
    """This is one request to IndexNow. `status` is None if it was not sent, and 0 for no answer."""

    derived = ("accepted",)

    host: str
    urls: list[str]
    status: int | None = None
    message: str = "not sent"

    @property
    def accepted(self) -> bool:
        return self.status in (200, 202)


@dataclass(frozen=True)
class MatchRow(Plain):
    """A row is one page in all its languages."""

    pages: dict[str, str]  # each code, and its URL
    basis: str | None  # sheet, declared, pattern, switcher or content; None for a lone page
    confidence: float | None
    evidence: str
    untranslated: list[str]  # the codes of the copies whose text is not translated
    doubtful: list[str]
    memory: list[str]
    other_cells: dict[str, str]  # a person's own columns in an earlier sheet


@dataclass(frozen=True)
class Matches(Plain):
    """`locales` has the patterns that were found, where the site was given none."""

    rows: list[MatchRow]
    languages: Mapping[str, LanguageCount]  # in the order of the sheet's columns
    locales: dict[str, list[str]]
    notes: list[NoteGroup]
    hints: list[str]
