"""What a build changed or left out: counted for the summary, and listed in the report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.bulk.columns import masked
from sitemapsmith.model.issues import Action, Note, NoteGroup, Remark
from sitemapsmith.text.display import encodable
from sitemapsmith.text.secrets import MASKS_WITH_SESSIONS

LINES_A_FILE = 1 << 32


@dataclass
class NoteRows:
    """`rows` has place, message, input and result; it may be a sample of `count`."""

    rule: str
    action: Action
    count: int
    rows: pl.DataFrame


def with_places(rows: pl.DataFrame, file_number: int) -> pl.DataFrame:
    """Adds each row's file and line as one number, which also orders the rows."""
    file = pl.col("file_number") if "file_number" in rows else pl.lit(file_number, pl.UInt64)
    return rows.with_columns(
        place=file * LINES_A_FILE + pl.col("line").fill_null(0).cast(pl.UInt64)
    )


def noted(
    remark: Remark,
    rows: pl.DataFrame,
    given: str = "url",
    result: str | None = None,
    message: pl.Expr | None = None,
) -> list[NoteRows]:
    """The remark about each of the rows. `given` and `result` name their columns."""
    if rows.is_empty():
        return []
    notes = rows.select(
        "place",
        message=pl.lit(remark.message) if message is None else message,
        input=given,
        result=result or pl.lit(None, pl.String),
    )
    return [NoteRows(remark.rule, remark.action, rows.height, notes)]


def note_rows(notes: list[Note], number_of: Callable[[str], int]) -> list[NoteRows]:
    """`number_of` gives a file's number."""
    by_kind: dict[tuple[str, Action], list[tuple[object, ...]]] = {}
    for note in notes:
        texts = (note.message, note.input, note.result)
        by_kind.setdefault((note.rule, note.action), []).append(
            (
                number_of(note.file) * LINES_A_FILE + (note.line or 0),
                *(t and encodable(t) for t in texts),
            )
        )
    schema = {"place": pl.UInt64, **dict.fromkeys(("message", "input", "result"), pl.String)}
    return [
        NoteRows(*kind, len(rows), pl.DataFrame(rows, schema, orient="row"))
        for kind, rows in by_kind.items()
    ]


class Journal:
    def __init__(self, report: IO[bytes] | None = None) -> None:
        self.files: dict[str, int] = {}
        self.hints: dict[str, None] = {}
        self._report = report
        self._counts: dict[tuple[str, Action], int] = {}
        self._examples: dict[tuple[str, Action], pl.DataFrame] = {}

    def number(self, file: str) -> int:
        return self.files.setdefault(encodable(file), len(self.files))

    def with_file_numbers(self, batch: Batch) -> Batch:
        if "file" not in batch.rows:
            return batch
        files = batch.rows["file"]
        numbers = {file: self.number(file) for file in files.unique(maintain_order=True)}
        column = files.replace_strict(numbers, return_dtype=pl.UInt64)
        return replace(batch, rows=batch.rows.with_columns(file_number=column))

    def add(self, notes: NoteRows) -> None:
        kind = notes.rule, notes.action
        self._counts[kind] = self._counts.get(kind, 0) + notes.count
        first = notes.rows.slice(notes.rows["place"].arg_min() or 0, 1)
        if kind not in self._examples or first["place"][0] < self._examples[kind]["place"][0]:
            # A copy, because a slice would keep its whole batch in memory.
            self._examples[kind] = pl.DataFrame(first.to_dicts(), schema=first.schema)
        if self._report:
            self._spelled_out(*kind, notes.rows).write_ndjson(self._report)

    def add_notes(self, notes: list[Note]) -> None:
        for rows in note_rows(notes, self.number):
            self.add(rows)

    def groups(self) -> list[NoteGroup]:
        """The most serious first, then the most frequent."""
        groups = []
        for (rule, action), count in self._counts.items():
            example = self._spelled_out(rule, action, self._examples[rule, action]).row(0)
            groups.append(NoteGroup(count, Note(rule, action, *example[2:])))
        order = list(Action).index
        return sorted(groups, key=lambda g: (order(g.example.action), -g.count, g.example.rule))

    def _spelled_out(self, rule: str, action: Action, rows: pl.DataFrame) -> pl.DataFrame:
        line = pl.col("place") % LINES_A_FILE
        texts = [masked(rows[name], MASKS_WITH_SESSIONS) for name in ("message", "input", "result")]
        return rows.with_columns(texts).select(
            pl.lit(rule).alias("rule"),
            pl.lit(action.value).alias("action"),
            "message",
            pl.Series("file", list(self.files)).gather(rows["place"] // LINES_A_FILE),
            pl.when(line > 0).then(line).alias("line"),
            "input",
            "result",
        )
