"""This module says what a rule is. Each is defined in the module that finds where it is broken."""

from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

from sitemapsmith.model.examples import entry

DEFINED: dict[str, "Rule"] = {}  # by name, so far as their modules have been loaded


class Subject(StrEnum):
    FILE = "file"
    INDEX = "index"
    URL = "url"
    VALUES = "values"
    HREFLANG = "hreflang"
    PAGE = "page"
    BUILD = "build"


class Severity(StrEnum):
    """This says how much a finding of `check` matters. The most serious comes first."""

    ERROR = "error"
    WARNING = "warning"
    ADVICE = "advice"


class Action(StrEnum):
    """This says what a build did. The most serious comes first."""

    LEFT_OUT = "left out"  # the row is faulty
    WARNING = "warning"  # the page is listed, but a value was dropped or is doubtful
    HELD_BACK = "held back"  # it seems to be no page worth listing, and nobody has said
    DOUBTFUL = "doubtful"  # the same, but it is listed
    SKIPPED = "skipped"  # the user or the page asked for it
    CHANGED = "changed"
    KEPT = "kept"

    @property
    def is_fault(self) -> bool:
        return self in (Action.LEFT_OUT, Action.WARNING, Action.HELD_BACK)

    @property
    def is_doubt(self) -> bool:
        return self in (Action.HELD_BACK, Action.DOUBTFUL)


@dataclass(frozen=True)
class Rule:
    """This is a rule, or one case of it: a copy that has the same name, but weighs otherwise."""

    name: str
    subject: Subject
    severity: Severity | None  # None: `check` does not report it
    action: Action | None  # None: `build` does not
    _: KW_ONLY
    # These three are for anyone, so the title and the remedy name no option.
    title: str = field(compare=False, repr=False)
    reason: str = field(compare=False, repr=False)
    remedy: str = field(compare=False, repr=False)
    tip: str = field(default="", compare=False, repr=False)  # for those who run the command
    bad: str = field(compare=False, repr=False)  # see `examples`
    good: str = field(default=entry("/a"), compare=False, repr=False)
    is_unread: bool = False  # something could not be looked at, so a result is incomplete

    def __post_init__(self) -> None:
        DEFINED.setdefault(self.name, self)

    def __hash__(self) -> int:
        return hash(self.name)

    def with_action(self, action: Action | None) -> "Rule":
        return _case(self, action=action)

    def with_severity(self, severity: Severity | None) -> "Rule":
        return _case(self, severity=severity)

    @property
    def mended(self) -> "Rule":
        return self.with_action(Action.CHANGED)

    @property
    def mild(self) -> "Rule":
        """Return this rule as a warning, for a case that search engines accept."""
        return self.with_severity(Severity.WARNING)

    @property
    def unread(self) -> "Rule":
        return _case(self, is_unread=True)


@cache  # a case may be asked for once for each of a million links
def _case(rule: Rule, **changes: Any) -> Rule:
    return replace(rule, **changes)
