"""Joining the rows that nothing declares: by language switcher, by address, then by content."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from sitemapsmith.clean.locales import Locale, Shared
from sitemapsmith.matching.evidence import evidence_for
from sitemapsmith.matching.overlap import Pair
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.matching.pairing import SURE, Pairing
from sitemapsmith.matching.rows import Rows
from sitemapsmith.model.options import Progress
from sitemapsmith.model.sheet import Basis
from sitemapsmith.text.encoding import comparison_key

# Each language is compared with the largest few, as comparing all would take time by the square.
_PIVOTS = 3
_SAME_ADDRESS = "Their addresses differ only in the language."
# A board may count each language's posts apart, so that /ko/news/17 is not /en/news/17.
_NUMBERED = re.compile(r"(?:^|[/=])[0-9]+(?:\.\w+)?/?(?:$|[?&])")
_LEAST_PROOFS = 3

PagePair = tuple[SitePage, SitePage]


class Finder:
    def __init__(self, pages: Sequence[SitePage], rows: Rows, locales: Sequence[Locale]) -> None:
        """`locales` are those that were found, and not stated."""
        self.hints: list[str] = []
        self.addresses_mislead = False
        self._rows = rows
        by_language = defaultdict(list)
        for page in pages:
            by_language[str(page.language)].append(page)
        self.by_language = dict(
            sorted(by_language.items(), key=lambda item: (-len(item[1]), item[0]))
        )
        self._addressed = list(_at_one_address(self.by_language, locales))
        self._numbered = [pair for shared, pair in self._addressed if _NUMBERED.search(shared.rest)]

    def run(self, progress: Progress) -> None:
        one_way = self._follow_switchers()
        for shared, pair in self._addressed:
            if not _NUMBERED.search(shared.rest):
                self._rows.join(*pair, Basis.PATTERN, _SAME_ADDRESS)
        codes = list(self.by_language)
        languages = [pair for pair in combinations(codes, 2) if pair[0] in codes[:_PIVOTS]]
        for done, (first, second) in enumerate(languages):
            progress("Matching", done, len(languages), f"{first} and {second}")
            self._by_content(first, second)
        self._by_numbers()
        for pair in one_way:
            self._rows.doubt(*pair, "The language switcher leads there, but not back.")

    def _follow_switchers(self) -> list[PagePair]:
        """A switcher with nothing to offer leads to a home page, which does not lead back.

        Returns the links that go one way, but are the only ones to their page.
        """
        one_way = []
        for page in (page for pages in self.by_language.values() for page in pages):
            others = [
                other
                for other in page.switches
                if other.language != page.language and other in self._rows
            ]
            mutual = [other for other in others if page in other.switches]
            one_way += [(page, other) for other in others if other not in mutual]
            for other in mutual:
                if _is_only_partner(page, other) and _is_only_partner(other, page):
                    evidence = "Their language switchers lead to each other."
                    self._rows.join(page, other, Basis.SWITCHER, evidence)
        arrivals = Counter((page.language, other) for page, other in one_way)
        return [(page, other) for page, other in one_way if arrivals[page.language, other] == 1]

    def _by_content(self, first: str, second: str) -> None:
        rows = self._rows
        sides = [
            [page for page in self.by_language[code] if page.was_read] for code in (first, second)
        ]
        open_pages = [
            [number for number, page in enumerate(pages) if other not in rows[page].pages]
            for pages, other in zip(sides, (second, first), strict=True)
        ]
        if not all(open_pages):
            return
        numbers = {page: number for number, page in enumerate(sides[1])}
        partners = (rows[page].pages.get(second) for page in sides[0])
        known: list[Pair] = [
            (n, numbers[page]) for n, page in enumerate(partners) if page in numbers
        ]
        pairing = Pairing(*sides)
        for proposal in pairing.run(known, open_pages):
            pair = sides[0][proposal.pair[0]], sides[1][proposal.pair[1]]
            evidence, confidence = evidence_for(proposal, pairing), proposal.confidence
            if confidence >= SURE:
                rows.join(*pair, Basis.CONTENT, evidence, confidence)
            else:
                rows.doubt(*pair, f"The confidence is {confidence:.2f}. {evidence}")

    def _by_numbers(self) -> None:
        """The pairs that are known by now show whether the languages share their numbers."""
        rows = self._rows
        proofs = sum(rows[first] is rows[second] for first, second in self._numbered)
        disproofs = sum(rows[first].clashes_with(rows[second]) for first, second in self._numbered)
        self.addresses_mislead = disproofs > proofs
        if self.addresses_mislead:
            self.hints.append(
                "Pages with the same number in their address are often no translations here, so "
                "--locale would pair them wrongly. Use the sheet without it."
            )
            return
        for pair in self._numbered:
            if proofs >= max(_LEAST_PROOFS, 20 * disproofs):
                rows.join(*pair, Basis.PATTERN, _SAME_ADDRESS)
            else:
                rows.doubt(*pair, f"{_SAME_ADDRESS} But each language may count its pages apart.")


def _is_only_partner(page: SitePage, other: SitePage) -> bool:
    return (
        sum(one.language == other.language and page in one.switches for one in page.switches) == 1
    )


def _at_one_address(
    by_language: Mapping[str, Sequence[SitePage]], locales: Sequence[Locale]
) -> Iterator[tuple[Shared, PagePair]]:
    firsts: dict[Shared, SitePage] = {}
    for code, pages in by_language.items() if locales else ():
        for page in pages:
            key = comparison_key(page.url)
            locale = next((locale for locale in locales if locale.fits(key)), None)
            if locale and code in locale.codes:
                shared = locale.shared_part(key)
                if (first := firsts.setdefault(shared, page)) is not page:
                    yield shared, (first, page)
