"""Make the rows of the sheet, each of which holds one page and its translations.

What is surer is joined first, and is never undone. `add_earlier_rows` takes over a person's
decisions from an earlier sheet. `add_declared_rows` adds the clusters that the site declares.
`finding` then joins what is left, and `finished_rows` puts the rows into the order of the sheet.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.matching.languages import Vocabulary, untranslated_codes
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.results import LanguageCount, MatchRow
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
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message

GONE = "It was in this row, but can no longer be listed."

_EVIDENCE = {
    Basis.DECLARED: "Their hreflang links or a source pair them.",
    Basis.PATTERN: "The --locale patterns pair them.",
}

_ORDER = {basis: number for number, basis in enumerate([*Basis, None])}


@dataclass(eq=False, slots=True)
class DraftRow:
    pages: dict[str, SitePage]  # by code
    basis: Basis | None = None  # that of its least sure page
    confidence: float | None = None
    evidence: list[str] = field(default_factory=list)
    doubtful: dict[str, str] = field(default_factory=dict)  # each URL, and why
    taken_out: set[str] = field(default_factory=set)  # memories
    other_cells: dict[str, str] = field(default_factory=dict)
    was_in_sheet: bool = False

    def refuses(self, other: "DraftRow") -> bool:
        return bool(self.taken_out) and any(
            memory_of(p.url) in self.taken_out for p in other.pages.values()
        )

    def clashes_with(self, other: "DraftRow") -> bool:
        both = self.pages.keys() & other.pages.keys() - {X_DEFAULT}
        return any(self.pages[code] is not other.pages[code] for code in both)


class Rows:
    def __init__(self) -> None:
        self._of: dict[SitePage, DraftRow] = {}

    def __iter__(self) -> Iterator[DraftRow]:
        return iter(dict.fromkeys(self._of.values()))

    def __contains__(self, page: SitePage) -> bool:
        return page in self._of

    def __getitem__(self, page: SitePage) -> DraftRow:
        return self._of[page]

    def add(self, row: DraftRow) -> None:
        """One x-default may serve many rows, so it belongs to none."""
        self._of |= {page: row for code, page in row.pages.items() if code != X_DEFAULT}

    def can_join(self, first: SitePage, second: SitePage) -> bool:
        one, other = self._of[first], self._of[second]
        is_refused = one.refuses(other) or other.refuses(one)
        return one is not other and not is_refused and not one.clashes_with(other)

    def join(
        self, first: SitePage, second: SitePage, basis: Basis, evidence: str, confidence: float = 1
    ) -> None:
        if not self.can_join(first, second):
            return
        one, other = self._of[first], self._of[second]
        # A person may have parted them, so only the site's own word puts them together again.
        if one.was_in_sheet and other.was_in_sheet and basis not in (Basis.DECLARED, Basis.PATTERN):
            self.doubt(first, second, f"{evidence} The sheet has them in separate rows.")
            return
        self.merge(one, other)
        one.basis = max(filter(None, (one.basis, basis)), key=list(Basis).index)
        one.confidence = min(one.confidence or 1, confidence)
        if evidence not in one.evidence:
            one.evidence.append(evidence)

    def merge(self, one: DraftRow, other: DraftRow) -> None:
        """Move all that the `other` row holds into the first."""
        one.pages = other.pages | one.pages
        one.basis = max(filter(None, (one.basis, other.basis)), key=list(Basis).index, default=None)
        one.confidence = min(filter(None, (one.confidence, other.confidence)), default=None)
        one.evidence = list(dict.fromkeys(one.evidence + other.evidence))
        one.doubtful = other.doubtful | one.doubtful
        one.taken_out |= other.taken_out
        one.other_cells = _joined_cells(one.other_cells, other.other_cells)
        one.was_in_sheet |= other.was_in_sheet
        self.add(one)

    def doubt(self, first: SitePage, second: SitePage, why: str) -> None:
        if self.can_join(first, second):
            self._of[first].doubtful[second.url] = why


def _joined_cells(one: Mapping[str, str], other: Mapping[str, str]) -> dict[str, str]:
    texts = {name: (one.get(name), other.get(name)) for name in (*one, *other)}
    return {name: " / ".join(filter(None, dict.fromkeys(texts[name]))) for name in texts}


def add_earlier_rows(
    rows: Rows, sheet: Iterable[SheetRow], page_at: Callable[[str], SitePage | None]
) -> list[DraftRow]:
    """Take over an earlier sheet. Return the rows that have no page left, but hold a person's work.

    `page_at` gives None for a page that is gone.
    """
    places: dict[SitePage, str] = {}
    orphans = []
    for earlier in sheet:
        found = {code: page_at(url) for code, url in earlier.urls.items()}
        row = _earlier_row(earlier, {code: page for code, page in found.items() if page})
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
                    Message(
                        "{place}: {url} is also in the row at {other_place}, with other "
                        "translations. Empty one of its two cells.",
                        place=earlier.place,
                        url=page.url,
                        other_place=places[page],
                    )
                )
            rows.merge(row, rows[page])
        rows.add(row)
        for code, page in reversed(own.items()):
            page.language, places[page] = code, earlier.place
    return orphans


def _earlier_row(earlier: SheetRow, pages: dict[str, SitePage]) -> DraftRow:
    row = DraftRow(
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


def add_declared_rows(
    rows: Rows,
    pages: Sequence[SitePage],
    clusters: Iterable[Mapping[str, str]],
    site: Site,
    page_at: Callable[[str], SitePage | None],
) -> int:
    """Give each page that has a language a row. Return how many pairs a sheet overrules."""
    refused = 0
    for links in clusters:
        codes: dict[SitePage, list[str]] = {}
        for code, url in links.items():
            if code != X_DEFAULT and (page := page_at(url)):
                codes.setdefault(page, []).append(code)
        for page in (page for page in codes if page not in rows):
            rows.add(DraftRow(dict.fromkeys(codes[page], page)))
        members = list(codes)
        for page in members[1:]:
            if rows[page] is not rows[members[0]]:
                basis = Basis.PATTERN if _pair_by_locale(members[0], page, site) else Basis.DECLARED
                rows.join(members[0], page, basis, _EVIDENCE[basis])
                if rows[page] is not rows[members[0]]:
                    refused += 1
    for page in pages:
        if page.language and page not in rows:
            rows.add(DraftRow({page.language: page}))
    return refused


def _pair_by_locale(first: SitePage, second: SitePage, site: Site) -> bool:
    parts = [
        locale.shared_part(comparison_key(page.url))
        for page in (first, second)
        if (locale := site.locale_of(page.url))
    ]
    return len(parts) == 2 and parts[0] == parts[1]


def finished_rows(
    rows: Rows,
    orphans: Iterable[DraftRow],
    by_language: Mapping[str, Sequence[SitePage]],
    page_at: Callable[[str], SitePage | None],
) -> list[MatchRow]:
    vocabularies = {code: Vocabulary(pages) for code, pages in by_language.items()}

    def is_open(row: DraftRow, url: str) -> bool:
        """Tell whether the page is not yet in the row, but could still join it."""
        page = page_at(url)
        return (
            page is None
            or page not in rows
            or not (rows[page] is row or row.clashes_with(rows[page]))
        )

    finished = []
    for row in (*rows, *orphans):
        doubts = {url: why for url, why in row.doubtful.items() if is_open(row, url)}
        explained = (f"{DOUBTS_START}{n}: {why}" for n, why in enumerate(doubts.values(), 1) if why)
        urls = {code: page.url for code, page in row.pages.items()}
        own = set(map(memory_of, [*urls.values(), *doubts]))
        versions = {code: page for code, page in row.pages.items() if code in vocabularies}
        memories = own | row.taken_out
        # It is rounded down, so that only a certain pair shows as 1.
        confidence = row.confidence and int(round(row.confidence * 100, 6)) / 100
        finished.append(
            MatchRow(
                pages=urls,
                basis=row.basis and row.basis.value,
                confidence=confidence,
                evidence=" ".join([BETWEEN_REASONS.join(row.evidence), *explained]).strip(),
                untranslated=untranslated_codes(versions, vocabularies) if row.basis else [],
                doubtful=list(doubts),
                memory=sorted(memories) if len(memories) > 1 else [],
                other_cells=row.other_cells,
            )
        )
    return sorted(finished, key=_position)


def _position(row: MatchRow) -> tuple[object, ...]:
    basis = Basis(row.basis) if row.basis else None
    return _ORDER[basis], -(row.confidence or 0), not row.doubtful, sorted(row.pages.items())


def language_counts(rows: Sequence[MatchRow], codes: Iterable[str]) -> dict[str, LanguageCount]:
    """The largest language comes first. Each of the `codes` is there, even with no page."""
    pages = Counter(code for row in rows for code in row.pages)
    alone = Counter(code for row in rows if not row.basis for code in row.pages)
    order = sorted({*pages, *codes}, key=lambda code: (code == X_DEFAULT, -pages[code], code))
    return {code: LanguageCount(pages[code], alone[code]) for code in order}
