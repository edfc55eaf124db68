"""What a build says about a row, and what a check says about a sitemap."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sitemapsmith.model.plain import Plain
from sitemapsmith.text.secrets import hide_secrets


class Action(StrEnum):
    """What a build did, most serious first."""

    LEFT_OUT = "left out"  # the row is faulty
    WARNING = "warning"  # the page is listed, but a value was dropped or is doubtful
    SKIPPED = "skipped"  # the user or the page asked for it
    CHANGED = "changed"
    KEPT = "kept"

    @property
    def is_fault(self) -> bool:
        return self in (Action.LEFT_OUT, Action.WARNING)


class Remark(NamedTuple):
    """One thing that can be said of many rows."""

    rule: str
    action: Action
    message: str


@dataclass(frozen=True, slots=True)
class Note(Plain):
    """A remark about one row."""

    rule: str
    action: Action
    message: str
    file: str
    line: int | None = None
    input: str | None = None
    result: str | None = None


@dataclass(frozen=True, slots=True)
class NoteGroup(Plain):
    """How often a rule led to an action, and the first row where it did."""

    count: int
    example: Note


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    ADVICE = "advice"


class Fault(NamedTuple):
    """A broken rule at one place. The rule catalogue gives it a severity."""

    rule: str
    message: str
    file: str
    line: int | None = None
    url: str | None = None
    mild: bool = False  # engines accept this case, so it is a warning at most
    unread: bool = False  # something was lost or could not be looked at

    def shown(self) -> "Fault":
        """A copy that holds no secret."""
        url = self.url and hide_secrets(self.url)
        return self._replace(message=hide_secrets(self.message), url=url)


@dataclass(frozen=True, slots=True)
class Finding(Plain):
    rule: str
    severity: Severity
    message: str
    file: str
    line: int | None = None
    url: str | None = None
