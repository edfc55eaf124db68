"""Issues in columns, as a stage finds them: a faulty source can have millions."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.messages import filled, packed, text_value
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity
from sitemapsmith.text.display import encodable

LINES_A_FILE = 1 << 32
_TEXTS = ("url", "value", "result", "page", "target")

ISSUES = pl.Schema(
    {
        "place": pl.UInt64,  # a file's number and a line as one number, which also orders them
        "message": pl.String,  # packed; see `bulk.messages`
        **dict.fromkeys(_TEXTS, pl.String),
        "other_place": pl.UInt64,  # for the {place} of a message
        "languages": pl.String,  # of a link, from and to, as in "ko en"
    }
)
Keyed = Iterable[tuple[object, Issue]]


class View(Enum):
    NOTES = auto()  # of a build
    FINDINGS = auto()  # of a check

    def grade(self, rule: Rule) -> Action | Severity | None:
        """Return the rule's action or severity, or None if this view does not show the rule."""
        return rule.action if self is View.NOTES else rule.severity


class IssueRows(NamedTuple):
    rule: Rule
    total: int
    rows: pl.DataFrame  # ISSUES

    def sampled(self) -> "IssueRows":
        """Keep only a copy of the first row, as a slice would keep its whole batch in memory."""
        first = self.rows.slice(self.rows["place"].arg_min() or 0, 1)
        return self._replace(rows=pl.DataFrame(first.rows(), ISSUES, orient="row"))


class Issues:
    """The issues that a stage finds in a partition. Those that the view hides cost nothing."""

    def __init__(self, view: View) -> None:
        self.view, self.found = view, list[IssueRows]()

    def add(self, issue: Issue, rows: pl.DataFrame, **columns: str | pl.Expr) -> None:
        """Add the issue at each row. `columns` give those of ISSUES that differ by row."""
        self.add_each(issue.rule, rows, message=pl.lit(packed(issue.message)), **columns)

    def add_each(self, rule: Rule, rows: pl.DataFrame, **columns: str | pl.Expr) -> None:
        """Add an issue of the rule at each row. Its `message` is one of the `columns`."""
        if rows.height and self.view.grade(rule):
            usual: dict[str, str | pl.Expr] = {
                "url": pl.coalesce(name for name in ("loc", "url") if name in rows)
            }
            if self.view == View.FINDINGS:
                clean = pl.coalesce(name for name in ("key", "url") if name in rows)
                # The rows of links and images say which page they are on.
                usual |= {"page": "on", "target": clean} if "on" in rows else {"page": clean}
            found = conformed(rows.select("place", **usual | columns), ISSUES)
            self.found.append(IssueRows(rule, rows.height, found))

    def add_by(
        self, keys: pl.Series, issues: Keyed, rows: pl.DataFrame, **columns: str | pl.Expr
    ) -> None:
        """Add, at each of the rows, the issues that its key has."""
        keys_of: defaultdict[Issue, list[object]] = defaultdict(list)
        for key, issue in issues:
            keys_of[issue].append(key)
        messages: defaultdict[Rule, dict[object, str]] = defaultdict(dict)
        for issue in filter(lambda issue: self.view.grade(issue.rule), keys_of):
            messages[issue.rule] |= dict.fromkeys(keys_of[issue], packed(issue.message))
        for rule, by_key in messages.items():
            found = rows.with_columns(message=keys.replace_strict(by_key, default=None))
            self.add_each(rule, found.drop_nulls("message"), message="message", **columns)


def issue_rows(issues: Iterable[Issue], number_of: Callable[[str], int]) -> list[IssueRows]:
    """Put single issues into columns, by rule. `number_of` gives a file's number."""
    by_rule: defaultdict[Rule, list[tuple[object, ...]]] = defaultdict(list)
    for issue in issues:
        texts = (issue.url, issue.value, issue.result, issue.page, issue.target)
        place = number_of(issue.file) * LINES_A_FILE + (issue.line or 0)
        by_rule[issue.rule].append(
            (place, packed(issue.message), *(text and encodable(text) for text in texts))
        )
    schema = {name: ISSUES[name] for name in ("place", "message", *_TEXTS)}
    return [
        IssueRows(rule, len(rows), conformed(pl.DataFrame(rows, schema, orient="row"), ISSUES))
        for rule, rows in by_rule.items()
    ]


def with_places(rows: pl.DataFrame, files: pl.Series) -> pl.DataFrame:
    """Add `file` and `line`, and name the other place in the message."""

    def file_and_line(name: str) -> dict[str, pl.Expr]:
        line = pl.col(name) % LINES_A_FILE
        file = pl.lit(files).gather(pl.col(name) // LINES_A_FILE)
        return {"file": file, "line": pl.when(line > 0).then(line)}

    if rows["other_place"].count():
        parts = file_and_line("other_place").values()
        other = pl.concat_str(parts, separator=":", ignore_nulls=True)
        rows = rows.with_columns(message=filled(pl.col("message"), place=text_value(other)))
    return rows.with_columns(**file_and_line("place"))
