"""All the issues of one job, and their two views: notes for a build, and findings for a check."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

import polars as pl

from sitemapsmith.bulk.columns import masked
from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.issues import LINES_A_FILE, IssueRows, View, issue_rows, with_places
from sitemapsmith.bulk.messages import unpacked
from sitemapsmith.bulk.pile import PileWriter
from sitemapsmith.bulk.storage import stored_part_bytes
from sitemapsmith.clean.globs import glob_of
from sitemapsmith.model.issues import Issue, Note, NoteGroup
from sitemapsmith.model.results import Doubtful
from sitemapsmith.model.rules import DEFINED, Action, Severity
from sitemapsmith.text.display import encodable, place
from sitemapsmith.text.messages import Message, in_english
from sitemapsmith.text.secrets import MASKS, MASKS_WITH_SESSIONS, hide_secrets

OnNotes = Callable[[pl.DataFrame], object]

_PARTS_HELD = 3  # of the findings of all rules together
_REMEMBERED_COLUMNS = 6
_FEW_ROWS = 1000


class IssueLog:
    """A log gathers the issues of a job, with their secrets hidden.

    For a check it keeps every finding, on disk once they are many. For a build it keeps the first
    note of each kind, and hands all of them to `report`.
    """

    def __init__(
        self, view: View, report: OnNotes | None = None, ignored: Collection[str] = ()
    ) -> None:
        self.view, self._report, self._ignored = view, report, ignored
        self._masked = _Masker(MASKS if view == View.FINDINGS else MASKS_WITH_SESSIONS)
        self.is_complete = True
        self.hints: dict[Message, None] = {}
        self.patterns: dict[str, str] = {}  # a glob for each doubtful URL that shares one
        self._doubts: list[tuple[Action, str, str]] = []  # with the packed reason and the URL
        self._numbers: dict[str, int] = {}
        self._names = pl.Series(dtype=pl.String)
        self._counts: Counter[tuple[str, str]] = Counter()  # by rule and grade, as are the rows
        self._first_notes: dict[tuple[str, str], pl.DataFrame] = {}
        self._findings = defaultdict[tuple[str, str], PileWriter](PileWriter)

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
        kind = rule.name, grade
        self._counts[kind] += total
        if self.view == View.FINDINGS:
            rows = self._masked(rows.drop("result")).with_columns(is_unread=rule.is_unread)
            self._keep(kind, rows)
            return
        if rule.action and rule.action.is_doubt:
            self._doubts += ((rule.action, why, url) for why, url in rows["message", "url"].rows())
        first = found.sampled().rows
        earlier = self._first_notes.get(kind, first)
        self._first_notes[kind] = min(earlier, first, key=lambda note: note["place"][0])
        if self._report:
            self._report(self._notes(rule.name, grade, rows))

    def note_groups(self) -> list[NoteGroup]:
        groups = []
        for rule, action in self._kinds():
            message, *others = self._notes(rule, action, self._first_notes[rule, action]).row(0)[2:]
            note = Note(rule, Action(action), _for_results(message), *others)
            groups.append(NoteGroup(self._counts[rule, action], note))
        return groups

    def doubt_groups(self) -> list[Doubtful]:
        """Return the doubts in groups: those that are held back first, and then the largest."""
        groups = defaultdict[tuple[bool, str, str], list[str]](list)
        for action, reason, url in self._doubts:
            pattern = hide_secrets(self.patterns.get(url) or glob_of(url))
            groups[action == Action.DOUBTFUL, pattern, reason].append(url)
        doubts = (
            Doubtful(
                pattern,
                len(urls),
                hide_secrets(min(urls)),
                listed=is_listed,
                reason=_for_results(reason),
            )
            for (is_listed, pattern, reason), urls in groups.items()
        )
        return sorted(doubts, key=lambda doubt: (doubt.listed, -doubt.count, doubt.pattern))

    def hint_texts(self) -> list[str]:
        return [in_english(hint, hide_secrets) for hint in self.hints]

    def finding_groups(self) -> list[FindingGroup]:
        files, groups, none = self._files(), [], pl.lit(None, pl.String)
        for rule, grade in self._kinds():
            rows = self._findings[rule, grade].pile().with_columns(cause=none, cause_url=none)
            groups.append(FindingGroup(DEFINED[rule], Severity(grade), rows, files))
        return groups

    def _keep(self, kind: tuple[str, str], findings: pl.DataFrame) -> None:
        self._findings[kind].add(findings)
        writers = self._findings.values()
        if sum(writer.held_bytes for writer in writers) > _PARTS_HELD * stored_part_bytes():
            max(writers, key=lambda writer: writer.held_bytes).flush()

    def _kinds(self) -> list[tuple[str, str]]:
        """Return each rule with its grade: the most serious first, then the most frequent."""
        grades = list[str](Action if self.view == View.NOTES else Severity)
        return sorted(self._counts, key=lambda k: (grades.index(k[1]), -self._counts[k], k[0]))

    def _files(self) -> pl.Series:
        if len(self._names) < len(self._numbers):
            self._names = pl.Series(list(map(encodable, self._numbers)))
        return self._names

    def _notes(self, rule: str, action: str, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(input=pl.coalesce("value", "url")).drop("value", "url")
        rows = with_places(self._masked(rows), self._files())
        return rows.with_columns(rule=pl.lit(rule), action=pl.lit(str(action)))[Note.__slots__]


def _for_results(message: str) -> str:
    return in_english(unpacked(message), partial(hide_secrets, masks=MASKS_WITH_SESSIONS))


class _Masker:
    """A masker hides the secrets in one frame after another.

    Rows that break several rules bring the same URLs for each, so it remembers the latest columns.
    """

    def __init__(self, masks: Mapping[str, str]) -> None:
        self._masks = masks
        self._recent = deque[tuple[pl.Series, pl.Series]](maxlen=_REMEMBERED_COLUMNS)

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        # A message is masked when it is put into words.
        columns = rows.drop("message")
        texts = [column for column in columns if column.dtype == pl.String and column.count()]
        # For a few rows, to start a search takes longer than to finish it.
        if (
            rows.height < _FEW_ROWS
            and texts
            and masked(whole := pl.concat(texts), self._masks) is whole
        ):
            return rows
        return rows.with_columns(self._masked(column).alias(column.name) for column in texts)

    def _masked(self, texts: pl.Series) -> pl.Series:
        for given, result in self._recent:
            if len(given) == len(texts) and given[0] == texts[0] and given.equals(texts):
                return result
        self._recent.append((texts, result := masked(texts, self._masks)))
        return result
