"""A check's report."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from sitemapsmith.bulk.log import FindingGroup
from sitemapsmith.model.batch import Document
from sitemapsmith.model.issues import Finding
from sitemapsmith.model.limits import Limits
from sitemapsmith.model.plain import Json, plain
from sitemapsmith.model.rules import Severity


@dataclass(frozen=True)
class Report:
    """What `check` found. `complete` is False if anything could not be read."""

    target: str
    site: str | None
    groups: list[FindingGroup] = field(repr=False)
    files: list[Document] = field(repr=False)
    limits: Limits = field(repr=False)
    index_limits: Limits = field(repr=False)
    strict: bool
    complete: bool
    # How many links from one language to another have no return link.
    missing_returns: Counter[tuple[str, str]] = field(repr=False)
    languages: list[str] = field(repr=False)
    pages: int | None = None  # how many were looked at
    remarks: tuple[str, ...] = ()  # what the check left out, such as all but a sample

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for group in self.groups for finding in group.first()]

    @property
    def urls(self) -> int:
        return sum(file.entries for file in self.files if not file.is_index)

    def count(self, severity: str) -> int:
        return sum(len(group) for group in self.groups if group.severity == severity)

    def fails(self, severity: Severity) -> bool:
        return severity == Severity.ERROR or (self.strict and severity == Severity.WARNING)

    @property
    def exit_status(self) -> int:
        return int(any(self.fails(group.severity) for group in self.groups)) if self.complete else 3

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def summary(self) -> dict[str, Json]:
        rules: Counter[str] = Counter()
        for group in self.groups:
            rules[group.rule.name] += len(group)
        return {
            "target": self.target,
            "site": self.site,
            "ok": self.ok,
            "complete": self.complete,
            "files": len(self.files),
            "urls": self.urls,
            "pages": self.pages,
            "errors": self.count(Severity.ERROR),
            "warnings": self.count(Severity.WARNING),
            "advice": self.count(Severity.ADVICE),
            "rules": plain(rules),
            "remarks": plain(self.remarks),
        }

    def to_dict(self) -> dict[str, Json]:
        """What `check --format json` prints."""
        return {"findings": plain(self.findings), "summary": self.summary()}
