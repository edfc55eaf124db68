"""Telling links that go on for ever from those that only go on for long.

A long archive and an endless calendar both lead from page to like page. The archive keeps
bringing something new; a streak of pages that bring nothing is barren, and only so long a one is
followed.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sitemapsmith.model import examples as ex
from sitemapsmith.model.facts import PageFacts
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject

CRAWL_TRAP = Rule(
    "crawl-trap", Subject.PAGE, Severity.WARNING, Action.SKIPPED,
    title="Some links go on without end",
    reason="Links here go on without end, as in a repeating path, a calendar or a set of filters. "
    "The crawl stopped following them.",
    remedy="Keep search engines out of those addresses with robots.txt.",
    tip="--exclude keeps a crawl out of them.",
    bad=ex.home('<a href="/more/more/more/more/">More</a>'),
    good=ex.listed_page(),
)  # fmt: skip

WATCHED_STREAK = 5  # from here on, a page's wording is wanted
KEPT_STREAK = 12  # of a streak that proves endless, this much is still listed
MAX_CALENDAR_STREAK = 36
MAX_BARREN_STREAK = 1000
MAX_SEGMENTS = MAX_PARAMETERS = 30
_MAX_REPEATS = 3
_COMBINATIONS, _COMBINATIONS_A_VALUE = 200, 30

_CALENDAR = re.compile(
    r"(?i)calendar|[?&](?:year|month|week|day|date|yy|mm|ym)="
    r"|[/=](?:19|2\d)\d\d(?:[-/](?:0?[1-9]|1[0-2])(?:[-/][0-3]?\d)?)(?:/?$|/?[?&])"
)
_NUMBER = re.compile(r"-?\d+")


def shape_of(url: str) -> str:
    """The same for URLs that differ only in their numbers, and for all of one calendar's."""
    start = url.index("/", 8)
    if _CALENDAR.search(url, start):
        return "calendar " + _NUMBER.sub("#", re.split(r"[/?]", url[start + 1 :])[0])
    return url[:start] + _NUMBER.sub("#", url[start:])


@dataclass
class _Filters:
    values: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    combinations: int = 0


class Traps:
    def __init__(self) -> None:
        self.found: dict[str, tuple[str, str]] = {}  # by shape: the first URL refused, and why
        self._brought: defaultdict[str, set[int]] = defaultdict(set)
        self._days: Counter[int] = Counter()  # a calendar's pages, by likeness
        self._filters: defaultdict[str, _Filters] = defaultdict(_Filters)

    def issues(self, file: str) -> list[Issue]:
        return [Issue(CRAWL_TRAP, why, file, None, url) for url, why in self.found.values()]

    def note(self, page: PageFacts) -> None:
        if page.likeness and _CALENDAR.search(page.url, page.url.index("/", 8)):
            self._days[page.likeness] += 1

    def holds(self, page: PageFacts, streak: int) -> bool:
        """Whether the page lies deep in an endless streak, or is such a calendar's empty day."""
        is_spare = streak > KEPT_STREAK or (streak > 0 and self._days[page.likeness] > 1)
        return is_spare and shape_of(page.url) in self.found

    def next_streak(self, page: PageFacts, shape: str, streak: int) -> int:
        """The barren streak of a page of the same shape that this one links to."""
        if streak < WATCHED_STREAK:
            return streak + 1
        things = {page.wording, *(hash(url) for url in page.links if shape_of(url) != shape)}
        is_barren = things <= self._brought[shape]
        self._brought[shape] |= things
        return streak + 1 if is_barren else WATCHED_STREAK

    def admits(self, url: str, shape: str, streak: int, echoes: int) -> bool:
        """`echoes` counts the pages above it that had the very same links."""
        path, _, query = url.partition("?")
        segments = path.split("/")[3:]
        words = [segment for segment in segments if not segment.isdigit()]
        repeats = max(map(words.count, words)) if len(words) > _MAX_REPEATS else 0
        if len(segments) > MAX_SEGMENTS or repeats > _MAX_REPEATS or echoes >= _MAX_REPEATS:
            shape, reason = "/".join(url.split("/")[:4]), "a path that repeats"
        elif streak > (MAX_CALENDAR_STREAK if shape.startswith("calendar") else MAX_BARREN_STREAK):
            reason = f"{'a calendar' if shape.startswith('calendar') else 'pages'} with no end"
        elif query and self._is_one_filter_too_many(path, query):
            shape, reason = f"{path}?", "filters in endless combinations"
        else:
            return True
        self.found.setdefault(shape, (url, reason))
        return False

    def _is_one_filter_too_many(self, path: str, query: str) -> bool:
        """A board's every post has a new number; filters only recombine what was seen."""
        pairs = [pair.partition("=") for pair in query.split("&")]
        values = [(name, one) for name, _, text in pairs for one in re.split("(?i),|%2C|%7C", text)]
        filters = self._filters[path]
        is_new = any(value not in filters.values[name] for name, value in values)
        for name, value in values:
            filters.values[name].add(value)
        if is_new or len(values) < 3:
            return len(values) > MAX_PARAMETERS
        filters.combinations += 1
        most_values = max(map(len, filters.values.values()))
        return filters.combinations > _COMBINATIONS + _COMBINATIONS_A_VALUE * most_values
