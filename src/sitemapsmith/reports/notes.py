"""This module writes a build's notes to a file, in the form that its name asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import polars as pl

from sitemapsmith.bulk.messages import worded
from sitemapsmith.bulk.pile import PileWriter
from sitemapsmith.model.rules import DEFINED
from sitemapsmith.reports.cells import legible_texts, legible_urls, mapped
from sitemapsmith.reports.tables import Column, Sheet, csv_rows, csv_text, workbook
from sitemapsmith.reports.words import Words
from sitemapsmith.text.secrets import MASKS_WITH_SESSIONS


@contextmanager
def note_writer(
    file: IO[bytes], ending: str, words: Words
) -> Iterator[Callable[[pl.DataFrame], object]]:
    """The file is whole when the block ends, even if the build was refused."""
    columns, for_people = _columns(words), partial(_for_people, words)
    if ending == ".csv":
        file.write("".join(csv_text(list(columns), ())).encode())
        yield lambda notes: file.write(csv_rows(for_people(notes)).encode())
    elif ending == ".xlsx":
        held = PileWriter()
        try:
            yield held.add
        finally:
            frames = () if held.is_blank else held.pile().frames()
            file.write(workbook([Sheet(words("Notes"), columns, map(for_people, frames))]))
    else:
        yield lambda notes: notes.with_columns(_messages(notes, Words("en"))).write_ndjson(file)


def _columns(words: Words) -> dict[str, Column]:
    return {
        "action": Column(words("Action")),
        "title": Column(words("Problem"), 44),
        "rule": Column(words("Rule"), 22),
        "message": Column(words("Details"), 50),
        "file": Column(words("File"), 24),
        "line": Column(words("Line"), 9),
        "readable_input": Column(words("Input"), 55),
        "readable_result": Column(words("Result"), 55),
        "input": Column(words("Exact input"), 55),
        "result": Column(words("Exact result"), 55),
    }


def _for_people(words: Words, notes: pl.DataFrame) -> pl.DataFrame:
    return notes.with_columns(
        action=mapped(notes["action"], words),
        title=mapped(notes["rule"], lambda name: words(DEFINED[name].title)),
        message=legible_texts(_messages(notes, words)),
        readable_input=legible_urls(notes["input"]),
        readable_result=legible_urls(notes["result"]),
    )[list(_columns(words))]


def _messages(notes: pl.DataFrame, words: Words) -> pl.Series:
    return worded(notes["message"], words.catalogue, MASKS_WITH_SESSIONS)
