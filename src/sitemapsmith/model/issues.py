"""An issue is a broken rule. A build shows it as a note, and a check as a finding."""

from dataclasses import dataclass
from typing import NamedTuple

from sitemapsmith.model.plain import Plain
from sitemapsmith.model.rules import Action, Rule, Severity
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import hide_secrets


class Issue(NamedTuple):
    """Whoever judges a lone value leaves the issue's place for the caller to fill in."""

    rule: Rule
    message: Message
    file: str = ""
    line: int | None = None
    url: str | None = None
    value: str | None = None  # the text at fault, if not the URL; the message completes "It is"
    result: str | None = None  # what a build writes in its place
    page: str | None = None  # where it is found, if that is not the page at `url`
    target: str | None = None  # the other page or the file that it is about

    def at(self, file: str, line: int | None = None, url: str | None = None) -> "Issue":
        return self._replace(file=file, line=line, url=url)

    def as_finding(self) -> "Finding":
        message, url = hide_secrets(str(self.message)), self.url and hide_secrets(self.url)
        severity = self.rule.severity or Severity.ADVICE
        return Finding(self.rule.name, severity, message, self.file, self.line, url)


@dataclass(frozen=True, slots=True)
class Note(Plain):
    """A note says what a build did about an issue."""

    rule: str
    action: Action
    message: str
    file: str
    line: int | None = None
    input: str | None = None
    result: str | None = None


@dataclass(frozen=True, slots=True)
class NoteGroup(Plain):
    """A group says how often a rule led to an action, and has the first row where it did."""

    count: int
    example: Note


@dataclass(frozen=True, slots=True)
class Finding(Plain):
    """A finding is an issue as `check` and `read` report it.

    `url` is the address at fault, as it was written, and `page` is the page that has the fault.
    If it follows from another finding, `cause` is that one's rule, and `cause_url` its URL.
    """

    rule: str
    severity: Severity
    message: str
    file: str
    line: int | None = None
    url: str | None = None
    page: str | None = None
    cause: str | None = None
    cause_url: str | None = None
