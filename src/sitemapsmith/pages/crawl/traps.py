"""Telling links that go on for ever from those that only go on for long.

A long archive and an endless calendar both lead from page to like page. The archive keeps showing
something new: words, pictures, figures or links. A visit's `trap_depth` counts the like pages
before it that showed nothing new, and only so many such pages are requested.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from enum import StrEnum
from itertools import pairwise
from urllib.parse import unquote

from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages import blocks
from sitemapsmith.pages.crawl.frontier import SUSPECT_TRAP_DEPTH, Visit
from sitemapsmith.pages.shapes import Address, holds_an_address, is_dated
from sitemapsmith.policy.verdict import CRAWL_TRAP
from sitemapsmith.text.messages import Message


class Trap(StrEnum):
    """A crawl's progress stores these values, so they never change."""

    CALENDAR = "calendar"
    FILTERS = "filters"
    PAGES = "pages"
    PATH = "path"


_MESSAGES = {
    Trap.CALENDAR: Message("a calendar with no end"),
    Trap.FILTERS: Message("filters in endless combinations"),
    Trap.PAGES: Message("pages with no end"),
    Trap.PATH: Message("a path that repeats"),
}
# So many pages in a row may show nothing new. Dates and filters can be counted on for ever.
_MOST_STALE = {Trap.CALENDAR: 24, Trap.FILTERS: 24, Trap.PAGES: 1000}
MAX_SEGMENTS = 30  # of a path
MAX_PARAMETERS = 30
_MAX_REPEATS = 3  # of a word in a path, or of one page's links on the pages below it
_TRUSTED_RUN = 16  # after so many new pages in a row, only one in so many is looked at
_REMEMBERED_THINGS = 200_000

_YEAR = re.compile(r"\b(?:19|2\d)\d\d(?!\d)")
_DAYS_IN_A_ROW = 3  # so many small numbers that count up are a calendar's grid
_LAST_DAY = 31


class Traps:
    """Finds the traps of one crawl. `known` holds the addresses that the crawl has met."""

    def __init__(self, known: Container[str], steady: Callable[[str], str]) -> None:
        self.found: dict[str, tuple[str, Trap]] = {}  # by kind: where it was cut off, and why
        self._known, self._steady = known, steady
        self._shown: defaultdict[str, set[int]] = defaultdict(set)  # by route
        self._new_in_a_row: Counter[str] = Counter()  # by shape
        self._stale: Counter[str] = Counter()  # by kind

    def issues(self, file: str) -> list[Issue]:
        return [
            Issue(CRAWL_TRAP, _MESSAGES[trap], file, None, url) for url, trap in self.found.values()
        ]

    def next_trap_depth(self, record: PageRecord, visit: Visit, new_links: Sequence[str]) -> int:
        """Return the `trap_depth` of the like pages that this one links to."""
        address = Address.of(record.url)
        # Comparing is slow, so where every page has been new, only a sample is looked at.
        self._new_in_a_row[address.shape] += 1
        run = self._new_in_a_row[address.shape]
        if (
            run > _TRUSTED_RUN
            and run % _TRUSTED_RUN
            and visit.trap_depth <= 1
            and not is_dated(record.url)
        ):
            return 1
        shown, things = self._shown[address.route], self._things_in(record)
        is_new = not things <= shown or any(_leads_away(address, link) for link in new_links)
        if len(shown) > _REMEMBERED_THINGS:
            shown.clear()
        shown |= things
        if not is_new:
            del self._new_in_a_row[address.shape]
        if visit.trap_depth >= SUSPECT_TRAP_DEPTH:
            kind, reason = self._kind_of(address)
            self._stale[kind] = 0 if is_new else self._stale[kind] + 1
            if self._stale[kind] >= _MOST_STALE[reason]:
                self.found.setdefault(kind, (record.url, reason))
        return 1 if is_new else max(visit.trap_depth, 1) + 1

    def note_unrequested(self, visit: Visit) -> None:
        """A calendar is also cut off where the crawl gives up on its empty pages."""
        if visit.trap_depth > 1 and is_dated(visit.url):
            kind, reason = self._kind_of(Address.of(visit.url))
            self.found.setdefault(kind, (visit.url, reason))

    def holds(self, url: str) -> bool:
        return bool(self.found) and self._kind_of(Address.of(url))[0] in self.found

    def admits(self, visit: Visit) -> bool:
        """Tell whether the visit may be made, and take note of a trap that its address shows."""
        address = Address.of(visit.url)
        segments = address.base.split("/")[3:]
        words = [segment for segment in segments if not segment.isdigit()]
        repeats = max(map(words.count, words)) if len(words) > _MAX_REPEATS else 0
        if (
            len(segments) > MAX_SEGMENTS
            or repeats > _MAX_REPEATS
            or visit.repeated_parents >= _MAX_REPEATS
        ):
            top = "/".join(visit.url.split("/")[:4])
            self.found.setdefault(f"{top}/**", (visit.url, Trap.PATH))
            return False
        if len(address.pairs) > MAX_PARAMETERS:
            self.found.setdefault(f"{address.route}?", (visit.url, Trap.FILTERS))
            return False
        return visit.trap_depth < SUSPECT_TRAP_DEPTH or not self.holds(visit.url)

    def stale_among(self, pages: Iterable[tuple[PageRecord, int]]) -> set[str]:
        """Return the URLs in traps that show nothing of their own. Each page has its trap depth."""
        things = {
            record.url: self._things_in(record)
            for record, trap_depth in (pages if self.found else ())
            if trap_depth and self.holds(record.url)
        }
        uses = Counter(thing for own in things.values() for thing in own)
        return {url for url, own in things.items() if all(uses[thing] > 1 for thing in own)}

    def _kind_of(self, address: Address) -> tuple[str, Trap]:
        """Return what the pages of one trap have in common, and what such a trap is called."""
        if is_dated(address.url):
            return f"{address.route} by date", Trap.CALENDAR
        # A filter can be added in any order, while a chapter belongs to one book.
        parents = (address.without({name}).url in self._known for name in address.names)
        if len(address.pairs) > 2 and sum(parents) > 1:
            return f"{address.route}?", Trap.FILTERS
        return address.shape, Trap.PAGES

    def _things_in(self, record: PageRecord) -> set[int]:
        """Hash its words, pictures and figures, apart from dates and what its address says."""
        shown = record.fingerprint
        if shown is None or shown.is_brief:
            return set(map(hash, shown.text if shown else ()))
        texts = [record.title, *shown.text, *shown.items]
        things: set[object] = {text for text in texts if not blocks.is_whole(text)}
        lines = [self._steady(text) for text in texts if blocks.is_whole(text)]
        address = unquote(record.url[record.url.index("/", 8) :])
        things |= {*blocks.WORD.findall(" ".join(lines))} - {*blocks.WORD.findall(address)}
        in_address = {int(number[:12]) for number in re.findall(r"\d+", address)}
        if figures := _without_days(
            [
                n
                for line in filter(blocks.FIGURE.search, lines)
                for n in _figures_in(line, in_address)
            ]
        ):
            things.add(tuple(figures))
        return set(map(hash, things))


def _figures_in(line: str, in_address: set[int]) -> list[str]:
    numbers = blocks.FIGURE.findall(line)
    whole = {n: int(n) for n in numbers if n.isdecimal() and len(n) < 13}
    days = {n for n, value in whole.items() if value <= _LAST_DAY}
    dates = days | set(filter(_YEAR.fullmatch, whole)) if _YEAR.search(line) else set()
    # A page names itself, and the pages before and after it.
    near = {
        n for n, value in whole.items() if not in_address.isdisjoint(range(value - 1, value + 2))
    }
    return [number for number in numbers if number not in dates and number not in near]


def _without_days(figures: list[str]) -> list[str]:
    """Small numbers that count up are the days of a week or a month."""
    small = [
        int(n) if n.isdecimal() and len(n) < 3 and int(n) <= _LAST_DAY else -1 for n in figures
    ]
    is_a_grid = sum(a + 1 == b for a, b in pairwise(small) if a > 0) >= _DAYS_IN_A_ROW
    return [n for n, value in zip(figures, small, strict=True) if value < 0 or not is_a_grid]


def _leads_away(address: Address, link: str) -> bool:
    """Tell whether the link is to something else than one more page of the same run."""
    other = Address.of(link)
    if is_dated(link) or any(map(holds_an_address, other.pairs)):
        return False
    is_alike = other.route == address.route and (other.names & address.names or not other.pairs)
    return not is_alike
