"""All the issues of one job, and their two views: notes for a build, and findings for a check."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import polars as pl

from sitemapsmith.bulk.columns import masked
from sitemapsmith.bulk.issues import LINES_A_FILE, IssueRows, View, issue_rows
from sitemapsmith.model.issues import Finding, Issue, Note, NoteGroup
from sitemapsmith.model.rules import DEFINED, Action, Rule, Severity
from sitemapsmith.text.display import encodable, place
from sitemapsmith.text.secrets import MASKS, MASKS_WITH_SESSIONS


@dataclass(frozen=True)
class FindingGroup:
    """The findings of one rule at one severity. Each is put into words only when it is wanted."""

    rule: Rule
    severity: Severity
    _rows: pl.DataFrame
    _files: pl.Series

    def __len__(self) -> int:
        return self._rows.height

    def slices(self, count: int | None = None) -> Iterator[pl.DataFrame]:
        """The fields of the first findings, or of all, a few thousand at a time."""
        order = self._rows.select(pl.arg_sort_by("place", maintain_order=True))
        message = pl.format("'{}' is {}", pl.col("value").str.head(60), "message")
        grade = self.severity.value
        for numbers in order.slice(0, count).iter_slices(20_000):
            rows = _with_places(self._rows[numbers.to_series()], self._files)
            rows = rows.with_columns(rule=pl.lit(self.rule.name), severity=pl.lit(grade))
            yield rows.with_columns(message=pl.coalesce(message, "message"))[Finding.__slots__]

    def first(self, count: int | None = None) -> Iterator[Finding]:
        rows = (row for part in self.slices(count) for row in part.iter_rows())
        return (Finding(self.rule.name, self.severity, *row[2:]) for row in rows)


class IssueLog:
    """It keeps every finding. It keeps the first note of each kind, and writes all to `report`."""

    def __init__(
        self, view: View, report: IO[bytes] | None = None, ignored: Collection[str] = ()
    ) -> None:
        self.view, self._report, self._ignored = view, report, ignored
        self.is_complete = True
        self.hints: dict[str, None] = {}
        self._numbers: dict[str, int] = {}
        self._names = pl.Series(dtype=pl.String)
        self._counts: Counter[tuple[str, str]] = Counter()  # by rule and grade, as are the rows
        self._rows: dict[tuple[str, str], list[pl.DataFrame]] = {}

    def number(self, file: str) -> int:
        return self._numbers.setdefault(file, len(self._numbers))

    def place_named(self, number: int) -> str:
        return place(self._files()[number // LINES_A_FILE], number % LINES_A_FILE)

    def add(self, issues: Iterable[Issue]) -> None:
        for found in issue_rows(issues, self.number):
            self.add_rows(found)

    def add_rows(self, found: IssueRows) -> None:
        rule, total, rows = found
        self.is_complete &= not rule.is_unread
        grade = self.view.grade(rule)
        # Ignoring a rule does not make the unread read, so such a finding always shows.
        if grade is None or (rule.name in self._ignored and not rule.is_unread):
            return
        self._counts[rule.name, grade] += total
        kept = self._rows.setdefault((rule.name, grade), [])
        if self.view == View.FINDINGS:
            kept.append(_masked(rows.drop("result"), MASKS))
            return
        kept[:] = [min([*kept, found.sampled().rows], key=lambda first: first["place"][0])]
        if self._report:
            self._notes(rule.name, grade, rows).write_ndjson(self._report)

    def note_groups(self) -> list[NoteGroup]:
        groups = []
        for rule, action in self._kinds():
            example = self._notes(rule, action, self._rows[rule, action][0]).row(0)[2:]
            note = Note(rule, Action(action), *example)
            groups.append(NoteGroup(self._counts[rule, action], note))
        return groups

    def finding_groups(self) -> list[FindingGroup]:
        files, groups = self._files(), []
        for rule, grade in self._kinds():
            rows = pl.concat(self._rows[rule, grade])
            groups.append(FindingGroup(DEFINED[rule], Severity(grade), rows, files))
        return groups

    def _kinds(self) -> list[tuple[str, str]]:
        """The most serious first, then the most frequent."""
        grades = list[str](Action if self.view == View.NOTES else Severity)
        return sorted(self._counts, key=lambda k: (grades.index(k[1]), -self._counts[k], k[0]))

    def _files(self) -> pl.Series:
        if len(self._names) < len(self._numbers):
            self._names = pl.Series(list(map(encodable, self._numbers)))
        return self._names

    def _notes(self, rule: str, action: str, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(input=pl.coalesce("value", "url")).drop("value", "url")
        rows = _with_places(_masked(rows, MASKS_WITH_SESSIONS), self._files())
        return rows.with_columns(rule=pl.lit(rule), action=pl.lit(str(action)))[Note.__slots__]


def _masked(rows: pl.DataFrame, masks: dict[str, str]) -> pl.DataFrame:
    return rows.with_columns(masked(texts, masks) for texts in rows.select(pl.col(pl.String)))


def _with_places(rows: pl.DataFrame, files: pl.Series) -> pl.DataFrame:
    def file_and_line(name: str) -> dict[str, pl.Expr]:
        line = pl.col(name) % LINES_A_FILE
        file = pl.lit(files).gather(pl.col(name) // LINES_A_FILE)
        return {"file": file, "line": pl.when(line > 0).then(line)}

    if rows["other_place"].count():
        parts = file_and_line("other_place").values()
        other = pl.concat_str(parts, separator=":", ignore_nulls=True)
        rows = rows.with_columns(message=pl.format("{} at {}", "message", other))
    return rows.with_columns(**file_and_line("place"))
