"""Taking over an earlier sheet, in which a person's decisions stand."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.matching.rows import Row, Rows
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.sheet import (
    BASIS,
    BETWEEN_REASONS,
    CONFIDENCE,
    DOUBTS_START,
    EVIDENCE,
    Basis,
    memory_of,
)
from sitemapsmith.sources.sheets import SheetRow

GONE = "It was in this row, but can no longer be listed."


def add_earlier_rows(
    rows: Rows, sheet: Iterable[SheetRow], page_at: Callable[[str], SitePage | None]
) -> list[Row]:
    """`page_at` gives None for a page that is gone. Returns the rows that have no page left, but
    hold a person's work.
    """
    places: dict[SitePage, str] = {}
    orphans = []
    for earlier in sheet:
        found = {code: page_at(url) for code, url in earlier.urls.items()}
        row = _row(earlier, {code: page for code, page in found.items() if page})
        row.doubtful = {earlier.urls[code]: GONE for code in found if not found[code]}
        row.doubtful |= {url: "" for url in earlier.doubtful if url not in earlier.urls.values()}
        own = {code: page for code, page in row.pages.items() if code != X_DEFAULT}
        if (
            not own
            and earlier.urls
            and (earlier.is_joined_by_hand or any(row.other_cells.values()))
        ):
            row.pages = {code: SitePage(url) for code, url in earlier.urls.items()}
            row.doubtful, row.evidence = {}, ["None of these pages can be listed any longer."]
            orphans.append(row)
        # A page that was put into one row may still have a row of its own.
        for page in (page for page in own.values() if page in rows and rows[page] is not row):
            if row.clashes_with(rows[page]):
                raise UsageError(
                    f"{earlier.place}: {page.url} is also in the row at {places[page]}, with other "
                    "translations. Empty one of its two cells."
                )
            rows.merge(row, rows[page])
        rows.add(row)
        for code, page in reversed(own.items()):
            page.language, places[page] = code, earlier.place
    return orphans


def _row(earlier: SheetRow, pages: dict[str, SitePage]) -> Row:
    row = Row(
        pages, taken_out=earlier.taken_out, other_cells=earlier.other_cells, was_in_sheet=True
    )
    if len({page for code, page in pages.items() if code != X_DEFAULT}) < 2:
        return row
    cells, doubtful = earlier.own_cells, {memory_of(url) for url in earlier.doubtful}
    is_as_written = not earlier.is_joined_by_hand and doubtful.isdisjoint(
        map(memory_of, earlier.urls.values())
    )
    row.basis, row.confidence = Basis.SHEET, 1
    if is_as_written and cells.get(BASIS) in set(Basis) - {Basis.SHEET}:
        row.basis, row.confidence = Basis(cells[BASIS]), _number(cells.get(CONFIDENCE, ""))
        row.evidence = (
            cells.get(EVIDENCE, "").partition(DOUBTS_START)[0].strip().split(BETWEEN_REASONS)
        )
    else:
        row.evidence = ["A person paired them."]
    return row


def _number(text: str) -> float | None:
    """A spreadsheet may have saved it with a decimal comma."""
    with suppress(ValueError):
        return min(abs(float(text.replace(",", "."))), 1) if text[:1].isdigit() else None
    return None
