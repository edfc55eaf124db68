"""`Report`, the result of a check."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from sitemapsmith.bulk.findings import FindingGroup, count_pages
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.batch import Document
from sitemapsmith.model.issues import Finding
from sitemapsmith.model.limits import Limits
from sitemapsmith.model.plain import Json, plain
from sitemapsmith.model.rules import Severity
from sitemapsmith.rules.causes import Problem


@dataclass(frozen=True, eq=False)
class Report:
    """What `check` found. `complete` is False if anything could not be read.

    With a baseline, the findings are the new ones, `known` counts the others, and `fixed` counts
    those that have gone, if this check covered enough to tell.
    """

    target: str
    site: str | None
    groups: list[FindingGroup] = field(repr=False)
    problems: list[Problem] = field(repr=False)  # the same findings, each under its cause
    known_groups: list[FindingGroup] | None = field(repr=False)
    # The baseline's findings that were not looked for. A later baseline has to keep them.
    unchecked: Pile | None = field(repr=False)
    files: list[Document] = field(repr=False)
    folder: str | None = field(repr=False)  # that the files lie in, if they are on disk
    limits: Limits = field(repr=False)
    index_limits: Limits = field(repr=False)
    inventory: Pile | None = field(repr=False)  # only where the format shows the pages
    ignored: Collection[str] = field(repr=False)
    strict: bool
    complete: bool
    fixed: int | None
    pages: int | None  # how many were looked at
    remarks: tuple[str, ...]  # what the check left out, such as all but a sample

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for group in self.groups for finding in group.first()]

    @property
    def known(self) -> int | None:
        return None if self.known_groups is None else sum(map(len, self.known_groups))

    @property
    def urls(self) -> int:
        return sum(file.entries for file in self.files if not file.is_index)

    def count(self, severity: str) -> int:
        return sum(len(group) for group in self.groups if group.severity == severity)

    @cached_property
    def affected_pages(self) -> dict[Severity, int]:
        """Each page counts once, under its most serious finding."""
        counts = dict.fromkeys(Severity, 0)
        so_far: list[FindingGroup] = []
        for severity in Severity:
            if own := [group for group in self.groups if group.severity == severity]:
                so_far += own
                counts[severity] = count_pages(so_far) - sum(counts.values())
        return counts

    def fails(self, severity: Severity) -> bool:
        return severity == Severity.ERROR or (self.strict and severity == Severity.WARNING)

    @property
    def exit_status(self) -> int:
        if not self.complete:
            return 3
        return 1 if any(self.fails(group.severity) for group in self.groups) else 0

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
            "affected_pages": plain(self.affected_pages),
            "known": self.known,
            "fixed": self.fixed,
            "rules": plain(rules),
            "remarks": plain(self.remarks),
        }

    def to_dict(self) -> dict[str, Json]:
        """Return what `check --format json` prints."""
        found = {"findings": plain(self.findings)}
        if self.known_groups is not None:
            found["known"] = plain([f for group in self.known_groups for f in group.first()])
            found["unchecked"] = list(self.unchecked.whole().to_dicts()) if self.unchecked else []
        return found | {"summary": self.summary()}
