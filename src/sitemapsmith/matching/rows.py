"""The rows of the sheet while they are being joined. What is surer is joined first, and stands."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.model.sheet import Basis, memory_of


@dataclass(eq=False, slots=True)
class Row:
    pages: dict[str, SitePage]  # by code
    basis: Basis | None = None  # that of its least sure page
    confidence: float | None = None
    evidence: list[str] = field(default_factory=list)
    doubtful: dict[str, str] = field(default_factory=dict)  # each URL, and why
    taken_out: set[str] = field(default_factory=set)  # memories
    other_cells: dict[str, str] = field(default_factory=dict)
    was_in_sheet: bool = False

    def refuses(self, other: "Row") -> bool:
        return bool(self.taken_out) and any(
            memory_of(p.url) in self.taken_out for p in other.pages.values()
        )

    def clashes_with(self, other: "Row") -> bool:
        both = self.pages.keys() & other.pages.keys() - {X_DEFAULT}
        return any(self.pages[code] is not other.pages[code] for code in both)


class Rows:
    def __init__(self) -> None:
        self._of: dict[SitePage, Row] = {}

    def __iter__(self) -> Iterator[Row]:
        return iter(dict.fromkeys(self._of.values()))

    def __contains__(self, page: SitePage) -> bool:
        return page in self._of

    def __getitem__(self, page: SitePage) -> Row:
        return self._of[page]

    def add(self, row: Row) -> None:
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
        one.evidence += [evidence] * (evidence not in one.evidence)

    def merge(self, one: Row, other: Row) -> None:
        """The first takes in the second."""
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
