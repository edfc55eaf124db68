"""Writing a build's notes to a file, in the form that its name asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import polars as pl

from sitemapsmith.bulk.pile import PileWriter
from sitemapsmith.model.rules import DEFINED
from sitemapsmith.reports.cells import legible_texts, legible_urls, mapped
from sitemapsmith.reports.tables import Column, Sheet, csv_rows, csv_text, workbook

_COLUMNS = {
    "action": Column("Action"),
    "title": Column("Problem", 44),
    "rule": Column("Rule", 22),
    "message": Column("Details", 50),
    "file": Column("File", 24),
    "line": Column("Line", 9),
    "readable_input": Column("Input", 55),
    "readable_result": Column("Result", 55),
    "input": Column("Exact input", 55),
    "result": Column("Exact result", 55),
}


@contextmanager
def note_writer(file: IO[bytes], ending: str) -> Iterator[Callable[[pl.DataFrame], object]]:
    """The file is whole when the block ends, even if the build was refused."""
    if ending == ".csv":
        file.write("".join(csv_text(list(_COLUMNS), ())).encode())
        yield lambda notes: file.write(csv_rows(_for_people(notes)).encode())
    elif ending == ".xlsx":
        held = PileWriter()
        try:
            yield held.add
        finally:
            frames = () if held.is_blank else held.pile().frames()
            file.write(workbook([Sheet("Notes", _COLUMNS, map(_for_people, frames))]))
    else:
        yield lambda notes: notes.write_ndjson(file)


def _for_people(notes: pl.DataFrame) -> pl.DataFrame:
    return notes.with_columns(
        title=mapped(notes["rule"], lambda name: DEFINED[name].title),
        message=legible_texts(notes["message"]),
        readable_input=legible_urls(notes["input"]),
        readable_result=legible_urls(notes["result"]),
    )[list(_COLUMNS)]
