"""The addresses that a crawl has met, and those that it still has to visit."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.text.encoding import comparison_key


class Visit(NamedTuple):
    url: str
    streak: int = 0  # see `traps`
    depth: int = 0
    redirects: int = 0
    echoes: int = 0
    parent_markup: int = 0
    leads_on: bool = True
    is_required: bool = False  # no lesson may spare it
    diverted: str | None = None  # the address whose temporary redirect led here


class Frontier:
    """With `by_depth`, no visit starts before all nearer ones have ended, so depths are exact."""

    def __init__(self, ledger: Ledger, by_depth: bool) -> None:
        self.busy = 0
        self._ledger, self.by_depth = ledger, by_depth
        self._seen: set[str] = set()  # keys
        self._queue: deque[Visit] = deque()
        self._held: defaultdict[str, list[Visit]] = defaultdict(list)  # by the URL they wait for
        self._aside: dict[str, Visit] = {}  # by the URL that would make each needless
        self._depth = 0

    def __contains__(self, url: str) -> bool:
        return comparison_key(url) in self._seen

    def __iter__(self) -> Iterator[Visit]:
        return chain(self._queue, *self._held.values())

    def __len__(self) -> int:
        return len(self._queue) + sum(map(len, self._held.values()))

    def restore(self, visit: Visit, is_done: bool) -> None:
        self._seen.add(comparison_key(visit.url))
        self._queue += [visit] * (not is_done)

    def add(self, visit: Visit) -> None:
        """An address that was met before is not visited again, but it may prove to be nearer."""
        if visit.url in self:
            if not self.by_depth or visit.depth > self._depth:
                return
            further = [v for v in self._queue if v.url == visit.url and v.depth > visit.depth]
            if not further:
                return
            self._queue.remove(further[0])
        self._seen.add(comparison_key(visit.url))
        self._ledger.queued(visit.url, visit.streak, visit.depth)
        self.put_back(visit)

    def put_back(self, visit: Visit) -> None:
        is_next = self.by_depth and visit.depth <= self._depth
        (self._queue.appendleft if is_next else self._queue.append)(visit)

    def hold(self, visit: Visit, until: str) -> None:
        self._held[until].append(visit)

    def set_aside(self, visit: Visit, unless: str) -> None:
        if unless not in self:
            self._aside.setdefault(unless, visit)

    def take(self) -> Visit | None:
        if not (self._queue or self.busy):
            aside, self._aside = self._aside, {}
            for unless, visit in aside.items():
                if unless not in self:
                    self.add(visit)
        if not self._queue or (self.by_depth and self.busy and self._queue[0].depth > self._depth):
            return None
        self.busy, self._depth = self.busy + 1, self._queue[0].depth
        return self._queue.popleft()

    def close(self) -> None:
        """Lets go of all but what was left unvisited."""
        self._seen = set()

    def release(self, url: str) -> None:
        for visit in self._held.pop(url, ()):
            self.put_back(visit)
