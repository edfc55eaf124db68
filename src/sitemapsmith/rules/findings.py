"""A check's findings, held in columns: a faulty sitemap can have millions."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from sitemapsmith.bulk.columns import masked
from sitemapsmith.model.issues import Fault, Finding, Severity
from sitemapsmith.model.limits import Limits
from sitemapsmith.rules.catalog import Rule, all_rules, rule_named
from sitemapsmith.text.secrets import MASKS
from sitemapsmith.xml.events import Document

_SCHEMA = pl.Schema({"message": pl.String, "file": pl.String, "line": pl.UInt32, "url": pl.String})
_HELD_FAULTS = 50_000


@dataclass(frozen=True)
class Group:
    """The findings of one rule at one severity."""

    rule: Rule
    severity: Severity
    _rows: pl.DataFrame

    def __len__(self) -> int:
        return self._rows.height

    def slices(self, count: int | None = None) -> Iterator[pl.DataFrame]:
        """The first rows, or all, a few thousand at a time."""
        return self._rows.slice(0, count).iter_slices(20_000)

    def first(self, count: int | None = None) -> Iterator[Finding]:
        rows = (row for part in self.slices(count) for row in part.iter_rows())
        return (Finding(self.rule.name, self.severity, *row) for row in rows)


class FindingLog:
    def __init__(self, ignored: Collection[str] = ()) -> None:
        self.is_complete = True
        self._ignored = {rule_named(name).name for name in ignored}
        self._frames: dict[tuple[str, Severity], list[pl.DataFrame]] = {}
        self._faults: list[Fault] = []

    def add(self, fault: Fault) -> None:
        # Ignoring a rule does not make the unread read, so such a finding always shows.
        self.is_complete &= not fault.unread
        if fault.unread or fault.rule not in self._ignored:
            self._faults.append(fault)
        if len(self._faults) >= _HELD_FAULTS:
            self._file_faults()

    def add_rows(
        self, rule: str, rows: pl.DataFrame, message: str | pl.Expr, *, mild: bool = False
    ) -> None:
        """`rows` has file, line and url."""
        if rows.height and rule not in self._ignored:
            text = pl.lit(message) if isinstance(message, str) else message
            self._keep(rule, mild, rows.select(text.alias("message"), "file", "line", "url"))

    def groups(self) -> list[Group]:
        """The most serious first, then the most frequent."""
        self._file_faults()
        groups = [
            Group(all_rules()[rule], severity, pl.concat(frames))
            for (rule, severity), frames in self._frames.items()
        ]
        return sorted(
            groups, key=lambda g: (list(Severity).index(g.severity), -len(g), g.rule.name)
        )

    def _file_faults(self) -> None:
        by_kind: dict[tuple[str, bool], list[tuple[object, ...]]] = {}
        for fault in self._faults:
            by_kind.setdefault((fault.rule, fault.mild), []).append(fault[1:5])
        for (rule, mild), rows in by_kind.items():
            self._keep(
                rule,
                mild,
                pl.DataFrame(dict(zip(_SCHEMA, zip(*rows, strict=True), strict=True)), _SCHEMA),
            )
        self._faults = []

    def _keep(self, rule: str, mild: bool, rows: pl.DataFrame) -> None:
        severity = all_rules()[rule].severity
        if mild and severity == Severity.ERROR:
            severity = Severity.WARNING
        rows = rows.cast(_SCHEMA)
        rows = rows.with_columns(masked(rows[name], MASKS) for name in ("message", "url"))
        self._frames.setdefault((rule, severity), []).append(rows)


@dataclass(frozen=True)
class Report:
    """What `check` found. `complete` is False if anything could not be read."""

    target: str
    site: str | None
    groups: list[Group] = field(repr=False)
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
