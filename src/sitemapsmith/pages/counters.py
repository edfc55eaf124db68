"""What changes by itself on a site's pages: view counters, and lines such as who is online."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from sitemapsmith.pages import blocks, wording

_REMEMBERED_BLOCKS = 1 << 14
_LINE = "line "  # before a whole block that changed


class Counters:
    """A counter is known by its label, or by having changed between two answers."""

    def __init__(self) -> None:
        self.steady = lru_cache(_REMEMBERED_BLOCKS)(self._steady)
        self._places: set[str] = set()

    def add(self, places: Sequence[str]) -> bool:
        """Says whether any of them is new."""
        if is_new := not self._places.issuperset(places):
            self._places.update(places)
            self.steady.cache_clear()
        return is_new

    def _steady(self, block: str) -> str:
        """The block without its counters."""
        if _LINE + block in self._places:
            return ""
        if not blocks.FIGURE.search(block):
            return block
        if self._places:
            places = iter(_places_in(block))
            block = blocks.FIGURE.sub(lambda n: "" if next(places) in self._places else n[0], block)
        return wording.without_counters(block)


def changed_places(first: Sequence[str], second: Sequence[str]) -> Iterator[str]:
    """Those of the numbers that differ between the blocks of two answers."""
    for before, after in zip(first, second, strict=False):
        if before != after and blocks.wording_of(before) == blocks.wording_of(after):
            numbers = map(blocks.FIGURE.findall, (before, after))
            places = zip(_places_in(before), *numbers, strict=False)
            yield from (place for place, old, new in places if old != new)


def changed_lines(first: Sequence[str], second: Sequence[str]) -> Iterator[str]:
    """The places of the blocks that one of two answers has in place of the other's."""
    if len(first) == len(second):
        for before, after in zip(first, second, strict=True):
            if before != after and blocks.wording_of(before) != blocks.wording_of(after):
                yield from (_LINE + before, _LINE + after)


def _places_in(block: str) -> list[str]:
    """A name for each number in the block, which stays the same when the number changes."""
    words = blocks.wording_of(block)
    return [f"{place} {words}" for place, _ in enumerate(blocks.FIGURE.finditer(block))]
