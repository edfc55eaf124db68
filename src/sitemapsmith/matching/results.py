"""The finished rows, in the order of the sheet."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.matching.rows import Row, Rows
from sitemapsmith.matching.wording import Vocabulary, untranslated_codes
from sitemapsmith.model.results import LanguageCount, MatchRow
from sitemapsmith.model.sheet import BETWEEN_REASONS, DOUBTS_START, Basis, memory_of

_ORDER = {basis: number for number, basis in enumerate([*Basis, None])}


def finished_rows(
    rows: Rows,
    orphans: Iterable[Row],
    by_language: Mapping[str, Sequence[SitePage]],
    page_at: Callable[[str], SitePage | None],
) -> list[MatchRow]:
    vocabularies = {code: Vocabulary(pages) for code, pages in by_language.items()}

    def is_open(row: Row, url: str) -> bool:
        """A doubt is over once the page is in the row, or cannot be."""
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
        finished.append(
            MatchRow(
                urls,
                row.basis and row.basis.value,
                row.confidence
                and int(round(row.confidence * 100, 6)) / 100,  # never rounded up to 1
                " ".join([BETWEEN_REASONS.join(row.evidence), *explained]).strip(),
                untranslated_codes(versions, vocabularies) if row.basis else [],
                list(doubts),
                sorted(own | row.taken_out) if len(own | row.taken_out) > 1 else [],
                row.other_cells,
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
