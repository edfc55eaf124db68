"""This module reads back the sheets that have a column for each language, as a person left them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.fields import plain
from sitemapsmith.clean.languages import require_language
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.sheet import BASIS, DOUBTFUL, MEMORY, SHEET_COLUMNS, Basis, memory_of
from sitemapsmith.sources.columns import CELL, kind_of
from sitemapsmith.text.display import place, shorten
from sitemapsmith.text.messages import Message


@dataclass
class SheetRow:
    place: str
    own_cells: dict[str, str]  # under the columns of `match`
    other_cells: dict[str, str]
    urls: dict[str, str] = field(default_factory=dict)  # by code
    doubtful: list[str] = field(default_factory=list)

    @property
    def memory(self) -> set[str]:
        return set(self.own_cells.get(MEMORY, "").split())

    @property
    def taken_out(self) -> set[str]:
        """These are the memories of the pages that a person has taken out of the row."""
        return self.memory - set(map(memory_of, [*self.urls.values(), *self.doubtful]))

    @property
    def is_joined_by_hand(self) -> bool:
        memories = set(map(memory_of, self.urls.values()))
        return len(memories) > 1 and (
            not memories <= self.memory or self.own_cells.get(BASIS) in ("", Basis.SHEET)
        )

    @property
    def holds_decisions(self) -> bool:
        return bool(self.is_joined_by_hand or self.taken_out or any(self.other_cells.values()))


def sheet_rows(batches: Iterable[Batch], clean: Callable[[str], str | None]) -> list[SheetRow]:
    """The batches have to be read with `keeps_cells`. `clean` gives None for what is no URL."""
    rows: dict[tuple[str, int], SheetRow] = {}
    for batch in (batch for batch in batches if batch.languages and batch.rows):
        names = [name.removeprefix(f"{CELL}:") for name in batch.columns if kind_of(name) == CELL]
        columns = ("loc", "lang", *(f"{CELL}:{name}" for name in names))
        texts = (text_series(batch.values(name)).fill_null("").to_list() for name in columns)
        for line, loc, lang, *cells in zip(batch.lines, *texts, strict=True):
            if (row := rows.get((batch.file, line))) is None:
                row = _row(place(batch.file, line), dict(zip(names, cells, strict=True)), clean)
                rows[batch.file, line] = row
            if loc and lang:
                if (url := clean(loc)) is None:
                    cell = Message("the {lang} cell, '{loc}',", lang=lang, loc=shorten(loc))
                    raise UsageError(
                        Message(
                            "{place}: {cell} is no page's URL. Correct or empty it.",
                            place=row.place,
                            cell=cell,
                        )
                    )
                row.urls[require_language(lang, row.place)] = url
    return [rows[key] for key in sorted(rows)]


def _row(where: str, cells: dict[str, str], clean: Callable[[str], str | None]) -> SheetRow:
    own = {
        plain(name): text.strip() for name, text in cells.items() if plain(name) in SHEET_COLUMNS
    }
    others = {name: text for name, text in cells.items() if plain(name) not in SHEET_COLUMNS}
    doubtful = list(filter(None, map(clean, own.get(DOUBTFUL, "").split())))
    return SheetRow(where, own, others, doubtful=doubtful)
