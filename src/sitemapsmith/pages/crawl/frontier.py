"""The addresses that a crawl has met, and which of them it requests next.

A crawl goes in rounds, and learns from each before it chooses the next. So the order in which
answers happen to arrive changes nothing. Plain addresses come first. Those of one shape are
requested for as long as they bring something new.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from sitemapsmith.clean.documents import names_a_file
from sitemapsmith.pages.crawl.state import CrawlState
from sitemapsmith.pages.shapes import NUMBER, SLUG, Address, is_numeric, name_of
from sitemapsmith.pages.wording import names_a_tool
from sitemapsmith.text.encoding import comparison_key

PATIENCE = 5  # so many addresses of a shape may bring nothing
_EARNED = 15  # and so many more for each one that does bring something
_TRUSTED_AFTER, _FEWEST_TRIED = 12, 3
_ON_TRIAL_A_ROUND, _CANDIDATES = 8, 200
# At the end, the shapes that were given up get some more requests: a few each, and all that are
# left where the answers so far say little of the others.
_SECOND_LOOK, _SECOND_LOOK_A_SHAPE, _SECOND_LOOK_A_TURN = 120, 4, 2
_PAGES_FOR_ONE_MORE = 10
SUSPECT_TRAP_DEPTH = 3  # see `traps`


class Visit(NamedTuple):
    url: str
    trap_depth: int = 0  # see `traps`
    depth: int = 0
    redirects: int = 0
    repeated_parents: int = 0
    parent_markup: int = 0
    leads_on: bool = True
    is_required: bool = False  # it is requested, whatever its shape has brought


class VisitResult(Enum):
    NEW = auto()  # a page to list, or a link to one
    COPY = auto()  # exactly what a plainer address shows
    HIDDEN = auto()  # a page that is gone or private
    NOTHING = auto()


@dataclass
class _Shape:
    """The addresses of one shape, and what those that were requested have brought."""

    route: str
    pairs: frozenset[str]  # as the shape has them
    patience: int = PATIENCE
    waiting: list[Visit] = field(default_factory=list)
    unreduced: list[Visit] = field(default_factory=list)  # their plain forms are yet to be added
    tried: set[str] = field(default_factory=set)  # values
    idle: Counter[frozenset[str]] = field(default_factory=Counter)  # names that changed nothing
    pages: list[str] = field(default_factory=list)  # the first that were to be listed
    leads: int = 0  # how many others led to new pages
    barren: int = 0
    spared: int = 0  # of those, so many are not held against it
    outcomes: set[VisitResult] = field(default_factory=set)

    @property
    def rank(self) -> tuple[int, int]:
        """A list's numbered pages come before its sorted views, which are judged by them."""
        return len(self.pairs), len(self.pairs - self.numbers)

    @property
    def numbers(self) -> set[str]:
        return {pair for pair in self.pairs if pair.endswith(NUMBER)}

    @property
    def new(self) -> int:
        return len(self.pages) + self.leads

    @property
    def allowance(self) -> int:
        if self.new >= _TRUSTED_AFTER:
            return len(self.waiting)
        patience = PATIENCE + _EARNED * self.new if self.new else self.patience
        return min(max(patience + self.spared - self.barren, 0), _ON_TRIAL_A_ROUND)

    @property
    def may_hide_pages(self) -> bool:
        """A parameter that has done nothing may matter elsewhere, and most posts may be private."""
        barren = self.outcomes - {VisitResult.NEW}
        if barren == {VisitResult.HIDDEN}:
            return bool(self.numbers) and not names_a_tool(self.waiting[0].url)
        return barren == {VisitResult.COPY} and all(len(names) == 1 for names in self.idle)

    def plain_form(self, url: str) -> str | None:
        return Address.of(url).without(self.idle.most_common(1)[0][0]).url if self.idle else None

    def take(self, most: int) -> list[Visit]:
        """Those with the most values that are new to us, from all over the list."""
        if any(visit.trap_depth >= SUSPECT_TRAP_DEPTH for visit in self.waiting[:most]):
            most = min(most, _ON_TRIAL_A_ROUND)
        if most >= len(self.waiting) or self.new >= _TRUSTED_AFTER:
            taken, self.waiting = self.waiting[:most], self.waiting[most:]
            return taken
        places = list(range(0, len(self.waiting), len(self.waiting) // _CANDIDATES + 1))
        places.sort(key=lambda at: crc32(self.waiting[at].url.encode()))
        values, chosen = {at: _values_in(self.waiting[at].url) for at in places}, []
        for _ in range(most):
            chosen.append(max(values, key=lambda at: len(values[at] - self.tried)))
            self.tried |= values.pop(chosen[-1])
        taken = [self.waiting[at] for at in chosen]
        for at in sorted(chosen, reverse=True):
            del self.waiting[at]
        return taken


class Frontier:
    """With `by_depth`, no visit starts before all nearer ones have ended, so depths are exact."""

    def __init__(self, state: CrawlState, is_wanted: Callable[[str], bool], by_depth: bool) -> None:
        self.on_new: Callable[[str], object] = lambda url: None
        self._state, self._is_wanted, self.by_depth = state, is_wanted, by_depth
        self._seen: set[str] = set()  # keys
        self._sure: deque[Visit] = deque()  # those that are requested in any case
        self._shapes: dict[str, _Shape] = {}
        self._active: dict[str, _Shape] = {}  # those that have an address waiting
        self._tried: dict[str, list[_Shape]] = {}  # by route
        self._fruitful: set[str] = set()  # shapes
        self._later: dict[str, Visit] = {}  # beyond the present depth, by key
        self._depth = self._pages = self._second_looks = 0

    def __contains__(self, url: object) -> bool:
        return comparison_key(str(url)) in self._seen

    def __iter__(self) -> Iterator[Visit]:
        waiting = (shape.waiting for shape in self._active.values())
        return chain(self._sure, *waiting, self._later.values())

    def __len__(self) -> int:
        waiting = sum(len(shape.waiting) for shape in self._active.values())
        return len(self._sure) + waiting + len(self._later)

    def restore(self, visit: Visit, is_done: bool) -> None:
        self._seen.add(comparison_key(visit.url))
        self.on_new(visit.url)
        if not is_done:
            self.put_back(visit)

    def add(self, visit: Visit) -> None:
        """An address that was met before is not visited again, but it may prove to be nearer."""
        key = comparison_key(visit.url)
        if key in self._seen:
            if key not in self._later or self._later[key].depth <= visit.depth:
                return
            visit = self._later.pop(key)._replace(depth=visit.depth)
        else:
            self._seen.add(key)
            self.on_new(visit.url)
        self._state.queued(visit.url, visit.trap_depth, visit.depth)
        self.put_back(visit)

    def add_as_done(self, visit: Visit) -> None:
        self._state.queued(visit.url, visit.trap_depth, visit.depth)
        self.restore(visit, is_done=True)

    def put_back(self, visit: Visit) -> None:
        if self.by_depth and visit.depth > self._depth:
            self._later[comparison_key(visit.url)] = visit
        elif visit.is_required or not (
            visit.trap_depth >= SUSPECT_TRAP_DEPTH or _may_be_spared(visit.url)
        ):
            self._sure.append(visit)
        else:
            name = shape_of(visit.url)
            if name not in self._shapes:
                route, _, query = name.partition("?")
                self._shapes[name] = _Shape(route, frozenset(filter(None, query.split("&"))))
            shape = self._active[name] = self._shapes[name]
            shape.waiting.append(visit)
            if shape.new < _TRUSTED_AFTER:
                shape.unreduced.append(visit)

    def put_first(self, urls: Iterable[str]) -> None:
        """Have these requested before all others, if they are waiting."""
        keys = set(map(comparison_key, urls))

        def is_chosen(visit: Visit) -> bool:
            return comparison_key(visit.url) in keys

        self._sure.extend(v for s in self._active.values() for v in s.waiting if is_chosen(v))
        self.drop(is_chosen)
        self._sure = deque(sorted(self._sure, key=is_chosen, reverse=True))

    def has_met_shape_of(self, url: str) -> bool:
        return shape_of(url) in self._shapes or shape_of(url) in self._fruitful

    def is_promising(self, url: str) -> bool:
        """Whether addresses like this new one have given pages."""
        shape = self._shapes.get(name := shape_of(url))
        plain = shape and shape.plain_form(url)
        if plain and name not in self._fruitful:
            return plain not in self and shape_of(plain) in self._fruitful
        return name in self._fruitful

    def next_round(self, most: int) -> list[Visit]:
        """Empty once only addresses are left that are not worth a request."""
        while not (visits := self._take(most)):
            if not (self._add_plain_forms() or self._look_again() or self._go_deeper()):
                break
        return visits

    def learn(self, url: str, outcome: VisitResult, is_listed: bool, plainer: str | None) -> None:
        """`plainer` is the address that this one turned out to stand for."""
        name = shape_of(url)
        if is_listed:
            self._pages += 1
            self._fruitful.add(name)
        if shape := self._shapes.get(name):
            if not (shape.new or shape.barren):
                self._tried.setdefault(shape.route, []).append(shape)
            shape.outcomes.add(outcome)
            if plainer and Address.of(url).extends(Address.of(plainer)):
                shape.idle[Address.of(url).names - Address.of(plainer).names] += 1
            if outcome != VisitResult.NEW:
                shape.barren += 1
            elif not is_listed:
                shape.leads += 1
            elif shape.new < _TRUSTED_AFTER:
                shape.pages.append(url)

    def review(self, urls: Iterable[str], is_listed: Callable[[str], bool]) -> None:
        """The first pages of these shapes may seem less of pages, now that more are known."""
        for name in dict.fromkeys(map(shape_of, urls)):
            if (shape := self._shapes.get(name)) and shape.pages and shape.new < _TRUSTED_AFTER:
                pages = list(filter(is_listed, shape.pages))
                shape.barren += len(shape.pages) - len(pages)
                shape.pages = pages
                if not pages:
                    self._fruitful.discard(name)

    def is_watching(self, url: str) -> bool:
        """Whether it still matters what an address like this one brings."""
        shape = self._shapes.get(shape_of(url)) if self._shapes else None
        return shape is not None and shape.new < _TRUSTED_AFTER

    def drop(self, is_dropped: Callable[[Visit], bool]) -> None:
        for shape in self._active.values():
            shape.waiting = [visit for visit in shape.waiting if not is_dropped(visit)]

    def give_up(self) -> Iterator[tuple[Visit, str | None]]:
        """Each address that is left, and the plain form that was requested in its place."""
        active, self._active = self._active, {}
        for shape in active.values():
            waiting, shape.waiting, shape.unreduced = shape.waiting, [], []
            yield from ((visit, shape.plain_form(visit.url)) for visit in waiting)

    def close(self) -> None:
        """Lets go of all but what was left unvisited."""
        self._seen, self._shapes, self._tried, self._fruitful = set(), {}, {}, set()

    def _take(self, most: int) -> list[Visit]:
        if self._sure:
            return [self._sure.popleft() for _ in range(min(most, len(self._sure)))]
        self._active = {name: shape for name, shape in self._active.items() if shape.waiting}
        shapes = [shape for shape in self._active.values() if shape.allowance]
        rank, visits = min((shape.rank for shape in shapes), default=None), list[Visit]()
        for shape in shapes:
            if shape.rank == rank and len(visits) < most and not self._inherits(shape):
                visits += shape.take(min(shape.allowance, most - len(visits)))
        return visits or (self._take(most) if shapes else [])

    def _inherits(self, shape: _Shape) -> bool:
        """More parameters make nothing of an address that gave nothing, unless one is a new ID."""
        if shape.tried or shape.barren or shape.new or shape.spared:
            return False
        tried = self._tried.get(shape.route, [])
        numbers = {pair for other in tried for pair in other.numbers}
        for other in tried if shape.numbers <= numbers else ():
            if other.pairs < shape.pairs and other.barren >= _FEWEST_TRIED and not other.new:
                shape.patience, shape.idle = 0, other.idle.copy()
                return True
        return False

    def _add_plain_forms(self) -> bool:
        """A site may link to a page only with parameters that make no difference to it."""
        known = len(self._seen)
        for shape in [shape for shape in self._active.values() if shape.idle]:
            visits, shape.unreduced = shape.unreduced, []
            for visit in visits:
                if (url := shape.plain_form(visit.url)) and self._is_wanted(url):
                    self.add(visit._replace(url=url))
        return len(self._seen) > known

    def _look_again(self) -> bool:
        left = _SECOND_LOOK + self._pages // _PAGES_FOR_ONE_MORE - self._second_looks
        spent = 0
        for shape in sorted(self._active.values(), key=lambda shape: shape.rank):
            is_owed = shape.spared < _SECOND_LOOK_A_SHAPE or shape.may_hide_pages
            if is_owed and spent < left and self._is_wanted(shape.waiting[0].url):
                shape.spared += _SECOND_LOOK_A_TURN
                spent += min(_SECOND_LOOK_A_TURN, len(shape.waiting))
        self._second_looks += spent
        return spent > 0

    def _go_deeper(self) -> bool:
        later, self._later = self._later, {}
        self._depth = min((visit.depth for visit in later.values()), default=self._depth)
        for visit in later.values():
            self.put_back(visit)
        return bool(later)


def shape_of(url: str) -> str:
    """Links that end like files go by their ending and their place, as some are pages."""
    address = Address.of(url)
    if not names_a_file(url):
        return address.shape
    *folders, name = address.base.split("/")
    # A colon marks a wiki's page about a file, as in File:Mug.png.
    start = f"{SLUG}:" if ":" in name or "%3a" in name.lower() else ""
    place = [*folders[:4], *[SLUG] * len(folders[4:])]
    return "/".join([*place, f"{start}{SLUG}.{name.rpartition('.')[2].lower()}"])


def commonest_shapes(urls: Iterable[str]) -> list[tuple[str, int]]:
    """Each as a glob that fits the first of its addresses, with their number."""
    counts, first = Counter[str](), dict[str, str]()
    for url in urls:
        counts[shape := shape_of(url)] += 1
        first.setdefault(shape, url)
    return [(_as_glob(shape, first[shape]), count) for shape, count in counts.most_common()]


def _as_glob(shape: str, url: str) -> str:
    address = Address.of(url)
    path = Address.of(shape).path.removesuffix("/") + ("/" if address.base.endswith("/") else "")
    pairs = tuple(f"{name_of(pair)}=*" if "=" in pair else "*" for pair in address.pairs)
    return unquote(Address(path.replace(NUMBER, "*"), pairs).url)


def _may_be_spared(url: str) -> bool:
    """A plain path is always requested, unless it names a file or adds a word to an ID."""
    if "?" in url or names_a_file(url):
        return True
    above, _, last = Address.of(url).route.rpartition("/")
    return NUMBER in above and last != SLUG and NUMBER not in last


def _values_in(url: str) -> set[str]:
    address = Address.of(url)
    words = (pair for pair in address.pairs if not is_numeric(pair))
    return {address.base.rpartition("/")[0], *words}
