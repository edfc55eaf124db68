"""What a crawl has learned of a site's parameters, so that it need not fetch every combination.

A lesson holds for one kind of page only: `page` does nothing to a post, and much to its board. One
page that goes against a lesson ends it, and whatever it had spared is then fetched after all.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sitemapsmith.pages.crawl.queries import Address, marks_of, name_of, names_in
from sitemapsmith.pages.purposes import names_a_form

PAGES_FOR_A_VALUE = 3
PAGES_AND_VALUES_FOR_A_NAME = 5
MANY_VALUES = 4
_TRIES, _TRIES_IF_PROVED = 3, 12  # failures in a row, after which a kind of trial is given up
_FIRST_TEST = 8
_MET_AT_ONCE = 5000

Group = frozenset[str]  # pairs that were dropped together


@dataclass
class _Kind:
    """What is known of the pages of one `Address.kind`. Keys say whether the page offers it."""

    by_value: defaultdict[tuple[Group, bool], set[str]] = field(
        default_factory=lambda: defaultdict(set)
    )
    by_name: defaultdict[tuple[str, bool], dict[str, str]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    matter: set[Group] = field(default_factory=set)  # see `marks_of`
    spared: list[str] = field(default_factory=list)
    uses: int = 0


class Lessons:
    def __init__(self) -> None:
        self.idle: set[str] = set()  # the names that made no other page, somewhere
        self.to_ask_again: list[str] = []
        self._kinds: defaultdict[str, _Kind] = defaultdict(_Kind)
        self._kept_names: defaultdict[str, set[frozenset[str]]] = defaultdict(set)  # by route
        self._failures: Counter[tuple[object, ...]] = Counter()
        self._proved: set[str] = set()
        self._choosers: set[tuple[str, str]] = set()  # a kind of page, and a name
        self._shapes: set[int] = set()
        self._values: defaultdict[str, list[str]] = defaultdict(list)  # two pairs of each name
        self._forms: Counter[tuple[str, str]] = Counter()  # -1 once such an address gave a page

    def meet(self, urls: Iterable[str]) -> None:
        """Takes note of one page's new links."""
        values = Counter[tuple[Address, str]]()
        for link in map(Address.of, urls):
            self._shapes.add(hash((link.route, link.names)))
            for pair in link.pairs:
                values[link.without({name_of(pair)}), name_of(pair)] += 1
                if (
                    len(known := self._values[name_of(pair)]) < 2
                    and pair not in known
                    and pair[-1] != "="
                ):
                    known.append(pair)
        many = (found for found, count in values.items() if count >= MANY_VALUES)
        self._choosers.update((plain.kind, name) for plain, name in many)

    def meet_list(self, urls: list[str]) -> None:
        """A list's addresses say as much as links do. In order, like ones stand together."""
        urls = sorted(urls)
        for start in range(0, len(urls), _MET_AT_ONCE):
            self.meet(urls[start : start + _MET_AT_ONCE])

    def is_usual(self, address: Address) -> bool:
        """Whether the site links to addresses that have just these parameters."""
        return hash((address.route, address.names)) in self._shapes

    def other_value(self, pair: str) -> str | None:
        return next((other for other in self._values[name_of(pair)] if other != pair), None)

    def chooses(self, address: Address, plain: Address, name: str) -> bool:
        """Whether the parameter picks one of many things, as an ID or a page's number does.

        It does if many links of one page differ in it, and in nothing else.
        """
        return any((rest.kind, name) in self._choosers for rest in (plain, address.without({name})))

    def is_worth_trying(self, address: Address, plain: Address) -> bool:
        is_proved = self._proved.issuperset(address.beyond(plain))
        return self._failures[_trial(address, plain)] < (_TRIES_IF_PROVED if is_proved else _TRIES)

    def are_one(
        self, address: Address, plain: Address, offers: Sequence[str], is_identical: bool
    ) -> None:
        """Unless the pages are identical, it is not known which of the pairs did what."""
        kind, dropped = self._kinds[plain.kind], address.beyond(plain)
        self._kept_names[plain.route].add(plain.names)
        self._proved.update(dropped)
        self.idle.update(names_in(dropped))
        self._failures.pop(_trial(address, plain), None)
        for group in [{pair} for pair in dropped] if is_identical else [set(dropped)]:
            is_offered = not names_in(group).isdisjoint(offers)
            pages = kind.by_value[frozenset(group), is_offered]
            pages.add(plain.url)
            if len(group) == 1:
                values = kind.by_name[name_of(min(group)), is_offered]
                if len(values) < PAGES_AND_VALUES_FOR_A_NAME and plain.url not in values.values():
                    values.setdefault(min(group), plain.url)

    def are_two(self, address: Address, plain: Address) -> None:
        self._failures[_trial(address, plain)] += 1
        kind, marks = self._kinds[plain.kind], marks_of(address.beyond(plain))
        if marks not in kind.matter:
            kind.matter.add(marks)
            undone = {url for url in kind.spared if marks <= marks_of(Address.of(url).pairs)}
            self.to_ask_again += sorted(undone)
            kind.spared = [url for url in kind.spared if url not in undone]

    def plainer(self, address: Address) -> Iterator[Address]:
        """Where a lesson may lead. Whether it does depends on what that page offers."""
        for names in sorted(
            self._kept_names.get(address.route, ()), key=lambda n: (len(n), sorted(n))
        ):
            plain = address.without(address.names - names)
            if names < address.names and self._holds(address, plain, None):
                yield plain

    def spares(self, address: Address, plain: Address, offers: Sequence[str]) -> bool:
        """Whether the address need not be fetched. Ever more rarely, one is fetched as a test."""
        if not self._holds(address, plain, offers):
            return False
        kind = self._kinds[plain.kind]
        kind.uses += 1
        if kind.uses >= _FIRST_TEST and kind.uses.bit_count() == 1:
            return False
        kind.spared.append(address.url)
        self.idle.update(names_in(address.beyond(plain)))
        return True

    def close(self) -> None:
        """Lets go of all but the names."""
        self._kinds.clear()
        self._shapes.clear()

    def saw(self, address: Address, is_form: bool) -> None:
        if address.pairs and names_a_form(address.url):
            key = address.base, address.kind
            self._forms[key] = self._forms[key] + 1 if is_form and self._forms[key] >= 0 else -1

    def is_form(self, address: Address) -> bool:
        """A board has a reply form for every post."""
        return self._forms[address.base, address.kind] >= PAGES_FOR_A_VALUE

    def _holds(self, address: Address, plain: Address, offers: Sequence[str] | None) -> bool:
        kind, dropped = self._kinds.get(plain.kind), address.beyond(plain)
        if kind is None or any(marks <= marks_of(dropped) for marks in kind.matter):
            return False

        def ways(names: Group) -> list[bool]:
            return [True, False] if offers is None else [not names.isdisjoint(offers)]

        def is_idle(group: Group) -> bool:
            found = (kind.by_value.get((group, way), ()) for way in ways(names_in(group)))
            return any(plain.url in pages or len(pages) >= PAGES_FOR_A_VALUE for pages in found)

        def is_always_idle(name: str) -> bool:
            found = (kind.by_name.get((name, way), ()) for way in ways(frozenset([name])))
            return any(len(values) >= PAGES_AND_VALUES_FOR_A_NAME for values in found)

        rest = [p for p in dropped if not (is_idle(frozenset([p])) or is_always_idle(name_of(p)))]
        return not rest or is_idle(frozenset(rest)) or is_idle(frozenset(dropped))


def _trial(address: Address, plain: Address) -> tuple[object, ...]:
    return address.route, plain.names, marks_of(address.beyond(plain))
