"""The blocks that are not a page's own.

The template is what a site repeats from page to page. A counter is what changes by itself, such as
a number of views or a line that says who is online. Both are left aside where pages are compared.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from sitemapsmith.model.records import Fingerprint
from sitemapsmith.pages import blocks, wording

SAMPLED_PAGES = 200
# A site has a template for each language and for each kind of page, so none is on most pages.
_REPEATED_SHARE = 0.2  # a block of the template is on this share of the pages
_FEWEST_PAGES = 3  # and on at least so many

_REMEMBERED_BLOCKS = 1 << 14
_LINE = "line "  # before a whole block that changed


class Template:
    """Counts the blocks of a site's first pages. `steady` gives a block without its counters."""

    def __init__(self, steady: Callable[[str], str]) -> None:
        self._steady = steady
        self.pages = 0
        self.counts: Counter[str] = Counter()  # of the sampled pages that have each block
        self._on_home: set[str] = set()

    def add(self, title: str, shown: Fingerprint, is_home: bool) -> None:
        if is_home:
            self._on_home.update(shown.text)
        if self.pages < SAMPLED_PAGES:
            self.pages += 1
            self.counts.update(set(map(self._steady, (title, *shown.text, *shown.items))))

    def own(self, shown: Iterable[str]) -> list[str]:
        return list(self.each_own(shown))

    def each_own(self, shown: Iterable[str]) -> Iterator[str]:
        often = max(_FEWEST_PAGES, self.pages * _REPEATED_SHARE)
        return (block for block in shown if self.counts.get(self._steady(block), 0) < often)

    def is_on_home(self, block: str) -> bool:
        return block in self._on_home

    def own_forms(self, shown: Fingerprint) -> list[str]:
        """A login box stands on nearly every page. A review form is on many, but is their own."""
        forms = (block for block in shown.text if block.startswith(blocks.FORM))
        most = max(_FEWEST_PAGES, self.pages * 2 / 3)
        return [form for form in forms if self.counts[form] < most and not self.is_on_home(form)]


class Counters:
    """A counter is known by its label, or by having changed between two answers."""

    def __init__(self) -> None:
        self.steady = lru_cache(_REMEMBERED_BLOCKS)(self._steady)
        self._places: set[str] = set()

    def add(self, places: Sequence[str]) -> bool:
        """Take note of these counters, and tell whether any of them is new."""
        if is_new := not self._places.issuperset(places):
            self._places.update(places)
            self.steady.cache_clear()
        return is_new

    def _steady(self, block: str) -> str:
        """Return the block without its counters."""
        if _LINE + block in self._places:
            return ""
        if not blocks.FIGURE.search(block):
            return block
        if self._places:
            places = iter(_places_in(block))
            block = blocks.FIGURE.sub(lambda n: "" if next(places) in self._places else n[0], block)
        return wording.without_counters(block)


def changed_places(first: Sequence[str], second: Sequence[str]) -> Iterator[str]:
    """Yield the places of the numbers that differ between the blocks of two answers."""
    for before, after in zip(first, second, strict=False):
        if before != after and blocks.wording_of(before) == blocks.wording_of(after):
            numbers = map(blocks.FIGURE.findall, (before, after))
            places = zip(_places_in(before), *numbers, strict=False)
            yield from (place for place, old, new in places if old != new)


def changed_lines(first: Sequence[str], second: Sequence[str]) -> Iterator[str]:
    """Yield the places of the blocks that one of two answers has in place of the other's."""
    if len(first) == len(second):
        for before, after in zip(first, second, strict=True):
            if before != after and blocks.wording_of(before) != blocks.wording_of(after):
                yield from (_LINE + before, _LINE + after)


def _places_in(block: str) -> list[str]:
    """Name each number in the block by its place, which stays the same when it changes."""
    words = blocks.wording_of(block)
    return [f"{place} {words}" for place, _ in enumerate(blocks.FIGURE.finditer(block))]
