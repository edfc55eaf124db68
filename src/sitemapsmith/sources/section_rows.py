"""This module picks the rows that belong to the section of --only-section."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.clean.values import NO_VALUE, clean_section
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.sections import DEFAULT_SECTION
from sitemapsmith.sources.selection import FILTERED_OUT
from sitemapsmith.text.messages import Message

_PLACES = ("loc", "line", "file")
_CLAIMS = ("loc", "lang", "group", "line")


class SectionRows:
    """This parts each source's rows into those of one section and the others.

    A source that names no sections is all this one's. In one that does, a row with none is of the
    default section, as in a build of everything.

    `grouped` keeps what the other rows say of their translation groups.
    """

    def __init__(self, section: str) -> None:
        self._section = section
        self.grouped: list[Batch] = []
        self.others: set[str] = set()

    def of(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Yield the batches of one source, with the rows of other sections skipped."""
        has_sections = was_taken_whole = False
        for batch in batches:
            sections = _sections(batch) if batch.rows and not batch.skipped else None
            has_sections |= sections is not None
            if has_sections and was_taken_whole:
                raise UsageError(
                    Message(
                        "Some rows of {file} name a section and others do not. For "
                        "--only-section, give every row its section, or none of them.",
                        file=batch.file,
                    )
                )
            if not batch.rows or batch.skipped or not has_sections:
                was_taken_whole |= bool(batch.rows and not batch.skipped)
                yield batch
                continue
            if sections is None:
                sections = pl.repeat(DEFAULT_SECTION, batch.rows, eager=True)
            self.others |= _names(batch, sections != self._section)
            yield rows_where(batch, sections == self._section)
            yield self._skipped(rows_where(batch, sections != self._section))

    def _skipped(self, batch: Batch) -> Batch:
        if "group" in batch.columns:
            claims = {name: batch.values(name) for name in _CLAIMS}
            self.grouped.append(Batch(batch.file, dict(claims), is_counted=False, is_carried=True))
        places = {name: batch.columns[name] for name in batch.columns if name in _PLACES}
        issue = Issue(FILTERED_OUT, Message("--only-section rules it out"))
        return Batch(batch.file, places, skipped=issue)


def in_section(batch: Batch, section: str) -> Batch:
    """The default section has no name, so that it yields a page to any other."""
    name = None if section == DEFAULT_SECTION else section
    names = pl.repeat(name, batch.rows, dtype=pl.String, eager=True)
    return replace(batch, columns={**batch.columns, "section": names})


def _names(batch: Batch, are_wanted: pl.Series) -> set[str]:
    """Return the names of these rows' sections, as --only-section takes them."""
    texts = text_series(batch.values("section")).filter(are_wanted).unique().fill_null("")
    names = (batch.wholes.get(text, text.strip().lower()) for text in texts)
    return {DEFAULT_SECTION if name in NO_VALUE else name for name in names}


def _sections(batch: Batch) -> pl.Series | None:
    if "section" not in batch.columns:
        return None
    texts = text_series(batch.values("section"))
    if batch.documents and not texts.count():
        return None
    wholes = batch.wholes
    named = (text for text in texts.drop_nulls().unique() if text.strip() not in NO_VALUE)
    names = {text: wholes.get(text) or clean_section(text)[0] for text in named}
    return texts.replace_strict(names, default=None, return_dtype=pl.String).fill_null(
        DEFAULT_SECTION
    )
