"""The frontier: the addresses that a crawl has met, and which of them it requests next.

A site may link to a few hundred pages under millions of addresses, so not each can be requested.
A crawl goes in rounds, and learns from each before it chooses the next. So the order in which
answers happen to arrive changes nothing.

Required addresses and *plain paths*, which have no query and name no file, are always requested,
and come first. Any other waits with the addresses of its *shape*, which differ only in their
values, as /view?id=7 and /view?id=8 do. A *route* is a shape without its query.

A request is a *hit* for its shape if it brings a page to list or a link to one, and else a *miss*.
A shape is on trial until it has had enough hits to be trusted. `next_round` tries these in order:

1. It takes as many addresses of each shape as its hits and misses allow, plainest shapes first.
2. It adds the *plain forms* of waiting addresses: each without the parameters that made no
   difference on other addresses of its shape.
3. It gives some of the shapes that have run out of requests a second look.
4. With --max-depth, it goes one link deeper.

What is left after that is given up, and gets no request.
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

# The trial of a shape.
_MISSES_ALLOWED = 5  # a shape with no hit gets so many requests
_MISSES_PER_HIT = 15  # and each hit allows so many more misses
_HITS_FOR_TRUST = 12  # from here on, all its addresses are requested
_TRIAL_REQUESTS_PER_ROUND = 8  # few enough to learn from them before more are spent
_CANDIDATES = 200  # a round's requests are chosen among so many of a shape's addresses
_MISSES_TO_RULE_OUT = 3  # so many misses and no hit also rule out the shape with more parameters

# The second look at shapes that have run out of requests.
_SECOND_LOOKS = 120  # a whole crawl may spend so many requests on it
_PAGES_FOR_ONE_MORE = 10  # and one more for each so many listed pages
_SECOND_LOOKS_PER_SHAPE = 4  # a shape gets no more, unless it may hide pages
_SECOND_LOOKS_PER_TURN = 2  # the shapes take turns, so that one does not use them all up

# From this `trap_depth` on, an address may be in a trap, and even a plain path is put on trial.
SUSPECT_TRAP_DEPTH = 3

_PARTS_TO_FIRST_FOLDER = 4  # of https://host/folder, between its slashes


class Visit(NamedTuple):
    """An address to request, and how the crawl came to it."""

    url: str
    # This is 1 if a page of the same route linked to it, and one more for each such page in a row
    # that showed nothing new. `traps` counts it.
    trap_depth: int = 0
    depth: int = 0  # the links from the start, for --max-depth
    redirects: int = 0  # the redirects in a row that led to it
    repeated_parents: int = 0  # the pages in a row above it that repeated their parent's links
    parent_links_hash: int = 0  # a hash of the links of the page that linked to it
    leads_on: bool = True  # its own links are followed
    is_required: bool = False  # it is requested, whatever its shape has brought


class VisitResult(Enum):
    """What a request has brought. The first is a hit, and the others are misses."""

    NEW = auto()  # a page to list, or a link to one
    COPY = auto()  # exactly what a plainer address shows
    HIDDEN = auto()  # a page that is gone or private
    NOTHING = auto()


@dataclass
class _Shape:
    """The waiting addresses of one shape, and what those that were requested have brought."""

    route: str
    pairs: frozenset[str]  # its parameters, with placeholders for their values, as in id=#
    waiting: list[Visit] = field(default_factory=list)
    lacking_plain_form: list[Visit] = field(default_factory=list)  # it is not queued yet
    tried_values: set[str] = field(default_factory=set)
    # How often each set of parameters made no difference to the page.
    ignored_names: Counter[frozenset[str]] = field(default_factory=Counter)
    pages: list[str] = field(default_factory=list)  # the first hits that were pages to list
    link_only_hits: int = 0  # the hits that only linked to such pages
    misses: int = 0
    misses_allowed: int = _MISSES_ALLOWED  # for as long as it has no hit
    second_looks: int = 0  # the further misses that it has been granted
    results: set[VisitResult] = field(default_factory=set)

    @property
    def rank(self) -> tuple[int, int]:
        """Sort by the fewest parameters, and then by the fewest that are no numbers.

        So a list's numbered pages come before its sorted views, which are judged by them.
        """
        return len(self.pairs), len(self.pairs - self.numeric_pairs)

    @property
    def numeric_pairs(self) -> set[str]:
        return {pair for pair in self.pairs if pair.endswith(NUMBER)}

    @property
    def hits(self) -> int:
        return len(self.pages) + self.link_only_hits

    @property
    def is_trusted(self) -> bool:
        return self.hits >= _HITS_FOR_TRUST

    @property
    def allowance(self) -> int:
        """The shape may have so many requests in the next round."""
        if self.is_trusted:
            return len(self.waiting)
        allowed = self.misses_allowed
        if self.hits:
            allowed = _MISSES_ALLOWED + _MISSES_PER_HIT * self.hits
        left = max(allowed + self.second_looks - self.misses, 0)
        return min(left, _TRIAL_REQUESTS_PER_ROUND)

    @property
    def may_hide_pages(self) -> bool:
        """Tell whether its misses say little about its other addresses."""
        kinds_of_miss = self.results - {VisitResult.NEW}
        if kinds_of_miss == {VisitResult.HIDDEN}:
            # Most of a board's posts may be private, and yet some be public.
            return bool(self.numeric_pairs) and not names_a_tool(self.waiting[0].url)
        if kinds_of_miss == {VisitResult.COPY}:
            # A single parameter that did nothing on some pages may matter on others.
            return all(len(names) == 1 for names in self.ignored_names)
        return False

    def plain_form(self, url: str) -> str | None:
        """Return the address without the parameters that most often made no difference."""
        if not self.ignored_names:
            return None
        [(names, _)] = self.ignored_names.most_common(1)
        return Address.of(url).without(names).url

    def take(self, most: int) -> list[Visit]:
        """Remove the addresses to request next, and return them."""
        if any(visit.trap_depth >= SUSPECT_TRAP_DEPTH for visit in self.waiting[:most]):
            most = min(most, _TRIAL_REQUESTS_PER_ROUND)
        if most >= len(self.waiting) or self.is_trusted:
            taken, self.waiting = self.waiting[:most], self.waiting[most:]
            return taken
        return self._take_sample(most)

    def _take_sample(self, size: int) -> list[Visit]:
        """A trial learns most from addresses from all over the list, with untried values."""
        step = len(self.waiting) // _CANDIDATES + 1
        places = list(range(0, len(self.waiting), step))
        # A hash shuffles them in the same way on every run.
        places.sort(key=lambda at: crc32(self.waiting[at].url.encode()))
        values = {at: _values_in(self.waiting[at].url) for at in places}
        chosen = []
        for _ in range(size):
            best = max(values, key=lambda at: len(values[at] - self.tried_values))
            chosen.append(best)
            self.tried_values |= values.pop(best)
        taken = [self.waiting[at] for at in chosen]
        for at in sorted(chosen, reverse=True):
            del self.waiting[at]
        return taken


class Frontier:
    """Holds the waiting addresses. `url in frontier` tells whether one has ever been met.

    `is_wanted` tells whether an address could be listed at all. With `by_depth`, no visit starts
    before all nearer ones have ended, so depths are exact.
    """

    def __init__(self, state: CrawlState, is_wanted: Callable[[str], bool], by_depth: bool) -> None:
        self.on_new: Callable[[str], object] = lambda url: None
        self.by_depth = by_depth
        self._state = state
        self._is_wanted = is_wanted
        self._met: set[str] = set()  # comparison keys
        self._sure: deque[Visit] = deque()  # these are requested in any case
        self._shapes: dict[str, _Shape] = {}  # by name
        self._active: dict[str, _Shape] = {}  # the shapes that have an address waiting
        self._tried: dict[str, list[_Shape]] = {}  # the shapes that have had an answer, by route
        self._shapes_with_pages: set[str] = set()  # names, of plain paths' shapes too
        self._deeper: dict[str, Visit] = {}  # these lie beyond the present depth; by key
        self._depth = 0
        self._listed_pages = 0
        self._second_looks_spent = 0

    def __contains__(self, url: object) -> bool:
        return comparison_key(str(url)) in self._met

    def __iter__(self) -> Iterator[Visit]:
        waiting = (shape.waiting for shape in self._active.values())
        return chain(self._sure, *waiting, self._deeper.values())

    def __len__(self) -> int:
        waiting = sum(len(shape.waiting) for shape in self._active.values())
        return len(self._sure) + waiting + len(self._deeper)

    # Adding and removing addresses.

    def add(self, visit: Visit) -> None:
        """An address that was met before is not visited again, but it may prove to be nearer."""
        key = comparison_key(visit.url)
        if key in self._met:
            if key not in self._deeper or self._deeper[key].depth <= visit.depth:
                return
            visit = self._deeper.pop(key)._replace(depth=visit.depth)
        else:
            self._met.add(key)
            self.on_new(visit.url)
        self._state.queued(visit.url, visit.trap_depth, visit.depth)
        self.enqueue(visit)

    def add_as_done(self, visit: Visit) -> None:
        """Take note of an address that a trial has requested already."""
        self._state.queued(visit.url, visit.trap_depth, visit.depth)
        self.restore(visit, is_done=True)

    def restore(self, visit: Visit, is_done: bool) -> None:
        """Take in an address that the stored state has already."""
        self._met.add(comparison_key(visit.url))
        self.on_new(visit.url)
        if not is_done:
            self.enqueue(visit)

    def enqueue(self, visit: Visit) -> None:
        """Have an address that has been met wait for a request."""
        if self.by_depth and visit.depth > self._depth:
            self._deeper[comparison_key(visit.url)] = visit
        elif _is_always_requested(visit):
            self._sure.append(visit)
        else:
            name = shape_of(visit.url)
            if name not in self._shapes:
                route, _, query = name.partition("?")
                self._shapes[name] = _Shape(route, frozenset(filter(None, query.split("&"))))
            shape = self._active[name] = self._shapes[name]
            shape.waiting.append(visit)
            if not shape.is_trusted:
                shape.lacking_plain_form.append(visit)

    def put_first(self, urls: Iterable[str]) -> None:
        """Have these requested before all others, if they are waiting."""
        keys = set(map(comparison_key, urls))

        def is_chosen(visit: Visit) -> bool:
            return comparison_key(visit.url) in keys

        for shape in self._active.values():
            self._sure.extend(filter(is_chosen, shape.waiting))
        self.drop(is_chosen)
        self._sure = deque(sorted(self._sure, key=is_chosen, reverse=True))

    def drop(self, is_dropped: Callable[[Visit], bool]) -> None:
        """Remove some of the addresses that wait with their shapes."""
        for shape in self._active.values():
            shape.waiting = [visit for visit in shape.waiting if not is_dropped(visit)]

    def give_up(self) -> Iterator[tuple[Visit, str | None]]:
        """Remove each address that is left, and yield it with its plain form, if it has one."""
        active, self._active = self._active, {}
        for shape in active.values():
            waiting = shape.waiting
            shape.waiting, shape.lacking_plain_form = [], []
            yield from ((visit, shape.plain_form(visit.url)) for visit in waiting)

    def close(self) -> None:
        """Let go of all but the addresses that were left unvisited."""
        self._met, self._shapes, self._tried, self._shapes_with_pages = set(), {}, {}, set()

    # Learning from the answers.

    def learn(self, url: str, result: VisitResult, is_listed: bool, plainer: str | None) -> None:
        """Count a hit or a miss. `plainer` is the address that `url` turned out to stand for."""
        name = shape_of(url)
        if is_listed:
            self._listed_pages += 1
            self._shapes_with_pages.add(name)
        if (shape := self._shapes.get(name)) is None:
            return
        if not (shape.hits or shape.misses):
            self._tried.setdefault(shape.route, []).append(shape)
        shape.results.add(result)
        if plainer and Address.of(url).extends(Address.of(plainer)):
            shape.ignored_names[Address.of(url).names - Address.of(plainer).names] += 1
        if result != VisitResult.NEW:
            shape.misses += 1
        elif not is_listed:
            shape.link_only_hits += 1
        elif not shape.is_trusted:
            shape.pages.append(url)

    def review(self, urls: Iterable[str], is_listed: Callable[[str], bool]) -> None:
        """Judge the hits of these URLs' shapes again, as later pages may show them to be copies."""
        for name in dict.fromkeys(map(shape_of, urls)):
            if (shape := self._shapes.get(name)) and shape.pages and not shape.is_trusted:
                pages = list(filter(is_listed, shape.pages))
                shape.misses += len(shape.pages) - len(pages)
                shape.pages = pages
                if not pages:
                    self._shapes_with_pages.discard(name)

    def is_on_trial(self, url: str) -> bool:
        """Tell whether it still matters what an address like this one brings."""
        shape = self._shapes.get(shape_of(url)) if self._shapes else None
        return shape is not None and not shape.is_trusted

    def has_met_shape_of(self, url: str) -> bool:
        return shape_of(url) in self._shapes or shape_of(url) in self._shapes_with_pages

    def is_promising(self, url: str) -> bool:
        """Tell whether addresses like this new one, or like its plain form, have given pages."""
        name = shape_of(url)
        if name in self._shapes_with_pages:
            return True
        plain = self._shapes[name].plain_form(url) if name in self._shapes else None
        if plain is None or plain in self:
            return False
        return shape_of(plain) in self._shapes_with_pages

    # Choosing a round.

    def next_round(self, most: int) -> list[Visit]:
        """Return the next requests, or none once no address that is left is worth one."""
        while not (visits := self._take(most)):
            # Each of these tells whether it has made more addresses worth a request.
            if not (self._add_plain_forms() or self._grant_second_looks() or self._go_deeper()):
                break
        return visits

    def _take(self, most: int) -> list[Visit]:
        if self._sure:
            return [self._sure.popleft() for _ in range(min(most, len(self._sure)))]
        self._active = {name: shape for name, shape in self._active.items() if shape.waiting}
        shapes = [shape for shape in self._active.values() if shape.allowance]
        if not shapes:
            return []
        plainest = min(shape.rank for shape in shapes)
        visits: list[Visit] = []
        for shape in shapes:
            if shape.rank != plainest or len(visits) >= most:
                continue
            if failed := self._failed_plainer_shape(shape):
                shape.misses_allowed = 0
                shape.ignored_names = failed.ignored_names.copy()
            else:
                visits += shape.take(min(shape.allowance, most - len(visits)))
        # If the plainest shapes have all been ruled out, it is the turn of the next ones.
        return visits or self._take(most)

    def _failed_plainer_shape(self, shape: _Shape) -> _Shape | None:
        """Find a shape that failed with only some of these parameters, unless this adds an ID."""
        if shape.tried_values or shape.misses or shape.hits or shape.second_looks:
            return None  # its own trial has begun
        tried = self._tried.get(shape.route, [])
        if not shape.numeric_pairs <= {pair for other in tried for pair in other.numeric_pairs}:
            return None
        for other in tried:
            if other.pairs < shape.pairs and other.misses >= _MISSES_TO_RULE_OUT and not other.hits:
                return other
        return None

    def _add_plain_forms(self) -> bool:
        """A site may link to a page only with parameters that make no difference to it."""
        met_before = len(self._met)
        for shape in [shape for shape in self._active.values() if shape.ignored_names]:
            visits, shape.lacking_plain_form = shape.lacking_plain_form, []
            for visit in visits:
                if (url := shape.plain_form(visit.url)) and self._is_wanted(url):
                    self.add(visit._replace(url=url))
        return len(self._met) > met_before

    def _grant_second_looks(self) -> bool:
        budget = _SECOND_LOOKS + self._listed_pages // _PAGES_FOR_ONE_MORE
        spent_before = self._second_looks_spent
        for shape in sorted(self._active.values(), key=lambda shape: shape.rank):
            if self._second_looks_spent >= budget:
                break
            is_owed = shape.second_looks < _SECOND_LOOKS_PER_SHAPE or shape.may_hide_pages
            if is_owed and self._is_wanted(shape.waiting[0].url):
                shape.second_looks += _SECOND_LOOKS_PER_TURN
                self._second_looks_spent += min(_SECOND_LOOKS_PER_TURN, len(shape.waiting))
        return self._second_looks_spent > spent_before

    def _go_deeper(self) -> bool:
        deeper, self._deeper = self._deeper, {}
        self._depth = min((visit.depth for visit in deeper.values()), default=self._depth)
        for visit in deeper.values():
            self.enqueue(visit)
        return bool(deeper)


def shape_of(url: str) -> str:
    """Return the URL's shape. For a link that ends like a file, that is its folder and ending."""
    address = Address.of(url)
    if not names_a_file(url):
        return address.shape
    *folders, name = address.base.split("/")
    # A name with a colon is a wiki's page about a file, as File:Mug.png is.
    start = f"{SLUG}:" if ":" in name or "%3a" in name.lower() else ""
    kept = folders[:_PARTS_TO_FIRST_FOLDER]
    place = [*kept, *[SLUG] * (len(folders) - len(kept))]
    return "/".join([*place, f"{start}{SLUG}.{name.rpartition('.')[2].lower()}"])


def commonest_shapes(urls: Iterable[str]) -> list[tuple[str, int]]:
    """Return each shape as a glob that fits its first address, with its number of addresses."""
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


def _is_always_requested(visit: Visit) -> bool:
    """A plain path is, unless it may be in a trap, names a file or adds a word to an ID."""
    if visit.is_required:
        return True
    if visit.trap_depth >= SUSPECT_TRAP_DEPTH or "?" in visit.url or names_a_file(visit.url):
        return False
    above, _, last = Address.of(visit.url).route.rpartition("/")
    adds_a_word = NUMBER in above and last != SLUG and NUMBER not in last  # as /item/7/edit does
    return not adds_a_word


def _values_in(url: str) -> set[str]:
    """Return its folder, and its parameters that are words. Each may choose a kind of page."""
    address = Address.of(url)
    words = (pair for pair in address.pairs if not is_numeric(pair))
    return {address.base.rpartition("/")[0], *words}
