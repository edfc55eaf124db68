"""The links between a site's pages: who links to an address, and what the home page leads to."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import Identity, PageRecord

_REMEMBERED_LINKS = 200_000
_ELSEWHERE = 0  # the number of every address that is not the site's


class _Remembered(dict[str, int]):
    """Nearly every link has been met before, and a plain dict finds it sooner than a cache."""

    def __init__(self, number_of: Callable[[str], int]) -> None:
        self._number_of = number_of

    def __missing__(self, link: str) -> int:
        if len(self) >= _REMEMBERED_LINKS:
            self.clear()
        number = self[link] = self._number_of(link)
        return number


class LinkGraph:
    """A link takes four bytes, since a large site has tens of millions."""

    def __init__(self, site: Site, page_at: Callable[[str], str] = str) -> None:
        """`page_at` takes off a clean URL whatever the server takes no notice of."""
        self._site, self._page_at = site, page_at
        self._numbers = {"": _ELSEWHERE}
        self._number = _Remembered(self._number_of).__getitem__
        self._links: dict[int, array[int]] = {}
        self._onward: dict[int, int] = {}  # by a redirect or a canonical link

    @property
    def urls(self) -> list[str]:
        """These are all of the site's addresses that were met."""
        return list(self._numbers)[1:]

    def add(self, record: PageRecord) -> PageRecord:
        """Return the record without its links. One with no request can only say where it leads."""
        own = self._number(record.url)
        if record.is_requested:
            exits = record.fingerprint and record.fingerprint.exits
            self._links[own] = array("I", set(map(self._number, chain(record.links, exits or ()))))
        if onward := record.redirect or record.canonical:
            self._onward[own] = self._number(onward)
        return record._replace(links=())

    def links_from(self, pages: Iterable[str]) -> Iterator[list[str]]:
        """Yield, for each of these pages, the site's addresses that it links to."""
        urls = list(self._numbers)
        for page in pages:
            yield [urls[link] for link in self._links.get(self._number(page), ()) if link]

    def referrers(
        self, keys: Iterable[str], identity: Identity, only_first: bool = False
    ) -> dict[str, list[str]]:
        """Find the other pages that link to each of these identities, the shortest first."""
        urls, wanted = list(self._numbers), set(keys)
        identities, names = self._identities(identity) if wanted else ([], {})
        numbers = {number for key in wanted for number in names.get(key, ())}
        found: defaultdict[str, list[str]] = defaultdict(list)
        pages = self._links.keys() - {_ELSEWHERE} if numbers else ()
        for page in sorted(pages, key=lambda page: (len(urls[page]), urls[page])):
            linked = {identities[link] for link in numbers.intersection(self._links[page])}
            for key in linked - {identities[page]}:
                found[key].append(urls[page])
                if only_first:
                    numbers.difference_update(names[key])
        return dict(found)

    def reached_from(
        self, starts: Iterable[str], versions: Mapping[str, Iterable[str]], identity: Identity
    ) -> set[str]:
        """Return the identities that links lead to. A page also leads to its `versions`."""
        waiting = set(map(self._number, starts))
        further = {key: list(map(self._number, urls)) for key, urls in versions.items()}
        identities, names = self._identities(identity)
        reached, keys = {_ELSEWHERE, *waiting}, set[str]()
        while waiting:
            number = waiting.pop()
            key = identities[number]
            new = {*self._links.get(number, ()), self._onward.get(number, _ELSEWHERE)}
            if key not in keys:
                keys.add(key)
                new.update(names[key], further.get(key, ()))
            new -= reached
            reached |= new
            waiting |= new
        return keys

    def _identities(self, identity: Identity) -> tuple[list[str], dict[str, list[int]]]:
        """Return each number's identity, and each identity's numbers."""
        identities = [url and identity(url) for url in self._numbers]
        names = defaultdict(list)
        for number, key in enumerate(identities):
            names[key].append(number)
        return identities, names

    def _number_of(self, link: str) -> int:
        url = self._site.own_url(link)
        if url is None:
            return _ELSEWHERE
        return self._numbers.setdefault(self._page_at(url), len(self._numbers))
